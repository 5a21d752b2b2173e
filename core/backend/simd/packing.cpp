#include "core/backend/simd/packing.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/backend/simd/simd.h"
#include "core/backend/simd/stored_weights.h"
#include "core/base/stored.h"

namespace relayscope::simd {
namespace {

/// What is left of the bytes for spare forms.
size_t allowance = size_t{64} << 20;

/// What a buffer remembers of one packed form.
struct CachedForm {
  ~CachedForm() { allowance += allowed; }

  mutable std::shared_ptr<const Packed> packed;
  mutable size_t allowed = 0;
};

std::shared_ptr<const CachedForm> cachedFormOf(const Tensor& weights, Packing kind, Buffer::FormKey details) {
  details.insert(details.end(), weights.shape().begin(), weights.shape().end());
  details.insert(details.end(), weights.strides().begin(), weights.strides().end());
  details.insert(details.end(), {static_cast<int64_t>(kind), static_cast<int64_t>(weights.dtype()),
                                 static_cast<int64_t>(weights.rank()), static_cast<int64_t>(weights.offset())});
  return std::static_pointer_cast<const CachedForm>(
      weights.buffer().derivedForm(details, [] { return std::make_shared<const CachedForm>(); }));
}

/// The narrower tensor that the weights are decoded from, or else the weights.
Tensor storedFormOf(const Tensor& weights) {
  if (const auto* cast = storedAs<HalfWeights>(weights)) return cast->halves;
  if (const auto* bytes = storedAs<ByteWeights>(weights)) return bytes->levels;
  const auto* blocks = storedAs<BlockWeights>(weights);
  return blocks != nullptr ? blocks->levels : weights;
}

/// Copies weights whose columns lie side by side. A band of rows stays in cache while it is dealt out to the panels.
void packByBands(const Tensor& weights, const Packed& packed) {
  constexpr size_t kBandRows = 16;
  const auto rowStep = static_cast<ptrdiff_t>(weights.strides()[2]);
  for (int64_t matrix = 0; matrix < weights.shape()[0]; ++matrix) {
    for (size_t row = 0; row < packed.depth; row += kBandRows) {
      const size_t rows = std::min(kBandRows, packed.depth - row);
      const float* band = weights.data<float>() + matrix * weights.strides()[0] + static_cast<ptrdiff_t>(row) * rowStep;
      for (size_t column = 0; column + kPanelColumns <= packed.columns; column += kPanelColumns) {
        const float* from = band + column;
        float* to = packed.panel(static_cast<size_t>(matrix), column) + (row + 1) * kPanelColumns;
        for (size_t i = 0; i < rows; ++i, from += rowStep, to += kPanelColumns) {
          store(to, load(from));
          store(to + kLanes, load(from + kLanes));
        }
      }
    }
  }
}

}  // namespace

float largestMagnitude(const float* values, size_t count) {
  // As integers, the magnitudes of floats keep their order, with NaN above infinity.
  constexpr uint32_t kInfinityBits = 0x7f800000;
  v128_t largest = wasm_i32x4_splat(0);
  size_t i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
    const v128_t pair = wasm_i32x4_max(bitsOf(absolute(load(values + i))), bitsOf(absolute(load(values + i + kLanes))));
    largest = wasm_i32x4_max(largest, pair);
  }
  for (; i < count; ++i) largest = wasm_i32x4_max(largest, bitsOf(splat(std::abs(values[i]))));
  const Floats lanes = floatsOf(wasm_i32x4_min(largest, wasm_u32x4_splat(kInfinityBits)));
  return std::max({lanes[0], lanes[1], lanes[2], lanes[3]});
}

Packed::Packed(size_t matrices, size_t depth, size_t columns, size_t panelColumns)
    : depth(depth),
      columns(columns),
      panelColumns(panelColumns),
      panelWords((depth + 1) * panelColumns),
      matrixWords(divideUp(columns, panelColumns) * panelWords),
      words(Tensor::uninitialized(
          DType::Float32, {static_cast<int64_t>(matrices), static_cast<int64_t>(divideUp(columns, panelColumns)),
                           static_cast<int64_t>(depth) + 1, static_cast<int64_t>(panelColumns)})) {
  for (size_t matrix = 0; matrix < matrices; ++matrix) {
    for (size_t column = 0; column < columns; column += panelColumns) {
      const size_t count = column + panelColumns > columns ? panelWords : panelColumns;
      forEachVector(count, panel(matrix, column), [](size_t) { return splat(0); });
    }
  }
}

bool Packed::isFinite() const {
  if (finite_ < 0) finite_ = std::isfinite(largestMagnitude(words.data<float>(), words.size())) ? 1 : 0;
  return finite_ == 1;
}

Packed packMatrices(const Tensor& weights, size_t panelColumns) {
  const Shape& shape = weights.shape();
  const Shape depthShape(shape.begin() + 2, shape.end());
  Packed packed(static_cast<size_t>(shape[0]), static_cast<size_t>(elementCount(depthShape)),
                static_cast<size_t>(shape[1]), panelColumns);
  const auto width = static_cast<int64_t>(panelColumns);
  const auto panelWords = static_cast<int64_t>(packed.panelWords);
  const int64_t columnStride = weights.strides()[1];
  const auto copyPanels = [&](int64_t first, int64_t panels, int64_t columns) {
    Shape extents = {shape[0], panels, columns};
    Strides from = {weights.strides()[0], columnStride * width, columnStride};
    Strides to = {static_cast<int64_t>(packed.matrixWords), panelWords, 1};
    extents.insert(extents.end(), depthShape.begin(), depthShape.end());
    from.insert(from.end(), weights.strides().begin() + 2, weights.strides().end());
    for (const int64_t stride : rowMajorStrides(depthShape)) to.push_back(stride * width);
    copyElements(weights.view(extents, from, first * width * columnStride),
                 packed.words.view(extents, to, first * panelWords + width));
  };
  if (shape.size() == 3 && columnStride == 1 && panelColumns == kPanelColumns) {
    packByBands(weights, packed);
  } else {
    copyPanels(0, shape[1] / width, width);
  }
  copyPanels(shape[1] / width, 1, shape[1] % width);
  return packed;
}

std::shared_ptr<const Packed> packedForm(const Tensor& weights, bool invariant, Packing kind, Buffer::FormKey details,
                                         const std::function<Packed()>& pack) {
  const auto make = [&] { return std::make_shared<const Packed>(pack()); };
  if (!invariant) return make();
  const std::shared_ptr<const CachedForm> cached = cachedFormOf(weights, kind, std::move(details));
  if (cached->packed) return cached->packed;
  const std::shared_ptr<const Packed> packed = make();
  if (mayKeepFormOf(storedFormOf(weights), packed->words.byteSize())) cached->packed = packed;
  return packed;
}

std::shared_ptr<const Packed> spareForm(const Tensor& weights, Packing kind, Buffer::FormKey details, size_t bytes,
                                        const std::function<std::shared_ptr<const Packed>()>& pack) {
  const std::shared_ptr<const CachedForm> cached = cachedFormOf(weights, kind, std::move(details));
  if (!cached->packed && bytes <= allowance && mayKeepFormOf(weights, bytes)) {
    cached->packed = pack();
    cached->allowed = bytes;
    allowance -= bytes;
  }
  return cached->packed;
}

}  // namespace relayscope::simd
