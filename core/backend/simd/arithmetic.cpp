#include "core/backend/simd/arithmetic.h"

#include <algorithm>
#include <array>

#include "core/backend/simd/levels.h"
#include "core/backend/simd/packing.h"
#include "core/backend/simd/requests.h"
#include "core/backend/simd/simd.h"
#include "core/base/elements.h"

namespace relayscope::simd {
namespace {

// XNNPACK's quantised microkernels requantise as they go, in their own way. A program's convolution gives the bare
// int32 sums, so these do, with the signatures of the float microkernels.

using Rows = std::array<const float*, kTileRows>;
using Sums = std::array<std::array<v128_t, 2>, kTileRows>;

template <class T>
T* advanced(T* pointer, size_t bytes) {
  return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(pointer) + bytes);  // NOLINT(performance-no-int-to-ptr)
}

[[gnu::always_inline]] inline void accumulate(Sums& sums, Rows rows, size_t depth, const float*& weights) {
  // The engine unrolls it in a way that keeps the sums in registers, which the compiler's way does not.
#pragma clang loop unroll(disable)
  for (const float* end = weights + depth * kPanelColumns; weights != end; weights += kPanelColumns) {
    const v128_t left = wasm_v128_load(weights);
    const v128_t right = wasm_v128_load(weights + kLanes);
    for (size_t row = 0; row < kTileRows; ++row) {
      const v128_t pair = wasm_v128_load32_splat(rows[row]++);
      sums[row][0] = wasm_i32x4_add(sums[row][0], wasm_i32x4_dot_i16x8(pair, left));
      sums[row][1] = wasm_i32x4_add(sums[row][1], wasm_i32x4_dot_i16x8(pair, right));
    }
  }
}

/// For a last panel that is not full.
[[gnu::always_inline]] inline void storeFirstSums(float* output, const std::array<v128_t, 2>& sums, size_t columns) {
  if (columns >= kLanes) wasm_v128_store(output, sums[0]);
  storeFirst(output + (columns & kLanes), floatsOf(columns >= kLanes ? sums[1] : sums[0]), columns % kLanes);
}

/// `rowsAt(tap)` gives the rows of the left operand for each stretch of `depthBytes`.
template <class RowsAt>
void multiplyIntegers(size_t rows, size_t columns, size_t depthBytes, size_t taps, RowsAt rowsAt, const float* weights,
                      float* output, size_t rowBytes) {
  // Rows that are not wanted go to the place of the last that is, and are stored before it.
  std::array<size_t, kTileRows> offsets{};
  for (size_t row = 0; row < kTileRows; ++row) offsets[row] = std::min(row, rows - 1) * rowBytes;
  __builtin_assume(taps > 0 && depthBytes >= sizeof(float));
  for (; columns > 0; columns -= kPanelColumns, output += kPanelColumns) {
    Sums sums{};
    weights += kPanelColumns;
    for (size_t tap = 0; tap < taps; ++tap) accumulate(sums, rowsAt(tap), depthBytes / sizeof(float), weights);
    if (columns < kPanelColumns) {
      for (size_t row = kTileRows; row-- > 0;) storeFirstSums(advanced(output, offsets[row]), sums[row], columns);
      return;
    }
    for (size_t row = kTileRows; row-- > 0;) {
      float* to = advanced(output, offsets[row]);
      wasm_v128_store(to, sums[row][0]);
      wasm_v128_store(to + kLanes, sums[row][1]);
    }
  }
}

void integerGemm(size_t rows, size_t columns, size_t depthBytes, const float* left, size_t leftRowBytes,
                 const float* weights, float* output, size_t rowBytes, size_t /*panelBytes*/,
                 const xnn_f32_default_params* /*unused*/) {
  Rows starts{};
  for (size_t row = 0; row < kTileRows; ++row) starts[row] = advanced(left, std::min(row, rows - 1) * leftRowBytes);
  multiplyIntegers(rows, columns, depthBytes, 1, [&](size_t) { return starts; }, weights, output, rowBytes);
}

void integerIndirectGemm(size_t rows, size_t columns, size_t depthBytes, size_t tableBytes, const float** table,
                         const float* weights, float* output, size_t rowBytes, size_t /*panelBytes*/, size_t offset,
                         const float* zero, const xnn_f32_default_params* /*unused*/) {
  const auto rowsAt = [&](size_t tap) {
    Rows starts{};
    for (size_t row = 0; row < kTileRows; ++row) {
      const float* entry = table[tap * kTileRows + row];
      starts[row] = entry == zero ? zero : advanced(entry, offset);
    }
    return starts;
  };
  multiplyIntegers(rows, columns, depthBytes, tableBytes / sizeof(Rows), rowsAt, weights, output, rowBytes);
}

bool isBytes(const Type& type) {
  return isInteger(type.dtype()) && bytesPerElement(type.dtype()) == 1 && elementCount(type.shape()) > 0;
}

}  // namespace

const Arithmetic kFloatArithmetic = {xnn::kGemm, xnn::kIndirectGemm, "xnnpack.gemm", "xnnpack.igemm"};
const Arithmetic kIntegerArithmetic = {integerGemm, integerIndirectGemm, "simd.int-gemm", "simd.int-igemm"};

const Arithmetic* arithmeticFor(const Call& call) {
  if (elementCount(call.result().shape()) == 0) return nullptr;
  if (call.count() == 2)
    return isFloats(call.type(0)) && isFloats(call.type(1)) && isFloats(call.result()) ? &kFloatArithmetic : nullptr;
  return isBytes(call.type(0)) && isBytes(call.type(1)) && call.result().dtype() == DType::Int32 ? &kIntegerArithmetic
                                                                                                 : nullptr;
}

bool fitsWords(const Tensor& zeroPoints) {
  constexpr int64_t kLargest = 16384;
  const std::vector<int64_t> points = elementsOf<int64_t>(zeroPoints);
  return std::all_of(points.begin(), points.end(),
                     [](int64_t point) { return point >= -kLargest && point <= kLargest; });
}

Tensor integerWords(const Tensor& tensor, const Tensor& zeroPoints, size_t zeroAxis) {
  const std::vector<int64_t> points = elementsOf<int64_t>(zeroPoints);
  const Tensor bytes = tensor.rowMajor();
  Shape shape = tensor.shape();
  const auto width = static_cast<size_t>(shape.back());
  const bool ragged = width % 2 == 1;
  shape.back() = (shape.back() + 1) / 2;
  Tensor words = ragged ? Tensor::zeros(DType::Float32, shape) : Tensor::uninitialized(DType::Float32, shape);
  // A stretch has one zero point, and no padding inside it.
  const size_t sharing =
      points.size() == 1 ? bytes.size() : static_cast<size_t>(elementCount(tensor.shape(), zeroAxis + 1));
  const size_t stretch = ragged ? width : sharing;
  for (size_t first = 0, written = 0; first < bytes.size(); first += stretch, written += stretch + (ragged ? 1 : 0)) {
    const auto point = static_cast<int>(points[first / sharing % points.size()]);
    const auto convert = [&](const auto* from) {
      subtractInto(from + first, stretch, point, words.data<int16_t>() + written);
    };
    tensor.dtype() == DType::Int8 ? convert(bytes.data<int8_t>()) : convert(bytes.data<uint8_t>());
  }
  return words;
}

}  // namespace relayscope::simd
