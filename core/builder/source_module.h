// What an expression needs of the module that it was taken from.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/ir/expr_map.h"
#include "core/model/model.h"

namespace relayscope::builder {

struct SourceModule {
  /// What the model knew of a node.
  struct Known {
    Deduction deduction;
    std::string name;
    std::vector<std::string> aliases;
  };

  /// In nodes of its own, which no model holds.
  Module module;
  /// Empty unless it came from a model.
  ExprMap<Known> known;
  /// What was found when it was put together, for the model that is made of it.
  Warnings warnings;
};

using SourceModules = std::vector<std::shared_ptr<const SourceModule>>;

/// It holds none of the model's bound values.
std::shared_ptr<const SourceModule> sourceModuleOf(const Model& model);

/// `function`, with its free variables as further parameters. Any other expression becomes a function's body.
Expr closed(const Expr& function);

/// Adds the sources' data types and their functions, other than their mains, under the names that `module` leaves free.
/// Fails if a name that is used means different things in two of them.
void addDefinitions(Module& module, const SourceModules& sources);

}  // namespace relayscope::builder
