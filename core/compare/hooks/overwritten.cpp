// Tells the tensors that a hook saved without copying them, and that a ReLU or a sum then overwrote in place.
#include <algorithm>

#include "core/compare/hooks/hook.h"
#include "core/ir/equality.h"

namespace relayscope::compare {

std::vector<NodeId> overwritersOf(const Side& side, NodeId id) {
  constexpr size_t kMostNodes = 12;
  std::vector<NodeId> nodes = {id};
  for (size_t next = 0; next < nodes.size(); ++next) {
    for (const NodeId user : side[nodes[next]].users) {
      const Operator* op = side.expr(user).op;
      if (nodes.size() <= kMostNodes && is(op, AxisRule::Elementwise) && std::ranges::count(nodes, user) == 0)
        nodes.push_back(user);
    }
  }
  std::erase_if(nodes, [&](NodeId node) { return node == id || !side.model().layers().isResult(node); });
  return nodes;
}

void placeAtOverwriters(const Gauge& gauge, std::vector<Hook>& hooks) {
  const Side& side = gauge.side();
  constexpr double kPlainly = 0.25;
  std::map<NodeId, const Hook*> named;
  for (const Hook& hook : hooks) {
    if (hook.node != kNoId) named.emplace(hook.node, &hook);
  }
  for (Hook& hook : hooks) {
    if (hook.node == kNoId || hook.likeness.agrees || !hook.likeness.fits) continue;
    const NodeId own = hook.node;
    for (const NodeId later : overwritersOf(side, own)) {
      const Likeness likeness = gauge.likenessOf(later, hook.tensor);
      // After a fault neither agrees, but two hooks that saved one buffer have the same bits.
      const auto other = named.find(later);
      const bool isTwin = other != named.end() && haveSameBits(other->second->tensor.tensor, hook.tensor.tensor);
      const double needed = hook.likeness.distance * (isTwin ? 1 : kPlainly);
      if (likeness.fits && likeness.distance < needed) hook.place(later, likeness, false);
    }
    if (hook.node == own) continue;
    const std::string cause =
        concat("overwritten in place by ", side.labelOf(hook.node), "; save a copy in the hook, with clone()");
    hook.tensor.note = concat(hook.tensor.key, " was ", cause);
    hook.reason = "it was " + cause;
  }
}

}  // namespace relayscope::compare
