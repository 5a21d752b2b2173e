// What the API asks of a model's nodes and parameters.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/model.h"

namespace relayscope {

/// The operands that have a name.
std::vector<NodeId> namedOperandsOf(const Model& model, NodeId id);

/// The names of the nodes that read it, each once.
std::vector<std::string> usersOf(const Model& model, const std::string& name);

/// The place among the listed nodes. Fails for a parameter or a variable.
uint32_t indexOfNode(const Model& model, const std::string& name);

/// A constant that was folded into attributes is still a node, but none reads it.
bool isRead(const Model& model, const std::string& name);

/// In the order of the signature.
std::vector<NodeId> boundParametersOf(const Model& model);

/// For each key, the type of the parameter that it matches.
std::vector<std::optional<Type>> parameterTypesFor(const Model& model, const std::vector<std::string>& keys,
                                                   const Renaming& renaming);

/// For each value, the name of the parameter that binding would give it to.
std::vector<std::optional<std::string>> parametersFor(const Model& model, const NamedValues& values,
                                                      const Renaming& renaming);

/// The names of the values that the model would ignore, since it holds other constants in their place.
std::vector<std::string> contradictedConstants(const Model& model, const NamedValues& values);

/// Whether the programs are the same, with floats equal to the six digits that TVM prints. Bindings do not count.
bool haveEqualPrograms(const Model& left, const Model& right);

}  // namespace relayscope
