// Picks the walk and the format for a tensor.
#include "core/backend/simd/matrix.h"

#include <algorithm>
#include <bit>

#include "core/backend/simd/arithmetic.h"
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

template <template <class> class Walk, class Format>
std::unique_ptr<Matrix> walkOf(const Tensor& stored, size_t axis, size_t depth, Format format) {
  const Tensor memory = stored.loaded();
  const auto width = static_cast<int64_t>(bytesPerElement(memory.dtype()));
  auto matrix = std::make_unique<Walk<Format>>(
      Lines{memory, memory.data(), static_cast<ptrdiff_t>(memory.strides()[0] * width),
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
  if (hasRowsInOnePiece(stored)) return walkOf<RowWalk>(stored, 1, depth, std::move(format));
  return hasColumnsInOnePiece(stored) ? walkOf<ColumnWalk>(stored, 2, depth, std::move(format)) : nullptr;
}

/// From a row for each column.
Tensor asColumns(const Tensor& rows) {
  return rows.view({1, rows.shape()[1], rows.shape()[0]}, {0, 1, rows.shape()[1]});
}

template <size_t kBits>
std::unique_ptr<Matrix> levelsOf(const Tensor& bytes, size_t depth, Levels<kBits> format) {
  const size_t scratch = format.scratchFloats();
  std::unique_ptr<Matrix> matrix = walkOf<ColumnWalk>(bytes, 2, roundUp(depth, 32 / kBits), std::move(format));
  matrix->scratchFloats = scratch;
  return matrix;
}

template <size_t kBits>
std::unique_ptr<Matrix> blocksOf(const BlockWeights& weights) {
  const auto zeroPoints = [&] {
    if (!weights.zeroPoints) return BlockValues(static_cast<float>(1 << (kBits - 1)));
    const Tensor stored = asColumns(weights.zeroPoints);
    if (stored.dtype() != DType::UInt8) return BlockValues(matrixOf(stored));
    return BlockValues(
        levelsOf<kBits>(stored, extentOf(weights.scales, 1), {{}, BlockValues(0.0F), BlockValues(1.0F), 0}));
  };
  const auto shift = static_cast<size_t>(std::countr_zero(weights.block * kBits / 32));
  return levelsOf<kBits>(asColumns(weights.levels), weights.depth,
                         {{}, zeroPoints(), BlockValues(matrixOf(asColumns(weights.scales))), shift});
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
BlockValues oneBlockOf(const ByChannel<T>& given, double added) {
  std::vector<double> values(given.values.begin(), given.values.end());
  // Adding zero would lose the sign of a scale of zero.
  if (added != 0) std::ranges::for_each(values, [&](double& value) { value += added; });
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
  const Tensor bytes = storedView(floats, weights.levels);
  const bool isSigned = bytes.dtype() == DType::Int8;
  const size_t depth = extentOf(bytes, 1);
  if (hasRowsInOnePiece(bytes)) {
    const ForColumns<int16_t> zeros(zeroPoints.values);
    const ForColumns<float> factors(scales.values);
    return isSigned ? walkOf<RowWalk>(bytes, 1, depth, ScaledBytes<int8_t>{{}, zeros, factors})
                    : walkOf<RowWalk>(bytes, 1, depth, ScaledBytes<uint8_t>{{}, zeros, factors});
  }
  if (!hasColumnsInOnePiece(bytes) || depth % Levels<8>::kUnitWords != 0) return nullptr;
  const uint8_t sign = isSigned ? 128 : 0;
  return levelsOf<8>(bytes, depth,
                     {{}, oneBlockOf(zeroPoints, sign), oneBlockOf(scales, 0), kOneBlock, wasm_u8x16_splat(sign)});
}

std::unique_ptr<Matrix> storedMatrixOf(const Tensor& floats) {
  if (const auto* weights = storedAs<HalfWeights>(floats)) {
    const Tensor halves = storedView(floats, weights->halves);
    if (halves.dtype() == DType::BFloat16) return eitherWalk(halves, Reals<DType::BFloat16>());
    return weights->isFinite() ? eitherWalk(halves, Reals<DType::Float16>()) : nullptr;
  }
  if (const auto* weights = storedAs<ByteWeights>(floats)) return bytesOf(floats, *weights);
  const auto* weights = storedAs<BlockWeights>(floats);
  if (weights == nullptr) return nullptr;
  const Shape shape = {weights->levels.shape()[0], static_cast<int64_t>(weights->depth)};
  return hasColumnsAlong(floats, shape, 0) ? matrixOf(*weights) : nullptr;
}

}  // namespace

std::unique_ptr<Matrix> matrixOf(const Tensor& floats) {
  std::unique_ptr<Matrix> stored = floats.isDeferred() ? storedMatrixOf(floats) : nullptr;
  return stored ? std::move(stored) : eitherWalk(floats, Reals<DType::Float32>());
}

std::unique_ptr<Matrix> matrixOf(const Tensor& bytes, const Tensor& zeroPoints) {
  const ForColumns<int16_t> zeros(elementsOf<int64_t>(zeroPoints.rowMajor()));
  return bytes.dtype() == DType::Int8 ? eitherWalk(bytes, Pairs<int8_t>{zeros})
                                      : eitherWalk(bytes, Pairs<uint8_t>{zeros});
}

std::unique_ptr<Matrix> matrixOf(const BlockWeights& weights) {
  if (weights.bits == 2) return blocksOf<2>(weights);
  return weights.bits == 4 ? blocksOf<4>(weights) : blocksOf<8>(weights);
}

}  // namespace relayscope::simd
