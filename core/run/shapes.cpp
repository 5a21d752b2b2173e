#include "core/run/shapes.h"

#include <memory>

#include "core/ir/infer.h"
#include "core/run/replay.h"
#include "core/run/sequence.h"

namespace relayscope {
namespace {

/// A tensor that sets extents has a few elements for each axis. Holding the larger ones would hold the whole run.
constexpr int64_t kMostHeldElements = 256;

using Operands = std::vector<std::vector<Deduction>>;

/// By node. In a loop an operand's last value may be of a later round than its user's, so the trace cannot tell these.
Operands lastOperands(const Trace& trace) {
  Operands operands(trace.plan().program().nodes.size());
  replay(trace, [&](const Evaluation& evaluation) {
    std::vector<Deduction>& last = operands[evaluation.node];
    last.clear();
    for (const Value& value : evaluation.arguments) {
      const bool isLarge = value.isTensor() && elementCount(value.tensor().shape()) > kMostHeldElements;
      last.push_back(isLarge ? Deduction{value.type()} : Deduction{.value = value});
    }
    return true;
  }).finish();
  // Only now, since the type of a sequence takes as long as the sequence is.
  for (std::vector<Deduction>& last : operands) {
    for (Deduction& operand : last) {
      if (operand.value) operand = Deduction::of(unpacked(operand.value));
    }
  }
  return operands;
}

}  // namespace

loops::RunShapes shapesOf(const Trace& trace) {
  const Plan& plan = trace.plan();
  const Program& program = plan.program();
  InferenceRequest request{.goal = InferenceGoal::Describe};
  request.entersFusedCalls = true;
  for (const NodeId parameter : program.parameters) request.given[parameter] = {plan.types()[parameter]};
  for (const auto& [id, type] : plan.key.given) request.given[id] = {type};
  const auto operandsOf = [&trace, operands = std::make_shared<Operands>()](NodeId id) {
    if (operands->empty()) *operands = lastOperands(trace);
    return (*operands)[id];
  };
  return {inferModule(program.module, program.graph, request), operandsOf};
}

}  // namespace relayscope
