// From the builder's expressions to modules.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/builder/arena.h"

namespace relayscope::builder {

/// The module whose main is the term, in nodes of its own. Nodes that came from a model keep their names, and the rest
/// get numbers that it never used.
LoadedModule assemble(const Arena& arena, TermId function);

/// A home for a copy of these definitions, and of those that the functions brought from their own homes. Its main is
/// the function called "main", or else the last.
std::shared_ptr<const Home> define(const Arena& arena, const std::vector<std::pair<std::string, TermId>>& functions,
                                   std::vector<DataDefinition> dataTypes);

}  // namespace relayscope::builder
