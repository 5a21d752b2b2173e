// Running passes on models.
#pragma once

#include <string_view>
#include <vector>

#include "core/model/model.h"
#include "core/passes/pass.h"

namespace relayscope {

struct PassResult {
  Model model;
  bool changed;
};

/// The names of the passes that TVM's build runs at this `opt_level`, in its order, less those for particular targets.
std::vector<std::string> pipelineAt(int level);

/// Of operators, in the program. The shape arithmetic that an import keeps readable beside it is no part of that.
size_t countCalls(Module module);

/// Fails for an unknown pass or option, with the nearest names.
PassResult applyPass(const Model& model, std::string_view name, PassContext context);

/// With each bound parameter but `inputs` as a constant, as TVM's build has them before its first pass.
PassResult withParametersAsConstants(const Model& model, const std::vector<std::string>& inputs);

}  // namespace relayscope
