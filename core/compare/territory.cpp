#include "core/compare/territory.h"

#include <algorithm>
#include <map>
#include <set>

namespace relayscope::compare {
namespace {

/// TVM fuses no more than this.
constexpr size_t kLargestRegion = 256;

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

Territory::Territory(const Side& side, const std::vector<NodeId>& roots)
    : side_(side),
      live_(side.size()),
      placed_(side.size()),
      spent_(side.size()),
      originals_(side.size()),
      twins_(side.size()),
      work_(side.size()) {
  for (NodeId id = 0; id < side.size(); ++id) originals_[id] = id;
  for (const NodeId root : roots) live_[root] = placed_[root] = true;
  std::map<std::string, NodeId> seen;
  for (const NodeId id : side.order()) {
    const std::string signature = signatureOf(side, id, originals_);
    if (!signature.empty()) originals_[id] = seen.emplace(signature, id).first->second;
    twins_[originals_[id]].push_back(id);
    for (const NodeId input : side[id].inputs) live_[id] = live_[id] || live_[input];
    if (live_[id]) work_[id] = Work::of(side.expr(id));
  }
}

void Territory::place(const Region& region) {
  placed_[originals_[region.end]] = true;
  // A node that others read too may yet turn out to be a kernel's result.
  for (const NodeId id : region.nodes) spent_[id] = side_[id].users.size() == 1 && twins_[id].size() == 1;
}

Region Territory::regionOf(NodeId end, const std::vector<NodeId>& starts) const {
  Region region{end, {end}};
  std::set<NodeId> seen = {end};
  for (size_t next = 0; next < std::min(region.nodes.size(), kLargestRegion); ++next) {
    region.work.add(work_[region.nodes[next]]);
    for (const NodeId input : side_[region.nodes[next]].inputs) {
      const NodeId id = originals_[input];
      if (!live_[id] || !seen.insert(id).second) continue;
      if (!placed_[id]) region.nodes.push_back(id);
      if (placed_[id] && std::ranges::find(starts, id) == starts.end()) ++region.strangers;
    }
  }
  return region;
}

std::vector<Region> Territory::regionsAfter(const std::vector<NodeId>& starts, const Work& work) const {
  // A kernel may stand for more nodes than it names, when they were folded into its weights.
  constexpr size_t kFolded = 6;
  constexpr size_t kUnnamed = 64;
  const size_t mostWork = work.size() + (work.isCut || work.isComposite ? kUnnamed : kFolded);
  const size_t mostLayers = std::max<size_t>(work.layers.size(), work.isCut ? 1 : 0);

  std::vector<Region> regions;
  regions.reserve(starts.size());
  for (const NodeId start : starts) regions.push_back({start});
  std::set<NodeId> seen(starts.begin(), starts.end());
  for (size_t next = 0; next < regions.size(); ++next) {
    const NodeId from = regions[next].end;
    if (next >= starts.size() && placed_[from] && !work_[from].isTrivial()) continue;
    for (const NodeId twin : twins_[from]) {
      for (const NodeId user : side_[twin].users) {
        if (regions.size() >= kLargestRegion) break;
        if (!seen.insert(originals_[user]).second) continue;
        Region region = regionOf(originals_[user], starts);
        if (region.work.size() <= mostWork && region.work.layers.size() <= mostLayers)
          regions.push_back(std::move(region));
      }
    }
  }
  std::erase_if(regions,
                [&](const Region& region) { return side_.typeOf(region.end).isTuple() || !side_.has(region.end); });
  return regions;
}

Work Territory::withFollowingArithmetic(const Region& region) const {
  constexpr int kFurthest = 16;
  Work work = region.work;
  NodeId id = region.end;
  for (int step = 0; step < kFurthest && side_[id].users.size() == 1; ++step) {
    id = side_[id].users[0];
    const Work& next = work_[id];
    // A positive scale passes through a ReLU.
    if (!next.layers.empty() || !(next.functions.empty() || side_.expr(id).symbol.ends_with("relu"))) break;
    work.add(next);
  }
  return work;
}

std::vector<Region> Territory::strays(const Shape& shape, NodeId after) const {
  constexpr size_t kMostStrays = 8;
  constexpr size_t kFurthest = 4096;
  std::vector<Region> regions;
  const size_t first = after == kNoId || side_[after].position == kNoId ? 0 : side_[after].position;
  const size_t last = std::min(side_.order().size(), first + kFurthest);
  for (size_t position = first; position < last && regions.size() < kMostStrays; ++position) {
    const NodeId id = side_.order()[position];
    const Type& type = side_.typeOf(id);
    if (!live_[id] || placed_[id] || originals_[id] != id || !side_.has(id)) continue;
    if (type.isTensor() && type.shape() == shape) regions.push_back(regionOf(id));
  }
  return regions;
}

}  // namespace relayscope::compare
