#include "core/passes/cut.h"

#include <algorithm>

#include "core/ir/expr_map.h"
#include "core/ir/graph.h"
#include "core/passes/lineage.h"
#include "core/run/ports.h"

namespace relayscope {
namespace {

/// A working copy with its main function taken apart, to be put together around another result.
class OpenMain {
 public:
  explicit OpenMain(const Model& model) : model_(model), module(workingCopy(model, &copies_)) {
    // It may not be the result for much longer, and a node that survives keeps its name.
    const NodeId id = model.program().mainBlock().result;
    const ExprKind kind = copies_[id]->kind;
    if (model.names().nameOf(id) == "output" && kind != ExprKind::Tuple && kind > ExprKind::Constant) {
      copies_[id]->origin.names.insert(copies_[id]->origin.names.begin(), "output");
    }
    open();
  }

  /// Fails for a node that has no one value in main.
  void requireInMain(NodeId id, const std::string& name) const {
    const Program::Node& node = model_.program().nodes[id];
    if (node.enclosure != kNoId) {
      failAt(copies_[id]->origin.place, ErrorCode::Name, name, " lies inside ", model_.names().nameOf(node.enclosure),
             ", so main cannot take or give it; a run's trace can. DefuseOps opens fused functions");
    }
    const TypeKind kind = model_.facts()[id].type.kind();
    if (kind == TypeKind::Function || kind == TypeKind::Reference) {
      failAt(copies_[id]->origin.place, ErrorCode::Type, name, " is ", model_.facts()[id].type, ", not a tensor");
    }
  }

  const Expr& copyOf(NodeId id) const { return copies_[id]; }

  /// Adds the tensors of a node, or of a field of it, with their names.
  void addOutputs(const std::string& name) {
    const Target target = model_.names().find(name);
    requireInMain(target.node, name);
    Expr expr = copies_[target.node];
    Type type = model_.facts()[target.node].type;
    for (const uint32_t index : target.fields) {
      if (!type.isTuple() || index >= type.parts().size()) {
        fail(ErrorCode::Name, "there is no ", name, ", since ", model_.names().nameOf(target.node), " is ",
             model_.facts()[target.node].type);
      }
      expr = fieldOf(expr, index);
      type = Type(type.parts()[index]);
    }
    addFlattened(expr, type, name);
  }

  void addFlattened(const Expr& expr, const Type& type, const std::string& name) {
    if (!type.isTuple()) {
      outputs.push_back(expr);
      outputNames.push_back(name);
    }
    for (uint32_t i = 0; type.isTuple() && i < type.parts().size(); ++i) {
      addFlattened(fieldOf(expr, i), type.parts()[i], concat(name, ".", i));
    }
  }

  /// Maps the module, and with it the outputs.
  void map(const NodeMapping& mapping) {
    module.sideValues = outputs;
    module = mapNodes(module, mapping);
    outputs = std::exchange(module.sideValues, {});
    open();
  }

  void close(std::vector<Expr> parameters, Expr body) {
    for (auto let = lets.rbegin(); let != lets.rend(); ++let) {
      body = copyNode(**let, {(*let)->operands[0], (*let)->operands[1], body});
    }
    parameters.push_back(std::move(body));
    const std::shared_ptr<ExprNode> main = copyNode(*module.main(), std::move(parameters));
    main->annotation = main->origin.statedType = {};
    module.functions[module.mainIndex].function = main;
    module.outputNames = outputNames;
  }

 private:
  void open() {
    lets.clear();
    unused.clear();
    for (result = module.main()->body(); result->kind == ExprKind::Let || result->kind == ExprKind::WithUnused;) {
      if (result->kind == ExprKind::Let) {
        result->origin.statedType = {};
        lets.push_back(result);
      } else {
        unused.insert(unused.end(), result->operands.begin(), result->operands.end() - 1);
      }
      result = Expr(result->body());
    }
  }

  /// The node that the program has for it, if any, so that none is duplicated.
  Expr fieldOf(const Expr& tuple, uint32_t index) const {
    if (tuple->kind == ExprKind::Tuple) return tuple->operands[index];
    for (NodeId id = 0; id < copies_.size(); ++id) {
      const ExprNode& node = *copies_[id];
      const bool takesIt = node.kind == ExprKind::Field && node.index == index && node.operands[0] == tuple;
      if (takesIt && model_.program().nodes[id].enclosure == kNoId) return copies_[id];
    }
    Expr field = makeField(tuple, index);
    creditSources(field, tuple);
    return field;
  }

  const Model& model_;
  std::vector<Expr> copies_;

 public:
  Module module;
  std::vector<Expr> lets;
  std::vector<Expr> unused;
  Expr result;
  std::vector<Expr> outputs;
  std::vector<std::string> outputNames;
};

void addResult(const Model& model, OpenMain& main) {
  main.addFlattened(main.result, model.facts()[model.program().mainBlock().result].type, "");
  main.outputNames.clear();
  for (const Port& port : outputsOf(model)) main.outputNames.push_back(port.name);
}

/// A parameter in place of the node, under the name that it was asked for by.
Expr inputFor(const Model& model, NodeId id, const Expr& copy, const std::string& name) {
  Expr input = makeVar(name.starts_with('%') ? name.substr(1) : name, model.facts()[id].type);
  input->origin.onnxTensors = copy->origin.onnxTensors;
  input->origin.onnxNodes = copy->origin.onnxNodes;
  input->origin.place = copy->origin.place;
  inherit(input, copy);
  return input;
}

/// Adds to `reached` all that the expression is made of.
void reach(const Expr& root, ExprMap<bool>& reached) {
  for (std::vector<const ExprNode*> pending = {root.get()}; !pending.empty();) {
    const ExprNode* node = pending.back();
    pending.pop_back();
    if (!reached.emplace(node, true).second) continue;
    for (const Expr& operand : node->operands) pending.push_back(operand.get());
  }
}

/// Puts an input in place of each of the nodes, and of each variable that a let gives one of them to.
std::vector<Expr> cutAt(const Model& model, const std::vector<std::string>& names, OpenMain& main) {
  const Program& program = model.program();
  std::map<NodeId, Expr> inputOf;
  std::vector<Expr> inputs;
  for (const std::string& name : names) {
    const NodeId id = model.findNode(name);
    main.requireInMain(id, name);
    if (model.names().indexOf(id) == kNoId || inputOf.contains(id)) continue;  // A parameter is an input already.
    inputs.push_back(inputOf[id] = inputFor(model, id, main.copyOf(id), name));
  }
  ExprMap<Expr> replacements;
  for (NodeId id = 0; id < program.nodes.size(); ++id) {
    const auto found = inputOf.find(program.nodes[id].source);
    if (found != inputOf.end() && (id == found->first || program.expr(id).kind == ExprKind::Var)) {
      replacements[main.copyOf(id).get()] = found->second;
    }
  }
  main.map([&](const Expr& node, const Expr& copy) {
    if (node->kind == ExprKind::Let && replacements.contains(node->operands[0].get())) return copy->body();
    const auto found = replacements.find(node.get());
    return found == replacements.end() ? copy : found->second;
  });
  return inputs;
}

}  // namespace

Model withOutputs(const Model& model, const std::vector<std::string>& names) {
  OpenMain main(model);
  addResult(model, main);
  for (const std::string& name : names) main.addOutputs(name);
  if (main.result->kind == ExprKind::Tuple && !main.result->origin.names.empty()) main.unused.push_back(main.result);
  const Expr result = makeTuple(main.outputs);
  ExprMap<bool> used;
  reach(result, used);
  std::erase_if(main.unused, [&](const Expr& line) { return used.contains(line.get()); });
  const std::span<const Expr> parameters = main.module.main()->parameters();
  main.close({parameters.begin(), parameters.end()}, makeWithUnused(main.unused, result));
  return model.derived(std::move(main.module));
}

Model slice(const Model& model, const std::vector<std::string>& from, const std::vector<std::string>& to) {
  OpenMain main(model);
  if (to.empty()) addResult(model, main);
  for (const std::string& name : to) main.addOutputs(name);
  std::vector<Expr> parameters = cutAt(model, from, main);
  const Expr result = main.outputs.size() == 1 ? main.outputs[0] : makeTuple(main.outputs);

  ExprMap<bool> needed;
  reach(result, needed);
  // A write to a reference matters without being used.
  for (auto let = main.lets.rbegin(); let != main.lets.rend(); ++let) {
    if (model.program().writesReferences || needed.contains((*let)->operands[0].get())) {
      reach((*let)->operands[1], needed);
    } else {
      *let = nullptr;
    }
  }
  std::erase(main.lets, nullptr);

  std::vector<std::string> idle;
  for (const Expr& input : parameters) {
    if (!needed.contains(input.get())) idle.push_back(input->origin.sources.back().name);
  }
  const std::string complaint =
      concat(to.empty() ? "the result" : listSome(to), " does not depend on ", listSome(idle));
  if (!idle.empty() && idle.size() == from.size()) fail(ErrorCode::Argument, "there is nothing to slice: ", complaint);
  for (const Expr& parameter : main.module.main()->parameters()) parameters.push_back(parameter);
  std::erase_if(parameters, [&](const Expr& parameter) { return !needed.contains(parameter.get()); });
  main.close(std::move(parameters), result);
  return model.derived(std::move(main.module), idle.empty() ? Warnings{} : Warnings{complaint + ", so it is no input"});
}

}  // namespace relayscope
