#include "core/passes/fate.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/model/lineage.h"
#include "core/passes/rewriter.h"

namespace relayscope {
namespace {

/// The fused function that a node lies in or, being its call, stands for. Else kNoId.
NodeId fusedFunctionOf(const Program& program, NodeId id) {
  const Program::Node& node = program.nodes[id];
  const NodeId function = program.expr(id).kind == ExprKind::Apply ? node.arguments[0] : node.function;
  return function != kNoId && isPrimitive(program.graph.nodes[function].expr) ? function : kNoId;
}

std::vector<NodeId> callsOf(const Model& model, const std::vector<NodeId>& functions) {
  std::vector<NodeId> calls = model.names().listed();
  std::erase_if(calls, [&](NodeId id) {
    return model.program().expr(id).kind != ExprKind::Apply ||
           std::ranges::find(functions, model.program().nodes[id].arguments[0]) == functions.end();
  });
  return calls;
}

bool areRelated(const Model& model, const Model& later) {
  std::set<uint64_t> serials;
  for (NodeId id = 0; id < model.program().nodes.size(); ++id) {
    for (const SourceNode& source : sourcesOf(model, id)) serials.insert(source.serial);
  }
  for (NodeId id = 0; id < later.program().nodes.size(); ++id) {
    for (const SourceNode& source : sourcesOf(later, id)) {
      if (serials.contains(source.serial)) return true;
    }
  }
  return false;
}

/// The serials of the members' sources, each with whether `result` has that source's value.
std::map<uint64_t, bool> findOwnSources(const Model& model, const std::vector<NodeId>& members, NodeId result) {
  std::map<uint64_t, bool> own;
  for (const NodeId member : members) {
    const std::vector<SourceNode> sources = sourcesOf(model, member);
    const bool holdsAny = std::ranges::any_of(sources, &SourceNode::holdsValue);
    for (const SourceNode& source : sources) {
      if (source.holdsValue || !holdsAny) own[source.serial] |= member == result && source.holdsValue;
    }
  }
  return own;
}

}  // namespace

Fate fateOf(const Model& model, const std::string& name, const Model& later) {
  const NodeId id = model.findNode(name);
  const Layer* layer = model.layers().of(id);
  const std::vector<NodeId> members = layer != nullptr && layer->name == name ? layer->nodes : std::vector{id};
  const std::map<uint64_t, bool> own = findOwnSources(model, members, id);

  const Program& program = later.program();
  Fate fate;
  bool inConstant = false;
  std::vector<NodeId> functions;
  for (NodeId other = 0; other < program.nodes.size(); ++other) {
    bool related = false;
    bool holds = false;
    for (const SourceNode& source : sourcesOf(later, other)) {
      const auto found = own.find(source.serial);
      if (found == own.end()) continue;
      related = true;
      holds |= found->second && source.holdsValue;
    }
    if (!related || (!holds && isPrimitive(program.graph.nodes[other].expr))) continue;
    inConstant |= program.expr(other).kind == ExprKind::Constant;
    if (later.names().nameOf(other).empty()) continue;
    if (holds && (fate.holder == kNoId || later.names().nameOf(other) == model.names().nameOf(id))) fate.holder = other;
    if (const NodeId function = fusedFunctionOf(program, other); function != kNoId) functions.push_back(function);
    fate.nodes.push_back(other);
  }
  fate.kernels = callsOf(later, functions);

  const auto isLike = [&](NodeId other) {
    // A slice's input stands for the node.
    return later.names().indexOf(other) == kNoId ||
           operationName(program.expr(other)) == operationName(model.program().expr(id));
  };
  if (fate.nodes.empty()) {
    if (!inConstant && !areRelated(model, later)) {
      fail(ErrorCode::Argument,
           "fateOf needs a model that was derived from this one; one that is loaded, even from the ",
           "same text, remembers nothing");
    }
    fate.kind = inConstant ? Fate::Kind::Folded : Fate::Kind::Removed;
  } else if (!functions.empty() && fusedFunctionOf(model.program(), id) == kNoId) {
    fate.kind = Fate::Kind::Fused;
  } else {
    fate.kind = fate.holder != kNoId && isLike(fate.holder) ? Fate::Kind::Kept : Fate::Kind::Rewritten;
  }
  return fate;
}

}  // namespace relayscope
