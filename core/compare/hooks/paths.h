// Reads the names under which scripts save what PyTorch's forward hooks see.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/compare/hooks/modules.h"

namespace relayscope::compare {

struct ModulePath {
  /// Whether it names a module that has layers.
  bool isKnown() const { return rest.empty(); }

  /// The innermost module of the path that has layers.
  ModuleId module = ModuleTree::kRoot;
  /// What the path has after that, as for a dropout, which leaves no layer.
  std::string rest{};
  /// The number of a call, or of a field of a tuple.
  std::optional<uint64_t> number{};
  /// Whether a field follows that number.
  bool hasField = false;
  /// How many parts are not in the export, such as the `module` of DataParallel.
  size_t skipped = 0;
};

ModulePath readModulePath(const ModuleTree& tree, ModuleId start, std::string_view path);

/// From the module that the most of them fit, since a network may be wrapped in another for its export.
std::vector<ModulePath> readModulePaths(const ModuleTree& tree, const std::vector<std::string_view>& paths);

}  // namespace relayscope::compare
