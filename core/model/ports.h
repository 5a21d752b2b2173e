// A model's inputs and outputs, as users see them listed.
#pragma once

#include <string>
#include <vector>

#include "core/model/model.h"

namespace relayscope {

struct Port {
  std::string name;
  Type type;
};

/// A tuple's fields become `name.0` and so on.
std::vector<Port> flattened(const std::string& name, const Type& type);

/// That of its value if it is bound, and else all that is known of it.
Type typeOfParameter(const Model& model, NodeId parameter);

/// The parameters that have no value.
std::vector<Port> inputsOf(const Model& model);

/// The result, with tuples flattened.
std::vector<Port> outputsOf(const Model& model);

}  // namespace relayscope
