#include "core/compare/matching/frontier.h"

#include <algorithm>
#include <limits>
#include <map>
#include <span>

namespace relayscope::compare {
namespace {

/// TVM fuses no more than this.
constexpr size_t kLargestSubgraph = 256;
/// A mask or a shared weight is read all along the model, but only its next few readers can be the next kernel.
constexpr size_t kManyReaders = 32;

/// Equal for nodes that must have equal values, or empty.
std::string signatureOf(const Side& side, NodeId id, const std::vector<NodeId>& originals) {
  const ExprNode& node = side.expr(id);
  if (node.value && node.value.size() == 1) {
    const Bytes bytes = node.value.bytes();
    return concat(Type::of(node.value), std::string(bytes.begin(), bytes.end()));
  }
  if (!side[id].computable || !side.has(id)) return "";
  std::string signature = concat(operationName(node), node.index);
  for (const NodeId input : side[id].inputs) signature += concat(" ", originals[input]);
  for (const auto& [name, attribute] : node.attributes) signature += concat(" ", name, "=", attribute);
  return signature;
}

}  // namespace

Frontier::Frontier(const Side& side, const std::vector<NodeId>& roots)
    : side_(side),
      live_(side.size()),
      placed_(side.size()),
      covered_(side.size()),
      originals_(side.size()),
      duplicates_(side.size()),
      readers_(side.size()),
      work_(side.size()) {
  for (NodeId id = 0; id < side.size(); ++id) originals_[id] = id;
  for (const NodeId root : roots) live_[root] = placed_[root] = true;
  std::map<std::string, NodeId> seen;
  for (const NodeId id : side.order()) {
    for (const NodeId input : side[id].inputs) live_[id] = live_[id] || live_[input];
    if (side.expr(id).kind == ExprKind::Apply && side[id].computable) {
      addCall(id);
      continue;
    }
    const std::string signature = signatureOf(side, id, originals_);
    if (!signature.empty()) originals_[id] = seen.emplace(signature, id).first->second;
    duplicates_[originals_[id]].push_back(id);
    if (live_[id]) work_[id] = Work::of(side.expr(id));
    if (originals_[id] != id) continue;
    for (const NodeId input : side[id].inputs) readers_[originals_[input]].insert(side[id].position);
  }
}

void Frontier::addCall(NodeId call) {
  const NodeId last = side_[call].inputs[0];
  originals_[call] = originals_[last];
  std::vector<NodeId>& duplicates = duplicates_[originals_[call]];
  const bool isOutput = std::ranges::count(side_.plan().selection.outputs, call) > 0;
  if (!isOutput && side_.isReadable(last) && !side_.isInner(last)) return;
  if (side_[last].users.size() == 1) std::erase(duplicates, last);
  duplicates.push_back(call);
}

void Frontier::place(const Subgraph& subgraph) {
  placed_[originals_[subgraph.end]] = true;
  for (const NodeId id : subgraph.nodes) {
    // A node that others read too may yet turn out to be a kernel's result.
    covered_[id] = readers_[id].size() == 1 && duplicates_[id].size() == 1;
    for (const NodeId input : side_[id].inputs) {
      std::set<uint32_t>& readers = readers_[originals_[input]];
      if (readers.size() > kManyReaders) readers.erase(side_[id].position);
    }
  }
}

Subgraph Frontier::subgraphOf(NodeId end, const std::vector<NodeId>& starts) const {
  constexpr size_t kAny = std::numeric_limits<size_t>::max();
  return subgraphWithin(end, starts, kAny, kAny).value_or(Subgraph{end});
}

std::optional<Subgraph> Frontier::subgraphWithin(NodeId end, const std::vector<NodeId>& starts, size_t mostWork,
                                                 size_t mostProducts) const {
  Subgraph subgraph{end, {end}};
  std::set<NodeId> seen = {end};
  size_t next = 0;
  for (size_t size = 0, products = 0; next < std::min(subgraph.nodes.size(), kLargestSubgraph); ++next) {
    const Work& work = work_[subgraph.nodes[next]];
    size += work.size();
    products += work.products.size();
    if (size > mostWork || products > mostProducts) return std::nullopt;
    for (const NodeId input : side_[subgraph.nodes[next]].inputs) {
      const NodeId id = originals_[input];
      if (!live_[id] || !seen.insert(id).second) continue;
      if (!placed_[id]) subgraph.nodes.push_back(id);
      if (placed_[id] && std::ranges::find(starts, id) == starts.end()) ++subgraph.otherInputs;
    }
  }
  for (const NodeId id : std::span(subgraph.nodes).first(next)) subgraph.work.add(work_[id]);
  return subgraph;
}

std::vector<Subgraph> Frontier::subgraphsAfter(const std::vector<NodeId>& starts, const Work& work) const {
  // A kernel may stand for more nodes than it names, when they were folded into its weights.
  constexpr size_t kFolded = 6;
  constexpr size_t kUnnamed = 64;
  const size_t mostWork = work.size() + (work.isTruncated || work.isComposite ? kUnnamed : kFolded);
  const size_t mostProducts = std::max<size_t>(work.products.size(), work.isTruncated ? 1 : 0);

  std::vector<Subgraph> subgraphs;
  subgraphs.reserve(starts.size());
  for (const NodeId start : starts) subgraphs.push_back({start});
  std::set<NodeId> seen(starts.begin(), starts.end());
  for (size_t next = 0; next < subgraphs.size(); ++next) {
    const NodeId from = subgraphs[next].end;
    if (next >= starts.size() && placed_[from] && !work_[from].isTrivial()) continue;
    size_t tries = next == 0 && starts.size() == 1 ? kLargestSubgraph : kManyReaders;
    for (const uint32_t position : readers_[from]) {
      if (tries-- == 0 || subgraphs.size() >= kLargestSubgraph) break;
      const NodeId reader = side_.order()[position];
      if (!seen.insert(reader).second) continue;
      if (auto subgraph = subgraphWithin(reader, starts, mostWork, mostProducts))
        subgraphs.push_back(std::move(*subgraph));
    }
  }
  std::erase_if(subgraphs, [&](const Subgraph& subgraph) {
    return side_.typeOf(subgraph.end).isTuple() || !side_.has(holderOf(subgraph.end));
  });
  return subgraphs;
}

Work Frontier::withFollowingArithmetic(const Subgraph& subgraph) const {
  constexpr int kFurthest = 16;
  Work work = subgraph.work;
  NodeId id = subgraph.end;
  for (int step = 0; step < kFurthest && readers_[id].size() == 1; ++step) {
    id = side_.order()[*readers_[id].begin()];
    const Work& next = work_[id];
    // A positive scale passes through a ReLU.
    const bool isRelu = side_.expr(id).symbol == "nn.relu" || is(side_.expr(id).op, Computation::Leak);
    if (!next.products.empty() || !(next.functions.empty() || isRelu)) break;
    work.add(next);
  }
  return work;
}

bool Frontier::isRescaledForJoin(NodeId id) const {
  const auto rescales = [&](uint32_t position) {
    const NodeId reader = side_.order()[position];
    return is(side_.expr(reader).op, Computation::Join) && work_[reader].isComposite;
  };
  return std::ranges::any_of(readers_[id], [&](uint32_t position) {
    return rescales(position) || std::ranges::any_of(readers_[side_.order()[position]], rescales);
  });
}

std::vector<Subgraph> Frontier::unplacedOfShape(const Shape& shape, NodeId after) const {
  constexpr size_t kMostFound = 8;
  constexpr size_t kFurthest = 4096;
  std::vector<Subgraph> subgraphs;
  const size_t first = after == kNoId || side_[after].position == kNoId ? 0 : side_[after].position;
  const size_t last = std::min(side_.order().size(), first + kFurthest);
  for (size_t position = first; position < last && subgraphs.size() < kMostFound; ++position) {
    const NodeId id = side_.order()[position];
    const Type& type = side_.typeOf(id);
    if (!live_[id] || placed_[id] || originals_[id] != id || !side_.has(holderOf(id))) continue;
    if (type.isTensor() && type.shape() == shape) subgraphs.push_back(subgraphOf(id));
  }
  return subgraphs;
}

}  // namespace relayscope::compare
