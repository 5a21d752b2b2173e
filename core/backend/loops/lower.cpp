#include "core/backend/loops/lower.h"

#include <set>

#include "core/backend/loops/define/definition.h"

namespace relayscope::loops {
namespace {

void addLeaves(const Type& type, std::vector<Type>& leaves) {
  if (type.isTensor()) leaves.push_back(type);
  for (const Type& part : type.parts()) addLeaves(part, leaves);
}

/// The tensors of a tensorial type, with tuples flattened.
std::vector<Type> leavesOf(const Type& type) {
  std::vector<Type> leaves;
  addLeaves(type, leaves);
  return leaves;
}

class Lowerer {
 public:
  explicit Lowerer(const KernelRequest& request) : request_(request), pool_(*compute_.pool) {}

  Compute run() {
    for (const KernelRequest::Input& input : request_.inputs) arrays_.push_back(addInput(input));
    for (const KernelRequest::Member& member : request_.members) addMember(member);
    addResult(arrays_[request_.outputs[0]], request_.members.empty() ? kNoId : request_.members.back().node);
    compute_.outputs = arraysOf(request_.outputs);
    removeUnusedStages(compute_);
    return std::move(compute_);
  }

 private:
  Arrays addInput(const KernelRequest::Input& input) {
    const bool isLiteral = input.isLiteral && input.value.isTensor() && input.value.tensor().rank() == 0;
    Arrays arrays;
    for (const Type& leaf : leavesOf(input.type)) {
      Array& array = pool_.addArray(isLiteral ? "literal" : concat("p", placeholders_++), leaf.dtype(), leaf.shape());
      if (isLiteral) array.literal = input.value.tensor();
      arrays.push_back(&array);
      compute_.inputs.push_back(&array);
    }
    return arrays;
  }

  void addMember(const KernelRequest::Member& member) {
    const size_t firstStage = compute_.stages.size();
    Arrays arrays;
    if (member.expr->kind == ExprKind::Field) {
      const std::vector<Type>& fields = request_.at(member.operands[0]).type.parts();
      auto first = arrays_[member.operands[0]].begin();
      for (size_t i = 0; i < member.expr->index; ++i) first += std::ssize(leavesOf(fields[i]));
      arrays.assign(first, first + std::ssize(leavesOf(member.type)));
    } else {
      arrays = member.expr->kind == ExprKind::Tuple ? arraysOf(member.operands) : addCall(member);
    }
    attribute(member.node, arrays, firstStage);
    arrays_.push_back(std::move(arrays));
  }

  /// A node that added no stage, such as a field, belongs to those that compute its value.
  void attribute(NodeId id, const Arrays& arrays, size_t firstStage) {
    std::vector<Stage>& stages = compute_.stages;
    for (size_t i = firstStage; i < stages.size(); ++i) {
      for (const Array* array : writesOf(stages[i])) writers_[array] = i;
    }
    for (const Array* array : arrays) {
      const auto writer = writers_.find(array);
      if (writer == writers_.end()) continue;
      std::vector<NodeId>& nodes = stages[writer->second].nodes;
      if (nodes.back() != id) nodes.push_back(id);
    }
  }

  Arrays arraysOf(const std::vector<size_t>& indices) const {
    Arrays arrays;
    for (const size_t index : indices) arrays.insert(arrays.end(), arrays_[index].begin(), arrays_[index].end());
    return arrays;
  }

  Arrays addCall(const KernelRequest::Member& member) {
    const ExprNode& expr = *member.expr;
    ExternalCall external{&expr, {}, member.type, arraysOf(member.operands), {}};
    std::vector<Value> values;
    std::vector<Arrays> operands;
    for (const size_t operand : member.operands) {
      external.operandTypes.push_back(request_.at(operand).type);
      values.push_back(request_.at(operand).value);
      operands.push_back(arrays_[operand]);
    }
    const Call call(*expr.op, expr.attributes, external.operandTypes, values, member.type);
    expr.op->type(call);  // To learn whether the rule reads elements.
    Arrays results = define({compute_, pool_, member.node, expr.attributes, call, std::move(operands)});
    compute_.dependsOnValues = compute_.dependsOnValues || call.consultedValues();
    if (!results.empty()) return results;

    for (const Type& leaf : leavesOf(member.type)) {
      results.push_back(&pool_.addArray("T_extern", leaf.dtype(), leaf.shape()));
    }
    external.outputs = results;
    compute_.stages.push_back(
        {.nodes = {member.node}, .external = std::make_shared<ExternalCall>(std::move(external))});
    return results;
  }

  /// Stages that a definition leaves behind when it gives up are unused, and so removed.
  static Arrays define(const Definition& definition) {
    const Definer definer = findDefiner(definition.name());
    try {
      return definer != nullptr ? definer(definition) : Arrays{};
    } catch (const Error& error) {
      if (error.code != ErrorCode::Limit && error.code != ErrorCode::Memory) throw;
      return {};
    }
  }

  /// Each tensor of the result needs a buffer of its own.
  void addResult(Arrays& result, NodeId owner) {
    std::set<const Array*> taken(compute_.inputs.begin(), compute_.inputs.end());
    for (const Array*& array : result) {
      if (taken.insert(array).second) continue;
      Indices axes;
      for (const int64_t extent : array->shape) axes.push_back(pool_.variable(concat("ax", axes.size()), extent));
      const Scalar element = load(*array, axes);
      array = &pool_.addArray("T_identity", array->dtype, array->shape);
      compute_.stages.push_back({.nodes = {owner}, .output = array, .axes = std::move(axes), .body = element});
    }
  }

  const KernelRequest& request_;
  Compute compute_;
  ScalarPool& pool_;
  /// Of each input, and of each member so far.
  std::vector<Arrays> arrays_;
  std::map<const Array*, size_t> writers_;
  size_t placeholders_ = 0;
};

}  // namespace

Compute lowerRequest(const KernelRequest& request) { return Lowerer(request).run(); }

}  // namespace relayscope::loops
