#include "core/ir/program.h"

#include <algorithm>
#include <utility>

#include "core/ir/layer.h"

namespace relayscope {
namespace {

void sortUnique(std::vector<NodeId>& ids) {
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

class Layout {
 public:
  explicit Layout(Program& program) : program_(program), graph_(program.graph) {}

  void run() {
    numberConstructors();
    resolveSources();
    for (const NodeId function : graph_.functions)
      layOutFunction(function, function == program_.main ? kNoId : function);
    for (NodeId id = 0; id < program_.nodes.size(); ++id) recordUses(id);
    for (Program::Node& node : program_.nodes) sortUnique(node.dependencies);
    for (auto& entry : program_.routines) sortUnique(entry.second.captures);
  }

 private:
  Program::Node& node(NodeId id) { return program_.nodes[id]; }

  void numberConstructors() {
    for (const DataDefinition& data : program_.module.dataTypes) {
      for (const ConstructorDefinition& constructor : data.constructors) {
        program_.constructorTags.emplace(constructor.name, static_cast<uint32_t>(program_.constructorTags.size()));
      }
    }
  }

  /// Points each node that only passes a value on at the next node along, then follows those chains to their ends.
  void resolveSources() {
    std::map<std::string_view, NodeId> globals;
    for (size_t i = 0; i < graph_.functions.size(); ++i) {
      globals[program_.module.functions[i].name] = graph_.functions[i];
    }
    std::map<std::string_view, NodeId> absent;
    for (NodeId id = 0; id < program_.nodes.size(); ++id) {
      const ExprNode& expr = program_.expr(id);
      const std::vector<NodeId>& operands = graph_.nodes[id].operands;
      node(id).source = expr.kind == ExprKind::Let || expr.kind == ExprKind::WithUnused ? operands.back() : id;
      if (expr.kind == ExprKind::Let) node(operands[0]).source = operands[1];
      if (expr.kind == ExprKind::Global && globals.contains(expr.symbol)) node(id).source = globals[expr.symbol];
      if (expr.kind == ExprKind::Constructor) node(id).tag = program_.constructorTags[expr.symbol];
      if (expr.kind == ExprKind::Constant && !expr.value) {
        node(id).source = absent.emplace(expr.symbol, id).first->second;  // Two functions may share it.
        if (node(id).source == id) program_.parameters.push_back(id);
      }
      program_.writesReferences |= expr.kind == ExprKind::RefWrite;
    }
    for (NodeId id = 0; id < program_.nodes.size(); ++id) {
      NodeId end = id;
      while (node(end).source != end) end = node(end).source;
      for (NodeId step = id; step != end;) step = std::exchange(node(step).source, end);
    }
  }

  void layOutFunction(NodeId function, NodeId enclosure) {
    program_.routines[function];
    const ScopeId body = graph_.nodes[function].inner[0];
    layOutBlock(body, function, enclosure);
    markTails(body);
  }

  void addLocal(NodeId id, NodeId function, NodeId enclosure) {
    node(id).function = function;
    node(id).slot = program_.routines[function].slots++;
    node(id).enclosure = enclosure;
  }

  void layOutBlock(ScopeId scope, NodeId function, NodeId enclosure) {
    for (const NodeId variable : graph_.scopes[scope].variables) addLocal(variable, function, enclosure);
    program_.blocks[scope].result = node(graph_.scopes[scope].result).source;
    addStatements(scope, scope, function, enclosure);
  }

  void addStatements(ScopeId scope, ScopeId block, NodeId function, NodeId enclosure) {
    for (const auto [id, binds] : graph_.scopes[scope].statements) {
      const ExprKind kind = program_.expr(id).kind;
      if (binds || kind == ExprKind::Constant) continue;
      const std::vector<ScopeId>& inner = graph_.nodes[id].inner;
      if (kind == ExprKind::Let) {
        addStatements(inner[0], block, function, enclosure);
        continue;
      }
      addLocal(id, function, enclosure);
      program_.blocks[block].statements.push_back(id);
      const NodeId within = enclosure == kNoId ? id : enclosure;
      if (kind == ExprKind::Function) {
        layOutFunction(id, within);
      } else {
        for (const ScopeId branch : inner) layOutBlock(branch, function, within);
      }
    }
  }

  void markTails(ScopeId scope) {
    const Program::Block& block = program_.blocks[scope];
    if (block.statements.empty() || block.statements.back() != block.result) return;
    node(block.result).isTail = true;
    if (program_.expr(block.result).kind == ExprKind::Function) return;
    for (const ScopeId branch : graph_.nodes[block.result].inner) markTails(branch);
  }

  void recordUses(NodeId id) {
    if (node(id).source != id) return;
    const IndexedGraph::Node& indexed = graph_.nodes[id];
    const bool isFunction = program_.expr(id).kind == ExprKind::Function;
    const size_t count = indexed.inner.empty() ? indexed.operands.size() : isFunction ? 0 : 1;
    for (size_t i = 0; i < count; ++i) {
      node(id).arguments.push_back(node(indexed.operands[i]).source);
      recordUse(id, node(id).function, node(id).arguments.back());
    }
    for (const ScopeId scope : indexed.inner) {
      recordUse(id, isFunction ? id : node(id).function, program_.blocks[scope].result);
    }
  }

  /// `user` reads `used` during a call of `function`.
  void recordUse(NodeId user, NodeId function, NodeId used) {
    const NodeId outermost = node(user).enclosure == kNoId ? user : node(user).enclosure;
    if (used != outermost && node(used).enclosure != outermost) node(outermost).dependencies.push_back(used);
    if (node(used).function == kNoId) return;
    for (; function != node(used).function && function != used; function = node(function).function) {
      program_.routines[function].captures.push_back(used);
    }
  }

  Program& program_;
  const IndexedGraph& graph_;
};

}  // namespace

Program::Program(Module source)
    : module(std::move(source)),
      graph(indexModule(module)),
      main(graph.functions[module.mainIndex]),
      nodes(graph.nodes.size()),
      blocks(graph.scopes.size()),
      parameters(graph.bodyOf(main).variables) {
  Layout(*this).run();
  uses = findUses(nodes.size(), [&](NodeId id) { return std::span(nodes[id].arguments); });
}

bool Program::isControl(NodeId id) const {
  const ExprKind kind = expr(id).kind;
  return kind != ExprKind::Call && kind != ExprKind::Tuple && kind != ExprKind::Field;
}

NodeId Program::soleCallOf(NodeId function) const {
  if (expr(function).kind != ExprKind::Function || function == main || uses[function].size() != 1) return kNoId;
  const auto [call, position] = uses[function][0];
  const bool fits = position == 0 && expr(function).operands.size() == nodes[call].arguments.size();
  return expr(call).kind == ExprKind::Apply && fits ? call : kNoId;
}

std::string listUnsupported(const Program& program) {
  std::map<std::string, std::vector<std::string>> places;
  std::map<std::string, std::vector<std::string>> layers;
  for (const IndexedGraph::Node& node : program.graph.nodes) {
    if (!isUnsupported(*node.expr)) continue;
    const Origin& origin = node.expr->origin;
    if (origin.layer) {
      layers[origin.layer->op].push_back(
          concat(describe(*origin.layer), origin.unsupported.empty() ? "" : " ", origin.unsupported));
      continue;
    }
    std::vector<std::string>& list = places[node.expr->symbol];
    if (!origin.unsupported.empty()) {
      list.push_back(origin.unsupported);
    } else if (origin.place.line != 0) {
      list.push_back(concat("line ", origin.place.line));
    }
  }
  std::vector<std::string> entries;
  entries.reserve(layers.size() + places.size());
  for (const auto& [op, list] : layers) entries.push_back(listSome(list, 3));
  for (const auto& [name, list] : places)
    entries.push_back(list.empty() ? name : concat(name, " (", listSome(list, 3), ")"));
  return join(entries, ", ");
}

}  // namespace relayscope
