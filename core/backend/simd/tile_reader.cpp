#include "core/backend/simd/tile_reader.h"

#include <algorithm>
#include <numeric>

#include "core/backend/simd/simd.h"

namespace relayscope::simd {
namespace {

/// A longer repeating pattern is not worth writing out.
constexpr size_t kLongestPeriod = 16 * kTileFloats;

}  // namespace

AxisOrder axisOrderOf(const Strides& strides) {
  AxisOrder order;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    const auto finer = [&](int64_t other) {
      return std::abs(strides[static_cast<size_t>(other)]) < std::abs(strides[axis]);
    };
    order.insert(std::find_if(order.begin(), order.end(), finer), static_cast<int64_t>(axis));
  }
  return order;
}

Strides stridesInOrder(const Shape& shape, const AxisOrder& order) {
  if (order.empty()) return rowMajorStrides(shape);
  const Strides ordered = rowMajorStrides(permuted(shape, order));
  Strides strides(shape.size());
  for (size_t i = 0; i < order.size(); ++i) strides[static_cast<size_t>(order[i])] = ordered[i];
  return strides;
}

TileReader::TileReader(const Tensor& operand, const Shape& shape, const AxisOrder& order)
    : source_(operand), data_(operand.data<float>()) {
  const Strides strides = broadcastStrides(operand.shape(), operand.strides(), shape.size());
  size_t total = 1;
  for (size_t i = shape.size(); i-- > 0;) {
    const size_t axis = order.empty() ? i : static_cast<size_t>(order[i]);
    const Axis next = {static_cast<size_t>(shape[axis]), static_cast<ptrdiff_t>(strides[axis])};
    total *= next.extent;
    if (!axes_.empty() && next.stride == axes_.back().stride * static_cast<int64_t>(axes_.back().extent)) {
      axes_.back().extent *= next.extent;
    } else if (next.extent > 1) {
      axes_.push_back(next);
    }
  }
  if (axes_.empty()) axes_.push_back({1, 1});

  const size_t period = axes_.back().stride == 0 ? total / axes_.back().extent : total;
  if (axes_.size() == 1 && axes_[0].stride == 1) {
    period_ = total;
  } else if (period < total && period <= kLongestPeriod) {
    // Written out for a tile beyond one period, any tile of a bias or a mask is in one piece.
    const size_t length = std::min(total, period + kTileFloats);
    Tensor repeated = Tensor::uninitialized(DType::Float32, {static_cast<int64_t>(length)});
    data_ = gather(0, length, repeated.data<float>());
    source_ = std::move(repeated);
    period_ = period;
  } else if (axes_[0].stride > 1 && operand.size() == total) {
    // A transposing copy of it all is quicker than picking floats one by one.
    source_ = Tensor::uninitialized(DType::Float32, shape).view(shape, stridesInOrder(shape, order));
    copyElements(operand.view(shape, strides), source_);
    data_ = source_.data<float>();
    period_ = total;
  }
}

const float* TileReader::gather(size_t first, size_t count, float* scratch) const {
  const Axis inner = axes_[0];
  size_t column = first % inner.extent;
  for (size_t done = 0, row = first / inner.extent; done < count; ++row, column = 0) {
    const float* from = data_ + static_cast<ptrdiff_t>(column) * inner.stride;
    for (size_t axis = 1, rest = row; axis < axes_.size(); rest /= axes_[axis++].extent) {
      from += static_cast<ptrdiff_t>(rest % axes_[axis].extent) * axes_[axis].stride;
    }
    const size_t length = std::min(count - done, inner.extent - column);
    float* to = scratch + done;
    if (inner.stride == 0) {
      forEachVector(length, to, [value = splat(*from)](size_t) { return value; });
    } else if (inner.stride == 1) {
      forEachVector(length, to, [from](size_t i) { return load(from + i); });
    } else {
      for (size_t i = 0; i < length; ++i) to[i] = from[static_cast<ptrdiff_t>(i) * inner.stride];
    }
    done += length;
  }
  return scratch;
}

}  // namespace relayscope::simd
