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

/// The parameters that have no value.
std::vector<Port> inputsOf(const Model& model);

/// The result, with tuples flattened.
std::vector<Port> outputsOf(const Model& model);

}  // namespace relayscope
