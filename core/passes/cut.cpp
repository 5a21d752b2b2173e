#include "core/passes/cut.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/ir/layer.h"
#include "core/model/lineage.h"
#include "core/passes/effects.h"
#include "core/passes/open_main.h"

namespace relayscope {
namespace {

/// The parameter that is to take the place of each node.
using Cuts = std::map<NodeId, Expr>;

/// What an input takes the place of: the lets that only lead to the node go with it, unless they may have effects.
const Expr& cutPart(const Program& program, const OpenMain& main, NodeId id) {
  return program.writesReferences ? main.copyOf(id) : main.copyWithLets(id);
}

/// It answers to all of the node's names.
Expr inputFor(const Model& model, const OpenMain& main, NodeId named, const std::string& name) {
  Expr input = makeVar(inputNameFor(model, name), model.deductions()[main.holderInMain(named)].type);
  Origin& origin = input->origin = main.copyOf(named)->origin;
  if (const Expr& part = cutPart(model.program(), main, named); part != main.copyOf(named)) {
    std::ranges::copy(part->origin.names, std::back_inserter(origin.names));
    std::ranges::copy(part->origin.tensors, std::back_inserter(origin.tensors));
    std::ranges::copy(part->origin.resultOf, std::back_inserter(origin.resultOf));
  }
  origin.statedType = {};
  // The layers that computed it are no part of the slice, but their names still mean this value.
  origin.layer = nullptr;
  for (const LayerRef& layer : std::exchange(origin.resultOf, {})) origin.tensors.push_back(layer->name);
  return input;
}

/// In a program that writes to references, the order of its reads and writes matters, and a write matters without being
/// used. So each of them gets a let, which holds it in its place. Gives the variables of those lets.
ExprMap<NodeId> holdEffects(const Survey& survey, OpenMain& main) {
  const IndexedGraph& graph = survey.graph;
  const std::vector<bool> pinned = findPinned(survey);
  const std::vector<IndexedGraph::Statement>& statements =
      graph.bodyOf(graph.functions[survey.module.mainIndex]).statements;
  ExprMap<NodeId> held;
  main.lets.clear();
  for (size_t i = 0; i < statements.size(); ++i) {
    const NodeId id = statements[i].node;
    if (statements[i].binds) {
      main.lets.emplace_back(main.copyOf(survey.operands(id)[0]), main.copyOf(survey.operands(id)[1]));
    } else if (pinned[id]) {
      const bool hasLet =
          i + 1 < statements.size() && statements[i + 1].binds && survey.operands(statements[i + 1].node)[1] == id;
      if (!hasLet) main.lets.emplace_back(makeVar(concat("effect", held.size())), main.copyOf(id));
      held[(hasLet ? main.copyOf(survey.operands(statements[i + 1].node)[0]) : main.lets.back().first).get()] = id;
    }
  }
  return held;
}

/// Puts the inputs in place of their nodes, and of each variable that a let gives one of those to.
void cutAt(const Program& program, const Cuts& cuts, OpenMain& main) {
  ExprMap<Expr> replacements;
  for (NodeId id = 0; id < program.nodes.size(); ++id) {
    const auto found = cuts.find(program.nodes[id].source);
    if (found != cuts.end() && (id == found->first || program.expr(id).kind == ExprKind::Var)) {
      replacements[main.copyOf(id).get()] = found->second;
    }
  }
  for (const auto& [id, input] : cuts) replacements[cutPart(program, main, id).get()] = input;
  main.map([&](const Expr& node, const Expr& copy) {
    if (node->kind == ExprKind::Let && replacements.contains(node->operands[0].get())) {
      // An importer gives the names of a branch's or a loop's result to the lets around it.
      if (!copy->origin.resultOf.empty()) inherit(copy->body(), copy);
      return copy->body();
    }
    const auto found = replacements.find(node.get());
    return found == replacements.end() ? copy : found->second;
  });
}

/// What a let does to references.
struct Effect {
  /// Its value as it was before the cut, or kNoId if that touches no reference.
  NodeId node = kNoId;
  bool writes = false;
};

/// One for each of main's lets, which it may add to.
std::vector<Effect> effectsOf(const Model& model, OpenMain& main) {
  if (!model.program().writesReferences) return std::vector<Effect>(main.lets.size());
  const Survey survey(model.program().module);
  const ExprMap<NodeId> held = holdEffects(survey, main);
  const std::vector<bool> writes = findEffects(survey, writesReference);
  std::vector<Effect> effects;
  for (const auto& let : main.lets) {
    const auto found = held.find(let.first.get());
    effects.push_back(found == held.end() ? Effect{} : Effect{found->second, writes[found->second]});
  }
  return effects;
}

/// Drops the lets that the outputs do not need, and gives all that they do.
ExprMap<bool> keepNeeded(const Model& model, const Cuts& cuts, const std::vector<Effect>& effects, OpenMain& main) {
  ExprMap<bool> needed;
  for (const Expr& output : main.outputs()) reach(output, needed);
  bool readLater = false;
  for (size_t i = main.lets.size(); i-- > 0;) {
    auto& [variable, value] = main.lets[i];
    const auto [node, writes] = effects[i];
    if (readLater && writes && cuts.contains(node)) {
      failAt(model.program().expr(node).origin.place, ErrorCode::Argument, model.names().nameOf(node),
             " writes to a reference that may be read later, so an input cannot take its place");
    }
    const bool matters = node != kNoId && (needed.contains(value.get()) || (readLater && writes));
    if (variable == value || cuts.contains(node) || !(matters || needed.contains(variable.get()))) {
      variable = nullptr;
      continue;
    }
    reach(value, needed);
    readLater |= node != kNoId;
  }
  std::erase_if(main.lets, [](const auto& let) { return !let.first; });
  return needed;
}

}  // namespace

std::string inputNameFor(const Model& model, const std::string& name) {
  if (!name.starts_with('%')) return name;
  const std::optional<Target> namesake = model.names().tryFind(name.substr(1));
  return namesake && namesake->node != model.findNode(name) ? name : name.substr(1);
}

Model withOutputs(const Model& model, const std::vector<std::string>& names) {
  OpenMain main(model);
  main.addResult();
  for (const std::string& name : names) main.addOutputs(name);
  const std::span<const Expr> parameters = main.module().main()->parameters();
  return model.derived(main.close({parameters.begin(), parameters.end()}, false));
}

Model slice(const Model& model, const std::vector<std::string>& from, const std::vector<std::string>& to) {
  OpenMain main(model);
  main.unused.clear();
  Cuts cuts;
  std::vector<std::pair<std::string, Expr>> inputs;
  for (const std::string& name : from) {
    const NodeId named = model.findReplaced(name);
    const NodeId id = main.holderInMain(named);
    main.requireInMain(id, name);
    if (model.names().indexOf(id) == kNoId || cuts.contains(id)) continue;  // A parameter is an input already.
    inputs.emplace_back(name, cuts[id] = inputFor(model, main, named, name));
    main.keepWhole(id);
  }
  if (to.empty()) main.addResult();
  for (const std::string& name : to) main.addOutputs(name);
  const std::vector<Effect> effects = effectsOf(model, main);
  cutAt(model.program(), cuts, main);
  const ExprMap<bool> needed = keepNeeded(model, cuts, effects, main);

  std::vector<Expr> parameters;
  std::vector<std::string> idle;
  for (const auto& [name, input] : inputs) {
    parameters.push_back(input);
    if (!needed.contains(input.get())) idle.push_back(name);
  }
  const std::string complaint =
      concat(to.empty() ? "the result" : listSome(to), " does not depend on ", listSome(idle));
  if (!idle.empty() && idle.size() == from.size()) fail(ErrorCode::Argument, "there is nothing to slice: ", complaint);
  for (const Expr& parameter : main.module().main()->parameters()) parameters.push_back(parameter);
  std::erase_if(parameters, [&](const Expr& parameter) { return !needed.contains(parameter.get()); });
  return model.derived(main.close(std::move(parameters), main.outputs().size() == 1),
                       idle.empty() ? Warnings{} : Warnings{complaint + ", so it is no input"});
}

}  // namespace relayscope
