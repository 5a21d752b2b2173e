#include "core/passes/restructure/partition.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/passes/ancestry.h"

namespace relayscope {
namespace {

struct Dominator {
  NodeId node = kNoId;
  /// The hardest of the edges on the way to it.
  Access access = Access::Opaque;
};

/// Without cycles, a node's post-dominator is the nearest common ancestor of its users in the tree of those so far.
std::vector<Dominator> findPostDominators(const Dataflow& graph) {
  std::vector<Dominator> dominators(graph.nodes.size());
  Ancestry tree;
  std::vector<Ancestry::Member> memberOf(graph.nodes.size());
  std::vector<NodeId> nodeOf = {kNoId};
  for (auto id = graph.order.rbegin(); id != graph.order.rend(); ++id) {
    const Dataflow::Node& node = graph.nodes[*id];
    Ancestry::Member parent = Ancestry::kTop;
    uint8_t hardest = 0;
    if (!node.escapes && !node.users.empty()) {
      parent = memberOf[node.users[0].user];
      for (const Dataflow::Edge& edge : node.users) {
        parent = tree.meet(parent, memberOf[edge.user], hardest);
        hardest = std::max(hardest, static_cast<uint8_t>(edge.access));
      }
    }
    memberOf[*id] = tree.add(parent, hardest);
    nodeOf.push_back(*id);
    dominators[*id] = {nodeOf[parent], static_cast<Access>(hardest)};
  }
  return dominators;
}

/// Convolutions and products take what follows them before injective nodes can, and tuples' fields come last.
enum class Round : uint8_t { Anchors, Injective, Fields };

class Partitioner {
 public:
  Partitioner(const Dataflow& graph, size_t largest)
      : graph_(graph),
        largest_(largest),
        dominators_(findPostDominators(graph)),
        parents_(graph.nodes.size()),
        sizes_(graph.nodes.size(), 1),
        visits_(graph.nodes.size()) {
    std::iota(parents_.begin(), parents_.end(), NodeId{0});
    for (const Dataflow::Node& node : graph.nodes) accesses_.push_back(node.access);
  }

  std::vector<NodeId> run() {
    for (const Round round : {Round::Anchors, Round::Injective, Round::Fields}) {
      for (const NodeId id : graph_.order) consider(id, round);
    }
    for (const NodeId id : graph_.order) rootOf(id);
    return std::move(parents_);
  }

 private:
  NodeId rootOf(NodeId id) {
    NodeId root = id;
    while (parents_[root] != root) root = parents_[root];
    while (id != root) id = std::exchange(parents_[id], root);
    return root;
  }

  void consider(NodeId id, Round round) {
    const auto [sink, path] = dominators_[id];
    if (sink == kNoId || rootOf(id) == rootOf(sink)) return;
    const Access own = accesses_[id];
    // A tuple takes in its fields only once it has itself joined what reads it.
    if ((accesses_[sink] == Access::Tuple) != (round == Round::Fields)) return;
    if (round == Round::Fields) {
      if (own <= Access::Injective) join(id, Access::Injective, Access::Injective);
    } else if (own == Access::OutputFusable) {
      if (round == Round::Anchors && path == Access::Elementwise) join(id, Access::Broadcast, Access::Broadcast);
    } else if (own <= Access::Broadcast) {
      if (path <= Access::Reduction) join(id, Access::Injective, Access::OutputFusable);
    } else if (own == Access::Injective || own == Access::Tuple) {
      if (round == Round::Injective) join(id, Access::Injective, Access::Injective);
    }
  }

  /// Joins the post-dominator's group, unless that or a group on the way is harder than allowed, or it grows too large.
  void join(NodeId source, Access onTheWay, Access atTheEnd) {
    const NodeId sink = dominators_[source].node;
    const NodeId target = rootOf(sink);
    if (accesses_[target] > atTheEnd) return;
    std::vector<NodeId> between = {source};
    // As in TVM, a node counts with all that has joined it, even if some of that is counted again.
    size_t size = sizes_[target] + sizes_[source];
    visits_[sink] = ++walks_;
    for (size_t next = 0; next < between.size(); ++next) {
      for (const Dataflow::Edge& edge : graph_.nodes[between[next]].users) {
        if (size > largest_) return;
        if (std::exchange(visits_[edge.user], walks_) == walks_) continue;
        if (accesses_[rootOf(edge.user)] > onTheWay) return;
        between.push_back(edge.user);
        size += sizes_[edge.user];
      }
    }
    for (const NodeId id : between) {
      const NodeId root = rootOf(id);
      if (root == target) continue;
      parents_[root] = target;
      sizes_[target] += sizes_[root];
      if (accesses_[root] == Access::OutputFusable) accesses_[target] = Access::OutputFusable;
    }
  }

  const Dataflow& graph_;
  size_t largest_;
  std::vector<Dominator> dominators_;
  /// Disjoint sets. A root's size and access are those of its group.
  std::vector<NodeId> parents_;
  std::vector<size_t> sizes_;
  std::vector<Access> accesses_;
  std::vector<uint32_t> visits_;
  uint32_t walks_ = 0;
};

}  // namespace

std::vector<NodeId> partition(const Dataflow& graph, size_t largest) { return Partitioner(graph, largest).run(); }

}  // namespace relayscope
