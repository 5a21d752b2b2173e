#include "core/ops/loops/indexing.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/base/elements.h"
#include "core/base/error.h"
#include "core/ops/loops/views.h"

namespace relayscope {
namespace {

int64_t resolveIndex(int64_t index, int64_t extent, IndexMode mode) {
  if (extent == 0 || mode == IndexMode::Strict) return index;
  if (mode == IndexMode::Clip) return std::clamp<int64_t>(index, 0, extent - 1);
  if (mode == IndexMode::Wrap) index %= extent;
  return index < 0 ? index + extent : index;
}

template <class T>
void copyBlocks(const T* source, T* target, std::span<const int64_t> blocks, size_t length) {
  if (length == 1) {
    for (size_t i = 0; i < blocks.size(); ++i) target[i] = source[blocks[i]];
    return;
  }
  for (size_t i = 0; i < blocks.size(); ++i) {
    std::memcpy(target + i * length, source + blocks[i] * length, length * sizeof(T));
  }
}

}  // namespace

Shape indexAt(const Shape& shape, size_t position) {
  Shape index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; position /= static_cast<size_t>(shape[axis])) {
    index[axis] = static_cast<int64_t>(position % static_cast<size_t>(shape[axis]));
  }
  return index;
}

double valueAt(const Tensor& tensor, const Shape& index) {
  const int64_t offset = std::inner_product(index.begin(), index.end(), tensor.strides().begin(), int64_t{0});
  return elementAt<double>(tensor.view({}, {}, offset).loaded(), 0);
}

std::string positionOf(const Shape& shape, size_t flat) {
  std::vector<std::string> coordinates;
  for (const int64_t coordinate : indexAt(shape, flat)) coordinates.push_back(std::to_string(coordinate));
  return concat('[', join(coordinates, ", "), ']');
}

std::vector<int64_t> resolveIndices(const Tensor& indices, int64_t extent, IndexMode mode) {
  std::vector<int64_t> positions = elementsOf<int64_t>(indices);
  const bool mayBeHuge = indices.dtype() == DType::UInt64;
  for (size_t i = 0; i < positions.size(); ++i) {
    const int64_t index = mayBeHuge && positions[i] < 0 ? INT64_MAX : positions[i];
    positions[i] = resolveIndex(index, extent, mode);
    if (positions[i] >= 0 && positions[i] < extent) continue;
    const std::string place = indices.rank() == 0 ? "" : concat(" at ", positionOf(indices.shape(), i));
    fail(ErrorCode::Evaluation, "the index ", index, place, " is out of range for an axis of extent ", extent);
  }
  return positions;
}

Tensor gatherBlocks(Tensor result, const Tensor& source, std::span<const int64_t> blocks) {
  if (result.size() == 0) return result;
  withSameWidth(source.dtype(), [&]<class T>(T) {
    copyBlocks(source.data<T>(), result.data<T>(), blocks, result.size() / blocks.size());
  });
  return result;
}

Tensor takeAlongAxis(Tensor result, const Tensor& source, size_t axis, std::span<const int64_t> positions,
                     size_t batchAxes) {
  if (result.size() == 0) return result;
  const auto rows = static_cast<size_t>(elementCount(source.shape(), 0, axis));
  const auto batches = static_cast<size_t>(elementCount(source.shape(), 0, batchAxes));
  const auto length = static_cast<size_t>(elementCount(source.shape(), axis + 1));
  const size_t taken = positions.size() / batches;
  withSameWidth(source.dtype(), [&]<class T>(T) {
    for (size_t row = 0; row < rows; ++row) {
      copyBlocks(source.data<T>() + row * (source.size() / rows), result.data<T>() + row * taken * length,
                 positions.subspan(row / (rows / batches) * taken, taken), length);
    }
  });
  return result;
}

std::vector<int64_t> offsetsAlongAxis(const Shape& shape, size_t axis, const Tensor& indices, IndexMode mode) {
  std::vector<int64_t> offsets = resolveIndices(indices, shape[axis], mode);
  const Strides strides = rowMajorStrides(shape);
  std::vector<int64_t> place(shape.size());
  for (int64_t& offset : offsets) {
    offset *= strides[axis];
    for (size_t i = 0; i < place.size(); ++i) offset += i == axis ? 0 : place[i] * strides[i];
    nextIndex(place, indices.shape());
  }
  return offsets;
}

std::vector<int64_t> offsetsOfCoordinates(const Shape& shape, size_t firstAxis, const std::vector<Tensor>& coordinates,
                                          const Shape& places, IndexMode mode) {
  std::vector<int64_t> offsets(Tensor::uninitialized(DType::Int64, places).size());
  const auto perBatch = static_cast<size_t>(elementCount(places, firstAxis));
  for (size_t i = 0; i < offsets.size(); ++i) offsets[i] = static_cast<int64_t>(i / perBatch);
  for (size_t which = 0; which < coordinates.size(); ++which) {
    const int64_t extent = shape[firstAxis + which];
    const std::vector<int64_t> positions = resolveIndices(broadcastView(coordinates[which], places), extent, mode);
    for (size_t i = 0; i < offsets.size(); ++i) offsets[i] = offsets[i] * extent + positions[i];
  }
  return offsets;
}

std::vector<Tensor> unstack(const Tensor& tensor) {
  const Shape shape(tensor.shape().begin() + 1, tensor.shape().end());
  std::vector<Tensor> slices;
  for (int64_t i = 0; i < tensor.shape()[0]; ++i) slices.push_back(sliceAxis(tensor, 0, {i, 1}).reshaped(shape));
  return slices;
}

}  // namespace relayscope
