// Passes, with TVM's names. Each is written in a file of its own, and listed in pass.cpp.
#pragma once

#include <span>
#include <string_view>

#include "core/ir/module.h"

namespace relayscope {

struct PassContext {
  /// One of the options that the pass declares, in its declared type, or else its default.
  const Attribute& option(std::string_view name) const { return *findAttribute(options, name); }

  /// TVM's `opt_level`.
  int level = 3;
  Attributes options{};
};

/// The module is a working copy without side values (see lineage.h). The result must have the same values and
/// parameters. A node keeps its names only if it keeps its value; nameless ones are numbered afterwards.
using PassFunction = Module(const Module& module, const PassContext& context);

// Arithmetic and constants, in simplify/.
PassFunction simplifyInference, foldConstant, eliminateCommonSubexpr, canonicalizeOps, simplifyExpr, dynamicToStatic;
// Fusion, scale folding, dead code and normal forms, in restructure/.
PassFunction removeUnusedFunctions, eliminateDeadCode, foldBackward, foldForward, fuseOps, defuseOps, toANormalForm,
    toGraphNormalForm;

struct Pass {
  std::string_view name;
  /// One sentence for learners, on what it does.
  std::string_view summary;
  /// TVM runs it from this `opt_level` on.
  int level = 0;
  /// In the notation of parseAttributeSpecs().
  std::string_view options{};
  PassFunction* run = nullptr;
};

/// In alphabetical order.
std::span<const Pass> allPasses();

}  // namespace relayscope
