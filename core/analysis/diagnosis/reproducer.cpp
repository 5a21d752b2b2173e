#include "core/analysis/diagnosis/reproducer.h"

#include <map>

#include "core/export/relay/print.h"
#include "core/formats/binary.h"
#include "core/import/load.h"
#include "core/ir/graph.h"
#include "core/passes/cut.h"
#include "core/run/replay.h"
#include "core/run/sequence.h"

namespace relayscope {
namespace {

/// What the run gave a node, and each of the nodes of main that are `wanted`.
struct Capture {
  std::vector<Value> arguments;
  Value value;
  /// The node that made each tensor that is alive.
  std::map<TensorKey, NodeId> makers;
  std::map<NodeId, Value> wanted;
};

void capture(const Trace& trace, NodeId node, std::optional<size_t> round, Capture& captured) {
  size_t rounds = 0;
  const Program& program = trace.plan().program();
  if (!round && program.nodes[node].enclosure == kNoId) round = 0;
  replay(trace, [&](const Evaluation& evaluation) {
    const auto wanted = captured.wanted.find(evaluation.node);
    if (wanted != captured.wanted.end()) wanted->second = evaluation.value;
    for (const Tensor& tensor : tensorsIn(evaluation.value)) {
      if (makes(program, evaluation, tensor)) captured.makers[keyOf(tensor)] = evaluation.node;
    }
    if (evaluation.node != node) return true;
    rounds = evaluation.round + 1;
    captured.arguments.assign(evaluation.arguments.begin(), evaluation.arguments.end());
    captured.value = evaluation.value;
    return evaluation.round != round;
  });
  for (Value& argument : captured.arguments) argument = unpacked(argument);
  captured.value = unpacked(captured.value);
  const std::string& name = trace.plan().model->names().nameOf(node);
  if (rounds == 0) fail(ErrorCode::MissingValue, name, " was not run, so there is nothing to reproduce");
  if (round && *round >= rounds) {
    fail(ErrorCode::Argument, name, " has no round ", *round, ": it took ", countOf(rounds, "value"));
  }
}

/// The inputs take the names that a reader of the text will find.
Reproducer finish(const Module& module, const std::vector<Value>& values, Value result) {
  Reproducer reproducer{printRelay(module, {}), {}, std::move(result)};
  const Model model = loadModel(InputFile(asBytes(reproducer.text)));
  for (size_t i = 0; i < values.size(); ++i) {
    const std::string& name = model.names().nameOf(model.program().parameters.at(i));
    if (!values[i].isTensor()) {
      fail(ErrorCode::Argument, "the reproducer would take ", name,
           ", which is not a tensor; begin before or after it");
    }
    reproducer.inputs.emplace_back(name, values[i].tensor());
  }
  return reproducer;
}

/// One call over parameters of the very types that its operands had. It may lie anywhere.
class LoneCall {
 public:
  LoneCall(const Model& model, const Capture& captured) : model_(model), captured_(captured) {}

  Reproducer cut(NodeId node) {
    std::vector<Expr> operands;
    for (const Value& argument : captured_.arguments) operands.push_back(standIn(argument));
    const std::shared_ptr<ExprNode> call = copyNode(model_.program().expr(node), std::move(operands));
    call->origin = {};
    return finish({.functions = {{"main", makeFunction(parameters_, call)}}}, values_, captured_.value);
  }

 private:
  Expr standIn(const Value& value) {
    if (value.isTuple()) {
      std::vector<Expr> fields;
      for (const Value& field : value.fields()) fields.push_back(standIn(field));
      return makeTuple(std::move(fields));
    }
    const Tensor& tensor = value.tensor();
    const std::string& name = model_.names().nameOf(captured_.makers.at(keyOf(tensor)));
    if (name.empty() && tensor.rank() == 0) return makeConstant(tensor);
    Expr& parameter = byTensor_[keyOf(tensor)];
    if (!parameter) {
      const std::string symbol = name.empty() ? "constant" : name.substr(name.starts_with('%') ? 1 : 0);
      parameters_.push_back(parameter = makeVar(symbol, Type::of(tensor)));
      values_.push_back(value);
    }
    return parameter;
  }

  const Model& model_;
  const Capture& captured_;
  std::map<TensorKey, Expr> byTensor_;
  std::vector<Expr> parameters_;
  std::vector<Value> values_;
};

/// The nearest nodes upstream that are tensors, or that were set. The way goes on through tuples and functions, and
/// with `from` through tensors too.
std::vector<NodeId> boundaryOf(const Plan& plan, NodeId node, const std::vector<NodeId>& from) {
  const Program& program = plan.program();
  std::vector<NodeId> boundary = from;
  std::vector<bool> seen(program.nodes.size());
  for (const NodeId id : from) seen[id] = true;
  for (std::vector<NodeId> pending = {node}; !pending.empty();) {
    const NodeId next = pending.back();
    pending.pop_back();
    for (const NodeId id : program.nodes[next].dependencies) {
      if (seen[id] || plan.model->names().indexOf(id) == kNoId) continue;
      seen[id] = true;
      const bool isTensor = plan.types[id].isTensor() && program.expr(id).kind != ExprKind::Constant;
      (plan.key.given.contains(id) || (from.empty() && isTensor) ? boundary : pending).push_back(id);
    }
  }
  return boundary;
}

Reproducer cutSlice(const Trace& trace, NodeId node, const std::vector<std::string>& from,
                    std::optional<size_t> round) {
  const Model& model = *trace.plan().model;
  std::vector<NodeId> starts;
  starts.reserve(from.size());
  for (const std::string& name : from) starts.push_back(model.findNode(name));
  std::vector<std::string> names;
  std::map<std::string, NodeId> bySymbol;
  for (const NodeId id : model.program().parameters) bySymbol[model.program().expr(id).symbol] = id;
  for (const NodeId id : boundaryOf(trace.plan(), node, starts)) {
    const std::string& name = names.emplace_back(model.names().nameOf(id));
    bySymbol[inputNameFor(model, name)] = id;
  }
  const Model part = slice(model, names, {model.names().nameOf(node)});
  for (const auto& entry : trace.plan().key.given) {
    const bool isInner = model.program().nodes[entry.first].enclosure != kNoId;
    if (isInner && part.program().blocks.size() > 1) {
      fail(ErrorCode::Argument, "the run set ", model.names().nameOf(entry.first),
           " inside a function or branch, which a reproducer cannot do; name a single operator");
    }
  }

  std::vector<NodeId> sources;
  Capture captured;
  for (const NodeId id : part.program().parameters) {
    captured.wanted[sources.emplace_back(bySymbol.at(part.program().expr(id).symbol))];
  }
  capture(trace, node, round, captured);
  std::vector<Value> values;
  values.reserve(sources.size());
  for (const NodeId id : sources) values.push_back(captured.wanted[id]);
  return finish(part.program().module, values, captured.value);
}

}  // namespace

Reproducer cutReproducer(const Trace& trace, NodeId node, const std::vector<std::string>& from,
                         std::optional<size_t> round) {
  const Model& model = *trace.plan().model;
  const ExprKind kind = model.program().expr(node).kind;
  if (kind == ExprKind::Var || kind == ExprKind::Constant || trace.plan().key.given.contains(node)) {
    fail(ErrorCode::Argument, model.names().nameOf(node), " is given and not computed; name a node that uses it");
  }
  if (kind != ExprKind::Call || !from.empty()) return cutSlice(trace, node, from, round);
  Capture captured;
  capture(trace, node, round, captured);
  return LoneCall(model, captured).cut(node);
}

}  // namespace relayscope
