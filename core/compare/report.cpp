#include "core/compare/report.h"

#include <array>
#include <map>
#include <set>
#include <utility>

namespace relayscope::compare {
namespace {

/// A layer's name selects its result, so one whose result a pass has taken away goes by its tensor.
std::string rowNameOf(const Side& side, NodeId id) {
  const Layer* layer = side.layerOf(id);
  return layer != nullptr && layer->result != kNoId ? layer->name : side.labelOf(id);
}

bool replaces(const Row& later, const Row& earlier) {
  const auto badness = [](const Row& row) {
    return std::pair(row.verdict, row.total ? row.total->difference.distance : 0);
  };
  return earlier.isOk() && badness(later) > badness(earlier);
}

}  // namespace

std::string_view toString(Verdict verdict) {
  constexpr std::array<std::string_view, 7> kNames = {"same",    "rounding", "inherited", "random",
                                                      "differs", "shape",    "dtype"};
  return kNames[static_cast<size_t>(verdict)];
}

void keepOneRowPerLayer(const Side& side, std::vector<Row>& rows) {
  std::map<const Layer*, NodeId> kept;
  std::map<NodeId, const Row*> byNode;
  for (const Row& row : rows) {
    byNode[row.node] = &row;
    NodeId& chosen = kept.emplace(side.layerOf(row.node), row.node).first->second;
    if (replaces(row, *byNode[chosen])) chosen = row.node;
  }
  std::erase_if(rows, [&](const Row& row) {
    const Layer* layer = side.layerOf(row.node);
    return layer != nullptr && kept[layer] != row.node;
  });
}

RowNames namesOf(const Side& side, const Row& row) {
  RowNames names{.name = rowNameOf(side, row.node), .op = "parameter", .tensor = side.labelOf(row.node) + row.field};
  if (!side.isParameter(row.node)) {
    const Layer* layer = side.layerOf(row.node);
    names.op = layer != nullptr ? layer->op : operationName(side.expr(row.node));
  }
  std::set<const Layer*> seen = {side.layerOf(row.node), nullptr};
  for (const NodeId id : row.covers) {
    // The call of a fused function only passes on an earlier layer's result.
    if (side.isInner(id) && side.expr(id).kind != ExprKind::Call) continue;
    if (id == row.node || (side.isByLayer() && !seen.insert(side.layerOf(id)).second)) continue;
    names.covers.push_back(side.isByLayer() ? side.layerOf(id)->name : side.nameOf(id));
  }
  if (!row.covers.empty()) names.covers.push_back(names.name);
  return names;
}

Totals totalsOf(const Side& side) {
  Totals totals;
  std::set<const Layer*> layers;
  for (const NodeId id : side.model().names().listed()) {
    const Type& type = side.typeOf(id);
    if (side.expr(id).kind == ExprKind::Function || (type.isTuple() && type.parts().empty())) continue;
    ++totals.nodes;
    if (side.layerOf(id) != nullptr) layers.insert(side.layerOf(id));
  }
  if (side.isByLayer()) totals.layers = layers.size();
  return totals;
}

}  // namespace relayscope::compare
