// From the builder's expressions to modules.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/builder/arena.h"

namespace relayscope::builder {

/// The module whose main is the function, in nodes of its own. Nodes that came from a model keep their names, and the
/// rest get numbers that it never used.
LoadedModule assemble(const Arena& arena, ExprId function);

/// A copy of these definitions, and of those that the functions brought from their own modules. Its main is
/// the function called "main", or else the last.
std::shared_ptr<const SourceModule> define(const Arena& arena,
                                           const std::vector<std::pair<std::string, ExprId>>& functions,
                                           std::vector<DataDefinition> dataTypes);

}  // namespace relayscope::builder
