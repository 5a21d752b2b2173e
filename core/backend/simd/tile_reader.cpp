#include "core/backend/simd/tile_reader.h"

#include <algorithm>

#include "core/backend/simd/tile_conversions.h"

namespace relayscope::simd {
namespace {

/// A longer repeating pattern is not worth writing out.
constexpr size_t kLongestPeriod = 16 * kTileFloats;

void repeatFirst(float* lanes, size_t count) {
  forEachVector(count, lanes, [value = splat(*lanes)](size_t) { return value; });
}

}  // namespace

TileReader::TileReader(const Tensor& operand, const Shape& shape, size_t size, const AxisOrder& order)
    : isSingle_(operand.size() == 1) {
  readDense(operand.loaded(), size);
  if (isSingle_) {
    tiles::widen(dtype_, data_, single_.data(), 1);
    repeatFirst(single_.data(), single_.size());
    period_ = size;
    return;
  }
  if (order.empty() && operand.size() == size && operand.isRowMajor()) return;
  findAxes(shape, order);
  period_ = 0;
  const size_t period = axes_.back().stride == 0 ? size / axes_.back().extent : size;
  if (axes_.size() == 1 && axes_[0].stride == 1) {
    readDense(source_, size);
  } else if (size > kTileFloats && period < size && period <= kLongestPeriod) {
    // Written out for a tile beyond one period, any tile of a bias or a mask is in one piece.
    const size_t length = std::min(size, period + kTileFloats);
    Tensor repeated = Tensor::uninitialized(DType::Float32, {static_cast<int64_t>(length)});
    gather(0, length, repeated.data<float>());
    readDense(std::move(repeated), period);
  } else if (axes_[0].stride != 0 && axes_[0].stride != 1 && operand.size() == size) {
    // A transposing copy of it all is quicker than picking elements one by one.
    Tensor copy = allocateInOrder(dtype_, shape, order);
    copyElements(broadcastView(source_, shape), copy);
    readDense(std::move(copy), size);
  }
}

void TileReader::readDense(Tensor dense, size_t period) {
  source_ = std::move(dense);
  data_ = source_.data();
  dtype_ = source_.dtype();
  width_ = static_cast<ptrdiff_t>(bytesPerElement(dtype_));
  period_ = width_ == sizeof(float) ? period : 0;
  axes_.clear();
}

void TileReader::findAxes(const Shape& shape, const AxisOrder& order) {
  const size_t missing = shape.size() - source_.rank();
  axes_.reserve(shape.size());
  for (size_t i = shape.size(); i-- > 0;) {
    const size_t axis = order.empty() ? i : static_cast<size_t>(order[i]);
    const bool repeats = axis < missing || source_.shape()[axis - missing] == 1;
    const Axis next = {static_cast<size_t>(shape[axis]),
                       repeats ? 0 : static_cast<ptrdiff_t>(source_.strides()[axis - missing])};
    if (!axes_.empty() && next.stride == axes_.back().stride * static_cast<int64_t>(axes_.back().extent)) {
      axes_.back().extent *= next.extent;
    } else if (next.extent > 1) {
      axes_.push_back(next);
    }
  }
}

void TileReader::readRow(const uint8_t* from, size_t count, float* to) const {
  const ptrdiff_t stride = axes_[0].stride;
  if (stride == 1) return tiles::widen(dtype_, from, to, count);
  for (size_t i = 0; i < (stride == 0 ? 1 : count); ++i, from += stride * width_) {
    if (width_ == sizeof(float)) {
      to[i] = *reinterpret_cast<const float*>(from);
    } else {
      tiles::widen(dtype_, from, to + i, 1);
    }
  }
  if (stride == 0) repeatFirst(to, count);
}

void TileReader::gather(size_t first, size_t count, float* to) const {
  if (axes_.empty()) return tiles::widen(dtype_, data_ + static_cast<ptrdiff_t>(first) * width_, to, count);
  const Axis columns = axes_[0];
  const Axis rows = axes_.size() > 1 ? axes_[1] : Axis{1, 0};
  size_t column = first % columns.extent;
  size_t row = first / columns.extent % rows.extent;
  for (size_t plane = first / columns.extent / rows.extent; count > 0; ++plane, row = 0) {
    ptrdiff_t start = 0;
    for (size_t axis = 2, rest = plane; axis < axes_.size(); rest /= axes_[axis++].extent) {
      start += static_cast<ptrdiff_t>(rest % axes_[axis].extent) * axes_[axis].stride;
    }
    for (; row < rows.extent && count > 0; ++row, column = 0) {
      const size_t length = std::min(count, columns.extent - column);
      const ptrdiff_t offset =
          static_cast<ptrdiff_t>(row) * rows.stride + static_cast<ptrdiff_t>(column) * columns.stride;
      readRow(data_ + (start + offset) * width_, length, to);
      to += length;
      count -= length;
    }
  }
}

}  // namespace relayscope::simd
