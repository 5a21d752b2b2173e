#include "core/compare/files/likeness.h"

#include <algorithm>
#include <cmath>

#include "core/base/elements.h"

namespace relayscope::compare {
namespace {

/// Whether the shape fits. Either way, the counterpart is set up to be read in ours.
bool adapt(const Side& side, NodeId id, const Shape& ours, Counterpart& theirs) {
  const Shape& shape = theirs.tensor.shape();
  theirs.reshaped = true;
  if (shape.size() == 1 || differInUnitAxes(ours, shape)) return true;
  const std::vector<Layouts> fits = layoutsThatFit(ours, side.layoutOf(id, ours), shape);
  if (!fits.empty()) theirs.layouts = fits[0];
  return !fits.empty();
}

/// Nearly the same for tensors that are, and unlike a norm it tells a tensor from its transpose.
double checksumOf(const Tensor& tensor) {
  constexpr size_t kSamples = 256;
  const Tensor flat = tensor.rowMajor();
  const size_t count = std::min(kSamples, flat.size());
  double sum = 0;
  for (size_t i = 0; i < count; ++i) {
    const auto value = elementAt<double>(flat, static_cast<size_t>(uint64_t{i} * flat.size() / count));
    if (std::isfinite(value)) sum += std::asinh(value) * std::cos(static_cast<double>(i * i));
  }
  return sum;
}

}  // namespace

bool hasTensor(const Side& side, NodeId id) {
  return (side.isListed(id) ? side.isReadable(id) : side.has(id)) &&
         (side.typeOf(id).isTensor() || side.value(id).isTensor());
}

Shape shapeOf(const Side& side, NodeId id, size_t leaf) {
  const Type& type = side.typeOf(id);
  return type.isTensor() && type.isStatic() ? type.shape() : side.leaf(id, leaf).shape();
}

Likeness Gauge::likenessOf(NodeId id, const Counterpart& theirs) const {
  constexpr size_t kLongWay = 64;
  if (!hasTensor(side_, id)) return {};
  const Shape shape = shapeOf(side_, id);
  if (theirs.form != Counterpart::Form::Bytes && std::cmp_not_equal(elementCount(shape), theirs.tensor.size()))
    return {};
  Counterpart adapted = theirs;
  const bool fits = adapt(side_, id, shape, adapted);
  const Assessment assessment = comparator_.assess(id, side_.leaf(id, 0), adapted, kLongWay);
  if (assessment.alignment.mismatch != Mismatch::None) return {};
  if (assessment.agrees()) return {true, true, 0};
  const double distance = assessment.difference.distance;
  return {fits, false, fits && distance < Likeness::kUnlike ? distance : Likeness::kUnlike};
}

Tensor arrangedAs(const Side& side, NodeId id, const Counterpart& theirs) {
  if (!hasTensor(side, id)) return {};
  const Tensor ours = side.leaf(id, 0);
  Counterpart adapted = theirs;
  std::string problem;
  return adapt(side, id, ours.shape(), adapted) ? arrange(adapted, Type::of(ours), problem) : Tensor();
}

std::vector<NodeId> Lookalikes::of(const Counterpart& theirs) {
  constexpr ptrdiff_t kEachWay = 4;
  if (std::ssize(nodes_) <= 2 * kEachWay) return nodes_;
  for (size_t index = sorted_.empty() ? 0 : nodes_.size(); index < nodes_.size(); ++index) {
    const Tensor ours = hasTensor(side_, nodes_[index]) ? side_.leaf(nodes_[index], 0) : Tensor();
    sorted_.push_back({ours ? ours.size() : SIZE_MAX, ours ? checksumOf(ours) : 0, index});
    if (index + 1 == nodes_.size()) std::sort(sorted_.begin(), sorted_.end());
  }
  // A file without a header is most likely of float32.
  const bool isRaw = theirs.form == Counterpart::Form::Bytes;
  const auto floats = static_cast<int64_t>(theirs.tensor.size() / sizeof(float));
  const Tensor tensor =
      isRaw ? Tensor::fromBytes(DType::Float32, {floats}, theirs.tensor.bytes().first(floats * sizeof(float)))
            : theirs.tensor;
  const auto near = std::lower_bound(sorted_.begin(), sorted_.end(), Entry{tensor.size(), checksumOf(tensor), 0});
  std::vector<size_t> indices;
  const auto end = near + std::min(kEachWay, sorted_.end() - near);
  for (auto entry = near - std::min(kEachWay, near - sorted_.begin()); entry != end; ++entry) {
    if (entry->size == tensor.size()) indices.push_back(entry->index);
  }
  std::sort(indices.begin(), indices.end());
  std::vector<NodeId> found;
  for (const size_t index : indices) found.push_back(nodes_[index]);
  return found;
}

}  // namespace relayscope::compare
