#include "core/model/lineage.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/ir/expr_map.h"
#include "core/ir/graph.h"
#include "core/ir/layer.h"

namespace relayscope {
namespace {

/// Without a bound, folding a long chain link by link would take quadratic time.
constexpr size_t kMostSources = 256;

/// Sources stay sorted by serial.
void addSources(const Expr& node, std::span<const SourceNode> added, bool keepsValue) {
  std::vector<SourceNode>& own = node->origin.sources;
  std::vector<SourceNode> merged;
  auto next = own.begin();
  for (const SourceNode& source : added) {
    while (next != own.end() && next->serial <= source.serial) merged.push_back(*next++);
    if (merged.empty() || merged.back().serial != source.serial) merged.push_back({source.serial, source.name, false});
    merged.back().holdsValue |= keepsValue && source.holdsValue;
  }
  merged.insert(merged.end(), next, own.end());
  if (merged.size() > kMostSources) merged.erase(merged.begin(), merged.end() - kMostSources);
  own = std::move(merged);
}

template <class Name>
void addNames(std::vector<Name>& names, const std::vector<Name>& added) {
  const bool repeated = names.size() >= added.size() && std::equal(added.rbegin(), added.rend(), names.rbegin());
  if (!repeated) names.insert(names.end(), added.begin(), added.end());
}

bool isLeaf(const ExprNode& node) { return node.operands.empty() && node.kind <= ExprKind::Constant; }

/// Whether it computes with its operands, and does not just bind them or choose among them.
bool consumesOperands(const ExprNode& node) { return node.kind >= ExprKind::Call && node.kind <= ExprKind::Field; }

/// The names that a node has from its line or its variable, which it would lose when a pass moves it.
std::vector<std::string> ownNames(const Model& model, NodeId id) {
  const Origin& origin = model.program().expr(id).origin;
  std::vector<std::string> names = model.names().aliasesOf(id);
  names.insert(names.begin(), model.names().nameOf(id));
  std::unordered_set<std::string_view> implied(origin.tensors.begin(), origin.tensors.end());
  implied.insert({origin.span, "output"});
  for (const LayerRef& layer : origin.resultOf) implied.insert(layer->name);
  for (const std::string& name : origin.names) implied.erase(name);
  std::erase_if(names, [&](const std::string& name) { return implied.contains(name); });
  return names;
}

void creditGoneNodes(const Module& before, const std::vector<Expr>& after) {
  std::unordered_map<uint64_t, Expr> heirs;
  for (const Expr& node : after) {
    for (const SourceNode& source : node->origin.sources) {
      if (source.holdsValue || !heirs.contains(source.serial)) heirs[source.serial] = node;
    }
  }
  ExprMap<Expr> usersHeirs;
  const std::vector<Expr> nodes = nodesInOrder(before);
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    Expr heir;
    std::vector<SourceNode> gone;
    for (const SourceNode& source : (*node)->origin.sources) {
      const auto found = heirs.find(source.serial);
      if (found == heirs.end()) gone.push_back(source);
      if (found != heirs.end() && (source.holdsValue || !heir)) heir = found->second;
    }
    if (!heir) heir = usersHeirs[node->get()];
    if (!heir) continue;
    if (!gone.empty()) addSources(heir, gone, false);
    if (!consumesOperands(**node)) continue;
    for (const Expr& operand : (*node)->operands) usersHeirs.emplace(operand.get(), heir);
  }
}

}  // namespace

std::vector<SourceNode> sourcesOf(const Model& model, NodeId id) {
  const ExprNode& node = model.program().expr(id);
  const std::string& name = model.names().nameOf(id);
  if (!node.origin.sources.empty() || name.empty()) return node.origin.sources;
  return {{node.serial, name, true}};
}

Module workingCopy(const Model& model, std::vector<Expr>* copies) {
  const Program& program = model.program();
  const auto count = static_cast<NodeId>(program.nodes.size());
  ExprMap<NodeId> ids;
  for (NodeId id = 0; id < count; ++id) ids.emplace(&program.expr(id), id);
  std::vector<bool> isParameter(count);
  for (const NodeId parameter : program.parameters) isParameter[parameter] = true;
  const uint64_t numbersTaken = firstFreeNumber(program.module);

  std::vector<Expr> made(count);
  Module module = mapNodes(program.module, [&](const Expr& node, std::shared_ptr<ExprNode> copy) {
    const NodeId id = ids.at(node.get());
    copy->origin.sources = sourcesOf(model, id);
    copy->origin.numbersTaken = numbersTaken;
    if (model.names().indexOf(id) != kNoId) copy->origin.names = ownNames(model, id);
    if (isParameter[id]) copy->annotation = refine(model.expectedType(id), copy->annotation);
    return made[id] = std::move(copy);
  });
  // A node that two global functions share has an id in each.
  for (NodeId id = 0; copies != nullptr && id < count; ++id) copies->push_back(made[ids.at(&program.expr(id))]);
  return module;
}

void inherit(const Expr& heir, const Expr& replaced) {
  if (heir == replaced) return;
  const Origin& old = replaced->origin;
  addSources(heir, old.sources, true);
  if (isLeaf(*heir)) return;
  Origin& origin = heir->origin;
  addNames(origin.names, old.names);
  addNames(origin.tensors, old.tensors);
  addNames(origin.resultOf, old.resultOf);
  if (!origin.layer) origin.layer = old.layer;
  if (origin.span.empty()) origin.span = old.span;
  if (origin.place.line == 0) origin.place = old.place;
}

void creditSources(const Expr& node, const Expr& source) {
  if (node == source) return;
  addSources(node, source->origin.sources, false);
  if (!node->origin.layer && !isLeaf(*node)) node->origin.layer = source->origin.layer;
}

void completeSources(const Module& before, const Module& after) {
  const std::vector<Expr> nodes = nodesInOrder(after);
  for (auto user = nodes.rbegin(); user != nodes.rend(); ++user) {
    if (!consumesOperands(**user)) continue;
    for (const Expr& operand : (*user)->operands) {
      if (!isLeaf(*operand) && operand->origin.sources.empty()) creditSources(operand, *user);
    }
  }
  creditGoneNodes(before, nodes);
}

}  // namespace relayscope
