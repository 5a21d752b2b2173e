#include "core/compare/counterpart.h"

#include <algorithm>

#include "core/ops/network/layout.h"

namespace relayscope::compare {
namespace {

Shape withoutUnitAxes(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

/// The layout with its channels after the batch, or last.
std::string withChannels(std::string layout, bool last) {
  std::erase(layout, 'C');
  return layout.insert(last ? layout.size() : 1, "C");
}

}  // namespace

Counterpart Counterpart::of(const Side& side, NodeId node, size_t leaf, const std::string& path) {
  return {.key = side.labelOf(node) + path, .side = &side, .node = node, .theirLeaf = leaf, .ourLeaf = leaf};
}

bool differInUnitAxes(const Shape& left, const Shape& right) { return withoutUnitAxes(left) == withoutUnitAxes(right); }

std::vector<Layouts> layoutsThatFit(const Shape& ours, const std::string& layout, const Shape& theirs) {
  std::vector<Layouts> fits;
  if (ours == theirs) fits.emplace_back();
  if (layout.size() < 2 || layout.find('C') == std::string::npos || elementCount(ours) != elementCount(theirs))
    return fits;
  std::vector<std::string> stored = {withChannels(layout, false), withChannels(layout, true)};
  if (theirs.size() > ours.size() && theirs.back() > 0) stored = {concat(stored[0], theirs.back(), "c")};
  for (const std::string& other : stored) {
    if (other != layout && Layout(other, layout).storedShape(ours) == theirs) fits.push_back({other, layout});
  }
  return fits;
}

Tensor arrange(const Counterpart& counterpart, const Type& ours, std::string& problem) {
  Tensor theirs = counterpart.stored();
  if (!theirs) {
    problem = concat(counterpart.key, " has no such tensor");
    return {};
  }
  const auto& [theirLayout, ourLayout] = counterpart.layouts;
  const std::optional<Layout> layout =
      theirLayout.empty() ? std::nullopt : std::optional(Layout(theirLayout, ourLayout));
  const Shape expected = layout ? layout->storedShape(ours.shape()) : ours.shape();
  const std::string inLayout = layout ? " in " + theirLayout : "";
  if (counterpart.form == Counterpart::Form::Bytes) {
    const int64_t bytes = elementCount(expected) * static_cast<int64_t>(bytesPerElement(ours.dtype()));
    if (std::cmp_not_equal(bytes, theirs.size())) {
      problem = concat(counterpart.key, " has ", theirs.size(), " bytes, but ", ours, inLayout, " takes ", bytes);
      return {};
    }
    theirs = Tensor::fromBytes(ours.dtype(), expected, theirs.bytes());
  }
  const bool holdsHalves =
      isFloat(ours.dtype()) && bytesPerElement(ours.dtype()) == 2 && theirs.dtype() == DType::UInt16;
  if (counterpart.form == Counterpart::Form::Numbers && holdsHalves) theirs = theirs.reinterpreted(ours.dtype());

  const bool fills = counterpart.reshaped && elementCount(theirs.shape()) == elementCount(expected);
  if (theirs.shape() != expected && !fills) {
    problem = concat(counterpart.key, " has the shape ", theirs.shape(), ", not ", expected, inLayout);
    return {};
  }
  theirs = theirs.reshaped(expected);
  if (!layout) return theirs.rowMajor();
  // The last block of channels may have been filled up.
  theirs = layout->toCanonical(theirs);
  return theirs.view(ours.shape(), theirs.strides()).rowMajor();
}

}  // namespace relayscope::compare
