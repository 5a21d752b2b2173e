#include "core/passes/pass.h"

namespace relayscope {
namespace {

constexpr Pass kPasses[] = {
    {"BackwardFoldScaleAxis",
     "Moves a scale of each channel, such as batch normalisation leaves, into the weight of the layer before it.", 3,
     "", foldBackward},
    {"CanonicalizeOps", "Turns nn.bias_add into a broadcast add, so that later passes have one form to look for.", 3,
     "", canonicalizeOps},
    {"DeadCodeElimination", "Drops values that nothing uses, unless computing them reads or writes a reference.", 1,
     "inline_once: bool = false; ignore_impurity: bool = false", eliminateDeadCode},
    {"DefuseOps", "Undoes fusion, by putting the body of each fused function in the place of its call.", 3, "",
     defuseOps},
    {"DynamicToStatic",
     "Turns a dyn.* operator into its static form where the shape that it is given proves to be constant.", 2, "",
     dynamicToStatic},
    {"EliminateCommonSubexpr", "Computes only once what the program computes several times from the same operands.", 3,
     "", eliminateCommonSubexpr},
    {"FoldConstant", "Computes, once and for all, whatever depends only on constants and on known shapes.", 2,
     "fold_qnn: bool = false", foldConstant},
    {"ForwardFoldScaleAxis", "Moves a scale of each channel into the weights of the layers after it.", 3, "",
     foldForward},
    {"FuseOps",
     "Groups operators that can run as one kernel, such as a convolution with its bias and activation, into "
     "functions.",
     0, "fuse_opt_level: int = -1; max_depth: int = 256", fuseOps},
    {"RemoveUnusedFunctions", "Drops the global functions that the main function never comes to.", 1,
     "entry_functions: string[] = None", removeUnusedFunctions},
    {"SimplifyExpr",
     "Applies algebra: drops x + 0 and x * 1, and merges runs of reshapes, transposes, casts and constants.", 0, "",
     simplifyExpr},
    {"SimplifyInference",
     "Spells out batch norm and the other normalisations in plain arithmetic, and removes dropout.", 0, "",
     simplifyInference},
    {"ToANormalForm", "Binds every intermediate value with a let, which makes the order of evaluation explicit.", 1, "",
     toANormalForm},
    {"ToGraphNormalForm", "Removes lets, so that a value is shared by referring to its node.", 1, "",
     toGraphNormalForm},
};

}  // namespace

std::span<const Pass> allPasses() { return kPasses; }

}  // namespace relayscope
