// A whole program, and what a reader hands over with it.
#pragma once

#include <string>
#include <vector>

#include "core/ir/expr.h"

namespace relayscope {

struct ConstructorDefinition {
  std::string name;
  std::vector<Type> fields;
};

struct DataDefinition {
  std::string name;
  std::vector<std::string> typeParameters;
  std::vector<ConstructorDefinition> constructors;
};

struct GlobalFunction {
  /// Without the @.
  std::string name;
  /// Closed: every variable in it is bound in it.
  Expr function;
};

struct Module {
  const Expr& main() const { return functions[mainIndex].function; }

  std::vector<DataDefinition> dataTypes;
  std::vector<GlobalFunction> functions;
  size_t mainIndex = 0;
  /// Expressions over main's parameters that are no part of the program but can be read by name, such as the shape
  /// arithmetic that an import folded away.
  std::vector<Expr> sideValues;
  /// A name for each of the flattened results, or none.
  std::vector<std::string> outputNames;
  /// Every layer of an imported file, even one that left no node. A derived module has only those that its nodes name.
  std::vector<LayerRef> layers;
};

struct LoadedModule {
  Module module;
  /// Values that came with the source, under the `symbol` of main's parameters.
  NamedTensors bound;
  Warnings warnings;
};

}  // namespace relayscope
