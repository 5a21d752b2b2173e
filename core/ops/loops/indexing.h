// Reading and checking indices, and the loops that gather by them. Tensors are row-major.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/base/tensor.h"

namespace relayscope {

/// The index of the element at a row-major position, and the element at an index, whatever the tensor's strides.
Shape indexAt(const Shape& shape, size_t position);
double valueAt(const Tensor& tensor, const Shape& index);

/// "[1, 0, 2]": where the element with the row-major index `flat` lies.
std::string positionOf(const Shape& shape, size_t flat);

/// What an index outside its axis means.
enum class IndexMode : uint8_t {
  Strict,   ///< An error.
  FromEnd,  ///< A negative one counts from the end; what is still outside is an error.
  Clip,
  Wrap,
};

/// The elements of `indices` as positions on an axis of `extent`. An error gives the element's own position.
std::vector<int64_t> resolveIndices(const Tensor& indices, int64_t extent, IndexMode mode);

/// Fills `result` with equal blocks of `source`, one for each of `blocks`, which counts in blocks. Gives it back.
Tensor gatherBlocks(Tensor result, const Tensor& source, std::span<const int64_t> blocks);

/// Fills `result` with the slices of `source` at `positions` along `axis`, and gives it back. The positions are in
/// equal groups, one for each element of the first `batchAxes` axes.
Tensor takeAlongAxis(Tensor result, const Tensor& source, size_t axis, std::span<const int64_t> positions,
                     size_t batchAxes = 0);

/// For each element of `indices`, the row-major index in a tensor of `shape` of the element at the same place but for
/// `axis`, where it is the one that is named. No other extent of `indices` is above that of `shape`.
std::vector<int64_t> offsetsAlongAxis(const Shape& shape, size_t axis, const Tensor& indices, IndexMode mode);

/// Row-major indices into the axes of `shape` from `firstAxis` on, one axis for each of the `coordinates`, which are
/// broadcast to `places`. Axes before `firstAxis` are batches: they are the leading axes of `places` too.
std::vector<int64_t> offsetsOfCoordinates(const Shape& shape, size_t firstAxis, const std::vector<Tensor>& coordinates,
                                          const Shape& places, IndexMode mode);

/// The slices of a tensor along its first axis, each without that axis.
std::vector<Tensor> unstack(const Tensor& tensor);

}  // namespace relayscope
