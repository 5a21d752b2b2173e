// Passes, with TVM's names. Each is declared once, in a file of its own.
#pragma once

#include <string_view>
#include <vector>

#include "core/ir/module.h"

namespace relayscope {

struct PassContext {
  /// One of the options that the pass declares, in its declared type, or else its default.
  const Attribute& option(std::string_view name) const { return *findAttribute(options, name); }

  /// TVM's `opt_level`.
  int level = 3;
  Attributes options{};
};

struct Pass {
  std::string_view name;
  /// One sentence for learners, on what it does.
  std::string_view summary;
  /// TVM runs it from this `opt_level` on.
  int level = 0;
  /// In the notation of parseAttributeSpecs().
  std::string_view options{};
  /// The module is a working copy without side values (see lineage.h). The result must have the same values and
  /// parameters. A node keeps its names only if it keeps its value; nameless ones are numbered afterwards.
  Module (*run)(const Module& module, const PassContext& context) = nullptr;
};

/// Arithmetic and constants: core/passes/simplify/.
std::vector<Pass> simplifyingPasses();
/// Fusion, scale folding, dead code and normal forms: core/passes/restructure/.
std::vector<Pass> restructuringPasses();

}  // namespace relayscope
