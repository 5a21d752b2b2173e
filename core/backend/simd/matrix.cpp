// Picks the walk and the format for a tensor.
#include "core/backend/simd/matrix.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/backend/simd/arithmetic.h"
#include "core/backend/simd/level_walk.h"
#include "core/backend/simd/matrix_formats.h"
#include "core/backend/simd/stored_weights.h"
#include "core/base/elements.h"

namespace relayscope::simd {
namespace {

/// The shift of a block that never ends.
constexpr size_t kOneBlock = 31;

size_t extentOf(const Tensor& tensor, size_t axis) { return static_cast<size_t>(tensor.shape()[axis]); }
bool hasRowsInOnePiece(const Tensor& tensor) { return tensor.strides()[2] == 1 && extentOf(tensor, 2) > 1; }
bool hasColumnsInOnePiece(const Tensor& tensor) { return tensor.strides()[1] == 1 || extentOf(tensor, 1) == 1; }

template <class Walk, class Format>
std::unique_ptr<Matrix> walkOf(const Tensor& stored, size_t axis, size_t depth, Format format) {
  const Tensor memory = stored.loaded();
  const auto width = static_cast<int64_t>(bytesPerElement(memory.dtype()));
  auto matrix =
      std::make_unique<Walk>(Lines{memory, memory.data(), static_cast<ptrdiff_t>(memory.strides()[0] * width),
                                   static_cast<ptrdiff_t>(memory.strides()[axis] * width), extentOf(memory, axis)},
                             std::move(format));
  matrix->batches = extentOf(memory, 0);
  matrix->depth = depth;
  matrix->columns = extentOf(memory, 2);
  return matrix;
}

template <class Format>
std::unique_ptr<Matrix> eitherWalk(const Tensor& stored, Format format) {
  const size_t depth = divideUp(extentOf(stored, 1), Format::kRowsAWord);
  if (hasRowsInOnePiece(stored)) return walkOf<RowWalk<Format>>(stored, 1, depth, std::move(format));
  return hasColumnsInOnePiece(stored) ? walkOf<ColumnWalk<Format>>(stored, 2, depth, std::move(format)) : nullptr;
}

/// From a row for each column.
Tensor asColumns(const Tensor& rows) {
  return rows.view({1, rows.shape()[1], rows.shape()[0]}, {0, 1, rows.shape()[1]});
}

std::unique_ptr<Matrix> levelsOf(const Tensor& bytes, size_t bits, size_t depth, Levels levels) {
  const auto make = bits == 8           ? walkOf<LevelWalk<8, true>, Levels>
                    : bits == 2         ? walkOf<LevelWalk<2, true>, Levels>
                    : levels.zeroPoints ? walkOf<LevelWalk<4, true>, Levels>
                                        : walkOf<LevelWalk<4, false>, Levels>;
  return make(bytes, 2, roundUp(depth, kLanes), std::move(levels));
}

/// The part of the stored tensor that a view of its floats stands for.
Tensor storedView(const Tensor& floats, const Tensor& stored) {
  return stored.view(floats.shape(), floats.strides(), static_cast<int64_t>(floats.offset() / sizeof(float)));
}

/// Whether the view is a whole matrix whose columns go along that axis of the stored one.
bool hasColumnsAlong(const Tensor& floats, const Shape& stored, size_t axis) {
  if (stored.size() != 2 || floats.shape() != Shape{1, stored[1 - axis], stored[axis]}) return false;
  const Strides strides = rowMajorStrides(stored);
  return floats.strides()[1] == strides[1 - axis] && floats.strides()[2] == strides[axis];
}

template <class T>
BlockValues oneBlockOf(const ByChannel<T>& given) {
  const std::vector<double> values(given.values.begin(), given.values.end());
  if (given.isUniform()) return BlockValues(static_cast<float>(values[0]));
  return BlockValues(matrixOf(tensorOf(DType::Float32, {1, 1, std::ssize(values)}, values)));
}

std::unique_ptr<Matrix> bytesOf(const Tensor& floats, const ByteWeights& weights) {
  const auto& [scales, zeroPoints, axis] = weights.quantization;
  const bool isUniform = scales.isUniform() && zeroPoints.isUniform();
  if (!isUniform && !hasColumnsAlong(floats, weights.levels.shape(), axis)) return nullptr;
  if (!fitsWords(tensorOf<int64_t>(DType::Int32, {std::ssize(zeroPoints.values)},
                                   {zeroPoints.values.begin(), zeroPoints.values.end()})))
    return nullptr;
  // Zeros are multiplied where the depth is ragged, and must meet no infinity.
  constexpr float kLargestScale = 1e30F;
  if (!std::ranges::all_of(scales.values, [](float scale) { return std::abs(scale) < kLargestScale; })) return nullptr;
  const Tensor bytes = storedView(floats, weights.levels);
  const bool isSigned = bytes.dtype() == DType::Int8;
  const size_t depth = extentOf(bytes, 1);
  if (hasRowsInOnePiece(bytes)) {
    const ForColumns<int16_t> zeros(zeroPoints.values);
    const ForColumns<float> factors(scales.values);
    return isSigned ? walkOf<RowWalk<ScaledBytes<int8_t>>>(bytes, 1, depth, ScaledBytes<int8_t>{{}, zeros, factors})
                    : walkOf<RowWalk<ScaledBytes<uint8_t>>>(bytes, 1, depth, ScaledBytes<uint8_t>{{}, zeros, factors});
  }
  if (!hasColumnsInOnePiece(bytes) || depth % kLanes != 0) return nullptr;
  const uint8_t sign = isSigned ? 128 : 0;
  return levelsOf(bytes, 8, depth,
                  {oneBlockOf(scales), oneBlockOf(zeroPoints), static_cast<float>(sign), kOneBlock, sign});
}

BlockValues blockValuesOf(const Tensor& rows) {
  std::unique_ptr<Matrix> matrix = matrixOf(asColumns(rows));
  return BlockValues(matrix ? std::move(matrix) : matrixOf(asColumns(rows.loaded())));
}

}  // namespace

std::unique_ptr<Matrix> matrixOf(const Tensor& floats) {
  if (const auto* weights = storedAs<HalfWeights>(floats)) {
    const Tensor halves = storedView(floats, weights->halves);
    if (halves.dtype() == DType::BFloat16) return eitherWalk(halves, Reals<DType::BFloat16>());
    return weights->isFinite() ? eitherWalk(halves, Reals<DType::Float16>()) : nullptr;
  }
  if (const auto* weights = storedAs<ByteWeights>(floats)) return bytesOf(floats, *weights);
  const auto* weights = storedAs<BlockWeights>(floats);
  if (weights == nullptr) return eitherWalk(floats, Reals<DType::Float32>());
  const Shape shape = {weights->levels.shape()[0], static_cast<int64_t>(weights->depth)};
  return hasColumnsAlong(floats, shape, 0) ? matrixOf(*weights) : nullptr;
}

std::unique_ptr<Matrix> matrixOf(const Tensor& bytes, const Tensor& zeroPoints) {
  const ForColumns<int16_t> zeros(elementsOf<int64_t>(zeroPoints.rowMajor()));
  return bytes.dtype() == DType::Int8 ? eitherWalk(bytes, Pairs<int8_t>{zeros})
                                      : eitherWalk(bytes, Pairs<uint8_t>{zeros});
}

std::unique_ptr<Matrix> matrixOf(const BlockWeights& weights) {
  const auto shift = static_cast<size_t>(std::countr_zero(weights.block));
  Levels levels = {blockValuesOf(weights.scales), std::nullopt, 0, shift};
  if (!weights.zeroPoints) {
    levels.commonZero = static_cast<float>(1 << (weights.bits - 1));
  } else if (weights.zeroPoints.dtype() == DType::UInt8) {
    levels.zeroPoints.emplace(levelsOf(asColumns(weights.zeroPoints), weights.bits, extentOf(weights.scales, 1),
                                       {BlockValues(1.0F), std::nullopt, 0, kOneBlock}));
  } else {
    levels.zeroPoints.emplace(blockValuesOf(weights.zeroPoints));
  }
  return levelsOf(asColumns(weights.levels), weights.bits, weights.depth, std::move(levels));
}

}  // namespace relayscope::simd
