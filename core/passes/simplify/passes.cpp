#include "core/passes/simplify/passes.h"

namespace relayscope {

std::vector<Pass> simplifyingPasses() {
  return {
      {.name = "SimplifyInference",
       .summary = "Spells out batch norm and the other normalisations in plain arithmetic, and removes dropout.",
       .run = simplifyInference},
      {.name = "FoldConstant",
       .summary = "Computes, once and for all, whatever depends only on constants and on known shapes.",
       .level = 2,
       .options = "fold_qnn: bool = false",
       .run = foldConstant},
      {.name = "EliminateCommonSubexpr",
       .summary = "Computes only once what the program computes several times from the same operands.",
       .level = 3,
       .run = eliminateCommonSubexpr},
      {.name = "CanonicalizeOps",
       .summary = "Turns nn.bias_add into a broadcast add, so that later passes have one form to look for.",
       .level = 3,
       .run = canonicalizeOps},
      {.name = "SimplifyExpr",
       .summary =
           "Applies algebra: drops x + 0 and x * 1, and merges runs of reshapes, transposes, casts and constants.",
       .run = simplifyExpr},
      {.name = "DynamicToStatic",
       .summary = "Turns a dyn.* operator into its static form where the shape that it is given proves to be constant.",
       .level = 2,
       .run = dynamicToStatic},
  };
}

}  // namespace relayscope
