#include "core/analysis/diagnosis/reproducer.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "core/analysis/diagnosis/subjects.h"
#include "core/export/relay/print.h"
#include "core/formats/binary.h"
#include "core/import/load.h"
#include "core/ir/expr_map.h"
#include "core/ir/graph.h"
#include "core/passes/cut.h"
#include "core/run/sequence.h"

namespace relayscope {
namespace {

/// The node of that name or, for a layer whose result a pass took away, the last call that is left of it.
NodeId nodeToCut(const Model& model, const std::string& name) {
  for (const Layer& layer : model.layers().all()) {
    if (layer.name != name || layer.result != kNoId) continue;
    const auto last = std::find_if(layer.nodes.rbegin(), layer.nodes.rend(),
                                   [&](NodeId id) { return model.program().expr(id).kind == ExprKind::Call; });
    if (last != layer.nodes.rend()) return *last;
  }
  return model.names().find(name).node;
}

class Cutter {
 public:
  Cutter(const Trace& trace, ReproducerRequest request)
      : trace_(trace),
        model_(*trace.plan().model),
        program_(model_.program()),
        request_(std::move(request)),
        subjects_(trace.plan(), request_.nodes || request_.name.starts_with('%')),
        node_(nodeToCut(model_, request_.name)),
        name_(subjects_.nameOf(node_).value_or(request_.name)),
        layer_(subjects_.layerOf(node_)) {
    // The result of a function's last layer is also that of the layer that calls the function.
    for (const Layer* outer = layer_; outer != nullptr; outer = outer->parent) {
      if (outer->name != request_.name) continue;
      layer_ = outer;
      name_ = outer->name;
    }
  }

  Task<Reproducer> cut() {
    const ExprKind kind = program_.expr(node_).kind;
    if (kind == ExprKind::Var || kind == ExprKind::Constant || trace_.plan().key.given.contains(node_)) {
      fail(ErrorCode::Argument, name_, " is given and not computed; name a node that uses it");
    }
    findTargets();
    const std::vector<NodeId> members = findMembers();
    const bool isPlain = std::ranges::none_of(members, [&](NodeId id) { return program_.isControl(id); });
    if (isPlain && request_.from.empty() && (layer_ != nullptr || kind == ExprKind::Call))
      co_return co_await copy(members);
    co_return co_await cutSlice();
  }

 private:
  bool isInside(NodeId id) const {
    return liesIn(subjects_.layerOf(id), layer_) && !trace_.plan().key.given.contains(id);
  }

  /// A layer's name stands for all its outputs that the run computed.
  void findTargets() {
    if (layer_ != nullptr && name_ == layer_->name && std::ranges::count(layer_->results, node_) > 0) {
      std::ranges::copy_if(layer_->results, std::back_inserter(targets_), [&](NodeId id) {
        const NodeId enclosure = program_.nodes[id].enclosure;
        return isInside(id) && trace_.plan().selection.needed[enclosure == kNoId ? id : enclosure];
      });
    }
    if (std::ranges::count(targets_, node_) == 0) targets_ = {node_};
  }

  /// What computes an argument's value. Fusion may have spread a layer over several functions.
  NodeId sourceOf(NodeId id) const {
    while (layer_ != nullptr && !trace_.plan().key.given.contains(id)) {
      const NodeId function = program_.nodes[id].function;
      const bool isVariable = program_.expr(id).kind == ExprKind::Var && function != kNoId;
      const NodeId call = isVariable ? program_.soleCallOf(function) : kNoId;
      if (const NodeId callee = fusedCalleeOf(program_, id); callee != kNoId) {
        id = program_.resultOf(callee);
      } else if (call != kNoId && fusedCalleeOf(program_, call) == function) {
        const std::vector<NodeId>& parameters = program_.graph.bodyOf(function).variables;
        const auto position = static_cast<size_t>(std::ranges::find(parameters, id) - parameters.begin());
        if (position == parameters.size()) break;
        id = program_.nodes[call].arguments.at(position + 1);
      } else {
        break;
      }
    }
    return id;
  }

  /// The targets and what they need of their layer.
  std::vector<NodeId> findMembers() const {
    std::set<NodeId> seen(targets_.begin(), targets_.end());
    std::vector<NodeId> members(seen.begin(), seen.end());
    for (size_t next = 0; next < members.size(); ++next) {
      for (const NodeId argument : program_.nodes[members[next]].arguments) {
        const NodeId id = sourceOf(argument);
        if (isInside(id) && seen.insert(id).second) members.push_back(id);
      }
    }
    return members;
  }

  /// What a tensor is called among the reproducer's inputs: as in the layer's own list, where it is there.
  std::string inputName(NodeId id) const {
    for (const std::string& tensor : program_.expr(id).origin.tensors) {
      if (layer_ != nullptr && std::ranges::count(layer_->inputs, tensor) > 0) return tensor;
    }
    return subjects_.nameOf(id).value_or("");
  }

  /// Replays the run up to the targets' round, for their value and for what `note` takes from each evaluation.
  Task<Value> capture(const std::function<void(const Evaluation&)>& note) const {
    std::optional<size_t> round = request_.round;
    if (!round && program_.nodes[node_].enclosure == kNoId) round = 0;
    size_t rounds = 0;
    std::map<NodeId, Value> values;
    for (const NodeId id : targets_) values[id];
    size_t awaited = values.size();
    co_await replay(trace_, [&](const Evaluation& evaluation) {
      note(evaluation);
      const auto target = values.find(evaluation.node);
      if (target == values.end()) return true;
      if (evaluation.node == node_) rounds = evaluation.round + 1;
      target->second = evaluation.value;
      return evaluation.round != round || --awaited > 0;
    });
    if (rounds == 0) fail(ErrorCode::MissingValue, name_, " was not run, so there is nothing to reproduce");
    if (round && *round >= rounds) {
      fail(ErrorCode::Argument, name_, " has no round ", *round, ": it took ", countOf(rounds, "value"));
    }
    std::vector<Value> results;
    for (const NodeId id : targets_) {
      if (!values[id]) fail(ErrorCode::MissingValue, inputName(id), " was not run, so there is nothing to reproduce");
      results.push_back(unpacked(values[id]));
    }
    co_return results.size() == 1 ? results[0] : Value::tuple(std::move(results));
  }

  /// The members over parameters of the very types that their operands had. They may lie anywhere.
  Task<Reproducer> copy(std::vector<NodeId> members) {
    std::map<NodeId, size_t> ordinals;
    std::map<NodeId, std::vector<Value>> arguments;
    for (const NodeId id : members) arguments[id];
    const Value result = co_await capture([&](const Evaluation& evaluation) {
      for (const Tensor& tensor : tensorsIn(evaluation.value)) {
        if (subjects_.introduces(evaluation, tensor) || makes(program_, evaluation, tensor))
          holders_[keyOf(tensor)] = evaluation.node;
      }
      const auto wanted = arguments.find(evaluation.node);
      if (wanted == arguments.end()) return;
      wanted->second.assign(evaluation.arguments.begin(), evaluation.arguments.end());
      ordinals[evaluation.node] = evaluation.ordinal;
    });
    std::ranges::sort(members, {}, [&](NodeId id) { return ordinals[id]; });
    std::map<NodeId, Expr> copies;
    for (const NodeId id : members) {
      std::vector<Expr> operands;
      for (const NodeId argument : program_.nodes[id].arguments) {
        const NodeId source = sourceOf(argument);
        operands.push_back(copies.contains(source) ? copies[source]
                                                   : standIn(unpacked(arguments[id].at(operands.size()))));
      }
      const std::shared_ptr<ExprNode> copy = copyNode(program_.expr(id), std::move(operands));
      if (layer_ == nullptr) copy->origin = {};
      copies[id] = copy;
    }
    std::vector<Expr> results;
    for (const NodeId id : targets_) results.push_back(copies[id]);
    const Expr body = results.size() == 1 ? results[0] : makeTuple(std::move(results));
    co_return finish({.functions = {{"main", makeFunction(parameters_, body)}}}, result);
  }

  Expr standIn(const Value& value) {
    if (value.isTuple()) {
      std::vector<Expr> fields;
      for (const Value& field : value.fields()) fields.push_back(standIn(field));
      return makeTuple(std::move(fields));
    }
    const Tensor& tensor = value.tensor();
    const NodeId holder = holders_.at(keyOf(tensor));
    const std::string name = inputName(holder);
    if (name.empty() && tensor.rank() == 0) return makeConstant(tensor);
    Expr& parameter = standIns_[keyOf(tensor)];
    if (!parameter) {
      const std::string symbol = name.empty() ? "constant" : name.substr(name.starts_with('%') ? 1 : 0);
      parameters_.push_back(parameter = makeVar(symbol, Type::of(tensor)));
      inputs_.push_back(value);
      areWeights_.push_back(isWeight(holder));
    }
    return parameter;
  }

  /// The nearest nodes upstream that are tensors outside the layer, or that were set. The way goes on through tuples
  /// and functions, and with `from` through tensors too.
  std::vector<NodeId> findBoundary() const {
    const Plan& plan = trace_.plan();
    std::vector<NodeId> boundary = request_.from;
    std::set<NodeId> seen(boundary.begin(), boundary.end());
    for (std::vector<NodeId> pending = targets_; !pending.empty();) {
      const NodeId next = pending.back();
      pending.pop_back();
      for (const NodeId id : program_.nodes[next].dependencies) {
        if (model_.names().indexOf(id) == kNoId || !seen.insert(id).second) continue;
        const bool isTensor = plan.types()[id].isTensor() && program_.expr(id).kind != ExprKind::Constant;
        const bool ends = plan.key.given.contains(id) || (request_.from.empty() && isTensor && !isInside(id));
        (ends ? boundary : pending).push_back(id);
      }
    }
    return boundary;
  }

  Task<Reproducer> cutSlice() {
    std::vector<std::string> names;
    std::map<std::string, NodeId> bySymbol;
    for (const NodeId id : program_.parameters) bySymbol[program_.expr(id).symbol] = id;
    for (const NodeId id : findBoundary()) bySymbol[inputNameFor(model_, names.emplace_back(inputName(id)))] = id;
    std::vector<std::string> ends;
    for (const NodeId id : targets_)
      ends.push_back(id == node_ && !subjects_.isNameless(id) ? name_ : model_.names().nameOf(id));
    const Model part = slice(model_, names, ends);
    for (const auto& entry : trace_.plan().key.given) {
      if (program_.nodes[entry.first].enclosure == kNoId || part.program().blocks.size() == 1) continue;
      fail(ErrorCode::Argument, "the run set ", inputName(entry.first),
           " inside a function or branch, which a reproducer cannot do; name a single operator");
    }

    std::map<NodeId, size_t> places;
    for (const NodeId id : part.program().parameters) {
      const NodeId own = bySymbol.at(part.program().expr(id).symbol);
      if (places.emplace(own, places.size()).second) areWeights_.push_back(isWeight(own));
    }
    inputs_.resize(places.size());
    const Value result = co_await capture([&](const Evaluation& evaluation) {
      if (places.contains(evaluation.node)) inputs_[places[evaluation.node]] = evaluation.value;
    });
    co_return finish(part.program().module, result);
  }

  /// The inputs of a layer keep their names, if a reader of the text can bind them so. Others take the printed ones.
  Reproducer finish(const Module& module, const Value& result) const {
    Reproducer reproducer{name_, printRelay(module, {}), {}, result};
    const Model model = loadModel(InputFile(asBytes(reproducer.text)));
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const std::string& own = module.main()->parameters()[i]->symbol;
      const std::string& printed = model.names().nameOf(model.program().parameters.at(i));
      const auto isNamesake = [&](const Expr& other) { return other->symbol == own; };
      const bool isSole = std::ranges::count_if(module.main()->parameters(), isNamesake) == 1;
      const std::string& name = layer_ != nullptr && printed == printedForm(own) && isSole ? own : printed;
      if (!inputs_[i].isTensor()) {
        fail(ErrorCode::Argument, "the reproducer would take ", name,
             ", which is not a tensor; begin before or after it");
      }
      reproducer.inputs.emplace_back(name, inputs_[i].tensor());
    }
    if (request_.wantsModel) addModel(module, reproducer);
    return reproducer;
  }

  bool isWeight(NodeId id) const {
    return program_.expr(id).kind == ExprKind::Constant || model_.bindings().contains(id);
  }

  /// An engine may treat a layer otherwise if its weights are constant.
  void addModel(const Module& module, Reproducer& reproducer) const {
    ExprMap<std::string> names;
    NamedValues weights;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const auto& [name, tensor] = reproducer.inputs[i];
      names[module.main()->parameters()[i].get()] = name;
      if (areWeights_[i]) weights.emplace_back(name, tensor);
    }
    const Model model = model_.succeeded(mapNodes(module, [&](const Expr& node, std::shared_ptr<ExprNode> copy) {
      if (const auto name = names.find(node.get()); name != names.end()) copy->symbol = name->second;
      return copy;
    }));
    reproducer.model = weights.empty() ? model : model.bound(weights, {});
  }

  const Trace& trace_;
  const Model& model_;
  const Program& program_;
  ReproducerRequest request_;
  Subjects subjects_;
  NodeId node_;
  std::string name_;
  /// The node, or all the outputs of its layer.
  std::vector<NodeId> targets_;
  /// Null if only the node is to be cut.
  const Layer* layer_;
  /// The node whose name each tensor that is alive goes by.
  std::map<TensorKey, NodeId> holders_;
  std::map<TensorKey, Expr> standIns_;
  std::vector<Expr> parameters_;
  /// One for each of the reproducer's parameters.
  std::vector<Value> inputs_;
  std::vector<bool> areWeights_;
};

}  // namespace

Task<Reproducer> cutReproducer(const Trace& trace, ReproducerRequest request) {
  Cutter cutter(trace, std::move(request));
  co_return co_await cutter.cut();
}

}  // namespace relayscope
