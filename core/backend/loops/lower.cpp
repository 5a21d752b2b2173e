#include "core/backend/loops/lower.h"

#include <set>

#include "core/backend/loops/define/definition.h"

namespace relayscope::lower {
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
  explicit Lowerer(const Program& program) : program_(program), pool_(*lowered_.compute.pool) {}

  LoweredRegion run(const Region& region, std::span<const Deduction> inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!settle(region.inputs[i], inputs[i])) return std::move(lowered_);
      addInput(region.inputs[i], inputs[i]);
    }
    for (const NodeId member : region.members) {
      if (!addMember(member)) return std::move(lowered_);
    }
    addResult(region.outputs[0], region.members.empty() ? region.outputs[0] : region.members.back());
    for (const NodeId output : region.outputs) {
      const Known& known = known_[output];
      lowered_.outputTypes.push_back(known.deduction.type);
      compute().outputs.insert(compute().outputs.end(), known.arrays.begin(), known.arrays.end());
    }
    removeUnusedStages(compute());
    return std::move(lowered_);
  }

 private:
  struct Known {
    Deduction deduction;
    Arrays arrays;
  };

  Compute& compute() { return lowered_.compute; }

  bool settle(NodeId id, const Deduction& deduction) {
    known_[id].deduction = deduction;
    if (deduction.type.isStatic()) return true;
    lowered_ = {.obstacle = id, .obstacleType = deduction.type};
    return false;
  }

  void addInput(NodeId id, const Deduction& deduction) {
    // A constant that a run sets has other elements than the program's.
    const Tensor& written = program_.expr(id).value;
    const bool isLiteral = written && written.rank() == 0 && deduction.value.isTensor() &&
                           deduction.value.tensor().data() == written.data();
    for (const Type& leaf : leavesOf(deduction.type)) {
      Array& array = pool_.addArray(isLiteral ? "literal" : concat("p", placeholders_++), leaf.dtype(), leaf.shape());
      if (isLiteral) array.literal = written;
      known_[id].arrays.push_back(&array);
      compute().inputs.push_back(&array);
    }
  }

  bool addMember(NodeId id) {
    const ExprNode& expr = program_.expr(id);
    const std::vector<NodeId>& arguments = program_.nodes[id].arguments;
    std::vector<Deduction> deductions;
    deductions.reserve(arguments.size());
    for (const NodeId argument : arguments) deductions.push_back(known_[argument].deduction);
    if (!settle(id, deduce(expr, deductions))) return false;
    Arrays& arrays = known_[id].arrays;
    const size_t firstStage = compute().stages.size();
    if (expr.kind == ExprKind::Field) {
      auto first = known_[arguments[0]].arrays.begin();
      for (size_t i = 0; i < expr.index; ++i) first += std::ssize(leavesOf(deductions[0].type.parts()[i]));
      arrays.assign(first, first + std::ssize(leavesOf(known_[id].deduction.type)));
    } else {
      arrays = expr.kind == ExprKind::Tuple ? arraysOf(arguments) : addCall(id);
    }
    attribute(id, firstStage);
    return true;
  }

  /// A node that added no stage, such as a field, belongs to those that compute its value.
  void attribute(NodeId id, size_t firstStage) {
    std::vector<Stage>& stages = compute().stages;
    for (size_t i = firstStage; i < stages.size(); ++i) {
      for (const Array* array : writesOf(stages[i])) writers_[array] = i;
    }
    for (const Array* array : known_[id].arrays) {
      const auto writer = writers_.find(array);
      if (writer == writers_.end()) continue;
      std::vector<NodeId>& nodes = stages[writer->second].nodes;
      if (nodes.back() != id) nodes.push_back(id);
    }
  }

  Arrays arraysOf(const std::vector<NodeId>& ids) {
    Arrays arrays;
    for (const NodeId id : ids) arrays.insert(arrays.end(), known_[id].arrays.begin(), known_[id].arrays.end());
    return arrays;
  }

  Arrays addCall(NodeId id) {
    const ExprNode& expr = program_.expr(id);
    ExternalCall external{program_.graph.nodes[id].expr, {}, known_[id].deduction.type, {}, {}};
    std::vector<Value> values;
    std::vector<Arrays> operands;
    for (const NodeId argument : program_.nodes[id].arguments) {
      external.operandTypes.push_back(known_[argument].deduction.type);
      values.push_back(known_[argument].deduction.value);
      operands.push_back(known_[argument].arrays);
    }
    const Call call(*expr.op, expr.attributes, external.operandTypes, values, external.resultType);
    expr.op->type(call);  // To learn whether the rule reads elements.
    Arrays results = define({compute(), pool_, id, expr.attributes, call, std::move(operands)});
    compute().dependsOnValues = compute().dependsOnValues || call.consultedValues();
    if (!results.empty()) return results;

    external.inputs = arraysOf(program_.nodes[id].arguments);
    for (const Type& leaf : leavesOf(external.resultType)) {
      results.push_back(&pool_.addArray("T_extern", leaf.dtype(), leaf.shape()));
    }
    external.outputs = results;
    compute().stages.push_back({.nodes = {id}, .external = std::make_shared<ExternalCall>(std::move(external))});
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
  void addResult(NodeId id, NodeId owner) {
    std::set<const Array*> taken(compute().inputs.begin(), compute().inputs.end());
    for (const Array*& array : known_[id].arrays) {
      if (taken.insert(array).second) continue;
      Indices axes;
      for (const int64_t extent : array->shape) axes.push_back(pool_.variable(concat("ax", axes.size()), extent));
      const Scalar element = load(*array, axes);
      array = &pool_.addArray("T_identity", array->dtype, array->shape);
      compute().stages.push_back({.nodes = {owner}, .output = array, .axes = std::move(axes), .body = element});
    }
  }

  const Program& program_;
  LoweredRegion lowered_;
  Pool& pool_;
  std::map<NodeId, Known> known_;
  std::map<const Array*, size_t> writers_;
  size_t placeholders_ = 0;
};

}  // namespace

Value assemble(const Type& type, std::vector<Tensor>::const_iterator& next) {
  if (type.isTensor()) return *next++;
  std::vector<Value> fields;
  for (const Type& part : type.parts()) fields.push_back(assemble(part, next));
  return Value::tuple(std::move(fields));
}

LoweredRegion lowerRegion(const Program& program, const Region& region, std::span<const Deduction> inputs) {
  return Lowerer(program).run(region, inputs);
}

}  // namespace relayscope::lower
