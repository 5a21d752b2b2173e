#include "core/backend/lowering.h"

#include <algorithm>
#include <set>

namespace relayscope {

Region Region::ofCall(const Program& program, NodeId call) {
  Region region{{}, {call}, {call}};
  for (const NodeId argument : program.nodes[call].arguments) {
    if (std::count(region.inputs.begin(), region.inputs.end(), argument) == 0) region.inputs.push_back(argument);
  }
  return region;
}

std::optional<Region> Region::ofFunction(const Program& program, NodeId function) {
  if (!isPrimitive(program.graph.nodes[function].expr)) return std::nullopt;
  const Program::Block& body = program.blocks[program.graph.nodes[function].inner[0]];
  Region region{program.graph.bodyOf(function).variables, body.statements, {body.result}};
  std::set<NodeId> constants;
  const auto canUse = [&](NodeId id) {
    if (program.expr(id).kind != ExprKind::Constant) return program.nodes[id].function == function;
    if (constants.insert(id).second) region.inputs.push_back(id);
    return true;
  };
  for (const NodeId member : body.statements) {
    const std::vector<NodeId>& arguments = program.nodes[member].arguments;
    if (program.isControl(member) || !std::all_of(arguments.begin(), arguments.end(), canUse)) return std::nullopt;
  }
  return canUse(body.result) ? std::optional(std::move(region)) : std::nullopt;
}

std::vector<Value> LoopSite::run(std::span<const Value> inputs) {
  kernelName_ = {};
  const bool sameTypes = std::equal(inputs.begin(), inputs.end(), inputTypes_.begin(), inputTypes_.end(),
                                    [](const Value& value, const Type& type) { return value.hasType(type); });
  try {
    if (!sameTypes || !kernel_ || kernel_->dependsOnValues) {
      kernel_.reset();
      inputTypes_.clear();
      for (const Value& input : inputs) inputTypes_.push_back(input.type());
      kernel_ = lowering_.compile(program_, region_, inputs);
    }
    if (!kernel_) return {};
    std::vector<Value> outputs = kernel_->run(inputs);
    kernelName_ = kernel_->name;
    return outputs;
  } catch (const Error& error) {
    // The plain kernels say better what is wrong and where, and need no room for stages.
    if (error.code == ErrorCode::Internal) throw;
    return {};
  }
}

}  // namespace relayscope
