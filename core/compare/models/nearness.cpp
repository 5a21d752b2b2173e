#include "core/compare/models/nearness.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/base/elements.h"

namespace relayscope::compare {
namespace {

std::vector<Layouts> layoutsFor(const Side& ours, NodeId id, const Counterpart& counterpart) {
  const auto shapeOf = [](const Side& side, NodeId node, size_t leaf) {
    const Type& type = side.typeOf(node);
    if (type.isTensor() && type.isStatic()) return std::optional(type.shape());
    const Tensor tensor = side.leaf(node, leaf);
    return tensor ? std::optional(tensor.shape()) : std::nullopt;
  };
  const std::optional<Shape> shape = shapeOf(ours, id, counterpart.ourLeaf);
  const std::optional<Shape> other = counterpart.side == nullptr
                                         ? counterpart.tensor.shape()
                                         : shapeOf(*counterpart.side, counterpart.node, counterpart.theirLeaf);
  if (!shape || !other) return {};
  std::vector<Layouts> fits = layoutsThatFit(*shape, ours.layoutOf(id, *shape), *other);
  // Where the shapes are equal, moved channels are a fault unless the other program has them there.
  const Side* theirs = counterpart.side;
  const bool isStated = theirs != nullptr && !is(theirs->expr(counterpart.node).op, AxisRule::Reshaped);
  const std::string stated = isStated ? theirs->layoutOf(counterpart.node, *other) : "";
  std::erase_if(fits,
                [&](const Layouts& fit) { return shape == other && !fit.theirs.empty() && fit.theirs != stated; });
  return fits;
}

/// What both sides have masked is left out, or any two tensors with one mask would seem equal.
double distanceBetween(const Tensor& ours, const Tensor& theirs) {
  constexpr double kMasked = -1e3;
  // Infinity is kept for tensors whose shapes do not fit.
  constexpr double kFurthest = 1e30;
  constexpr size_t kBatch = 1024;
  std::array<double, kBatch> left{};
  std::array<double, kBatch> right{};
  double errors = 0;
  double squares = 0;
  for (size_t first = 0; first < ours.size(); first += kBatch) {
    const size_t count = std::min(kBatch, ours.size() - first);
    readElements<double>(ours, first, {left.data(), count});
    readElements<double>(theirs, first, {right.data(), count});
    for (size_t i = 0; i < count; ++i) {
      const bool isMasked = left[i] < kMasked && right[i] < kMasked;
      const bool isFinite = std::isfinite(left[i]);
      if (isMasked || (!isFinite && !std::isfinite(right[i]))) continue;
      if (!isFinite || !std::isfinite(right[i])) return kFurthest;
      errors += (left[i] - right[i]) * (left[i] - right[i]);
      squares += left[i] * left[i];
    }
  }
  return errors == 0 ? 0 : std::fmin(std::sqrt(errors / squares), kFurthest);
}

}  // namespace

std::pair<Layouts, double> Nearness::nearest(NodeId id, Counterpart counterpart) const {
  std::pair<Layouts, double> nearest = {{}, std::numeric_limits<double>::infinity()};
  for (const Layouts& layouts : layoutsFor(ours_, id, counterpart)) {
    counterpart.layouts = layouts;
    const Alignment pair = comparator_.align(id, ours_.leaf(id, counterpart.ourLeaf), counterpart);
    if (pair.mismatch != Mismatch::None) continue;
    // The plain order comes first, and a faulty tensor must not leave it for one that is hardly nearer.
    const double distance = distanceBetween(pair.ours, pair.theirs);
    if (2 * distance < nearest.second) nearest = {layouts, distance};
  }
  return nearest;
}

void Nearness::chooseLayout(NodeId id, Counterpart& counterpart) const {
  const std::vector<Layouts> fits = layoutsFor(ours_, id, counterpart);
  if (!fits.empty()) counterpart.layouts = fits.size() == 1 ? fits[0] : nearest(id, counterpart).first;
}

}  // namespace relayscope::compare
