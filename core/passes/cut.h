// Models with other inputs and outputs.
#pragma once

#include <string>
#include <vector>

#include "core/model/model.h"

namespace relayscope {

/// The result followed by those nodes, as one flat tuple.
Model withOutputs(const Model& model, const std::vector<std::string>& names);

/// What lies between the nodes `from`, which become inputs, and `to`, or the result if there are none. Parameters that
/// it does not need are left out.
Model slice(const Model& model, const std::vector<std::string>& from, const std::vector<std::string>& to);

/// What slice() calls the input that it puts in place of the node of that name: the name without its `%`, unless that
/// means something else.
std::string inputNameFor(const Model& model, const std::string& name);

}  // namespace relayscope
