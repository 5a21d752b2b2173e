#include "core/backend/simd/levels.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>
#include <span>

#include "core/backend/simd/tile_loops.h"

namespace relayscope::simd {
namespace {

constexpr size_t kShortLanes = 2 * kLanes;
/// Between these, a step has a finite inverse, and its product with any int32 is zero or a normal float.
constexpr float kLeastStep = std::numeric_limits<float>::min();
constexpr float kLargestStep = 0x1p96F;

/// The least magnitude that is not zero, and the greatest. Both are zero if all values are.
struct Range {
  float least;
  float most;
};

/// Nothing once the values are seen to be too far apart for levels, or not finite.
std::optional<Range> rangeOf(std::span<const float> values) {
  constexpr size_t kStretch = 1024;
  // As integers, magnitudes keep their order, with NaN above infinity. Less one, zero is the greatest.
  using Bits = uint32_t __attribute__((vector_size(16)));
  Bits below = ~Bits{};
  Bits most{};
  const auto include = [&](Floats x) {
    const auto bits = std::bit_cast<Bits>(absolute(x));
    below = __builtin_elementwise_min(below, bits - 1);
    most = __builtin_elementwise_max(most, bits);
  };
  Range range{};
  for (size_t first = 0; first < values.size(); first += kStretch) {
    const float* next = values.data() + first;
    size_t left = std::min(kStretch, values.size() - first);
    for (; left >= kLanes; left -= kLanes, next += kLanes) include(load(next));
    for (; left > 0; --left) include(splat(*next++));
    range = {std::bit_cast<float>(std::min({below[0], below[1], below[2], below[3]}) + 1),
             std::bit_cast<float>(std::max({most[0], most[1], most[2], most[3]}))};
    if (!std::isfinite(range.most) || range.most > range.least * (kLargestLevel + 1)) return std::nullopt;
  }
  return range;
}

float levelOf(float value, float step) { return std::nearbyint(value * (1 / step)); }
bool isMultiple(float value, float step) { return levelOf(value, step) * step == value; }

/// Writes the levels, as far as the first value that has none, which it returns.
std::optional<float> writeLevels(std::span<const float> values, float step, int16_t* levels) {
  // Adding it rounds to a whole number, which is then the low bits.
  const Floats rounder = heldFloats(0x1.8p23F);
  const Floats inverse = splat(1 / step);
  size_t i = 0;
  for (; i + kShortLanes <= values.size(); i += kShortLanes) {
    const Floats first = load(&values[i]);
    const Floats second = load(&values[i + kLanes]);
    const Floats low = first * inverse + rounder;
    const Floats high = second * inverse + rounder;
    if (wasm_v128_any_true(((low - rounder) * step != first) | ((high - rounder) * step != second))) break;
    wasm_v128_store(levels + i, wasm_i16x8_narrow_i32x4(wasm_i32x4_sub(bitsOf(low), bitsOf(rounder)),
                                                        wasm_i32x4_sub(bitsOf(high), bitsOf(rounder))));
  }
  for (; i < values.size(); ++i) {
    if (!isMultiple(values[i], step)) return values[i];
    levels[i] = static_cast<int16_t>(levelOf(values[i], step));
  }
  return std::nullopt;
}

/// The largest step that fits, whatever the order of the values.
std::optional<float> findStep(std::span<const float> values, Range range, int16_t* levels) {
  if (range.most == 0) range = {1, 1};
  // Values that ruled out an earlier step are tried first, so there are only a few passes over them all.
  std::vector<float> tests = {range.most, range.least};
  for (int leastLevel = 1; leastLevel <= kLargestLevel; ++leastLevel) {
    // The least value is a rounded product, so the step may be either neighbour of the quotient.
    const float quotient = range.least / static_cast<float>(leastLevel);
    if (quotient < kLeastStep || quotient > kLargestStep || levelOf(range.most, quotient) > kLargestLevel) break;
    for (const int32_t ulps : {0, -1, 1}) {
      const auto step = std::bit_cast<float>(std::bit_cast<int32_t>(quotient) + ulps);
      if (!std::all_of(tests.begin(), tests.end(), [=](float value) { return isMultiple(value, step); })) continue;
      const std::optional<float> misfit = writeLevels(values, step, levels);
      if (!misfit) return step;
      tests.push_back(*misfit);
    }
  }
  return std::nullopt;
}

}  // namespace

Levels findLevels(const Tensor& floats, size_t parts) {
  const Tensor dense = floats.rowMajor();
  const size_t size = dense.size() / parts;
  Levels found;
  for (size_t part = 0; part < parts; ++part) {
    const std::span<const float> values(dense.data<float>() + part * size, size);
    const std::optional<Range> range = rangeOf(values);
    if (!range) return {};
    if (part == 0) found.levels = Tensor::uninitialized(DType::Int16, dense.shape());
    const std::optional<float> step = findStep(values, *range, found.levels.data<int16_t>() + part * size);
    if (!step) return {};
    found.steps.push_back(*step);
  }
  return found;
}

Tensor lessZeroPoints(const Tensor& bytes, const std::vector<int64_t>& zeroPoints) {
  const Tensor dense = bytes.rowMajor();
  Tensor levels = Tensor::uninitialized(DType::Int16, dense.shape());
  const size_t size = dense.size() / zeroPoints.size();
  for (size_t part = 0; part < zeroPoints.size(); ++part) {
    const auto subtract = [&](const auto* from) {
      subtractInto(from + part * size, size, static_cast<int>(zeroPoints[part]), levels.data<int16_t>() + part * size);
    };
    dense.dtype() == DType::Int8 ? subtract(dense.data<int8_t>()) : subtract(dense.data<uint8_t>());
  }
  return levels;
}

int64_t largestSum(const Tensor& filters) {
  // Over a stretch of this length, magnitudes add up within 32 bits.
  constexpr size_t kStretch = 1 << 16;
  const size_t size = filters.size() / static_cast<size_t>(filters.shape()[0]);
  int64_t largest = 0;
  for (size_t start = 0; start < filters.size(); start += size) {
    const int16_t* filter = filters.data<int16_t>() + start;
    int64_t norm = 0;
    for (size_t first = 0; first < size; first += kStretch) {
      uint32_t sum = 0;
      for (size_t i = first, end = std::min(size, first + kStretch); i < end; ++i) sum += std::abs(filter[i]);
      norm += sum;
    }
    largest = std::max(largest, norm);
  }
  return largest * kLargestLevel;
}

Tensor pairedWords(const Tensor& levels) {
  Shape shape = levels.shape();
  const auto width = static_cast<size_t>(shape.back());
  shape.back() = (shape.back() + 1) / 2;
  if (width % 2 == 0) return Tensor::fromBytes(DType::Float32, shape, levels.bytes());
  Tensor words = Tensor::zeros(DType::Float32, shape);
  for (size_t row = 0; row < levels.size() / width; ++row)
    std::copy_n(levels.data<int16_t>() + row * width, width, words.data<int16_t>() + row * (width + 1));
  return words;
}

void Steps::scale(float* sums, size_t first, size_t count) const {
  if (filters == nullptr) return;
  // One step after the other, since their product may be out of range when the result is not.
  forEachVector(count, sums, [sums, step = splat(image), own = filters + first](size_t i) {
    return floatsOf(wasm_f32x4_convert_i32x4(wasm_v128_load(sums + i))) * step * load(own + i);
  });
}

}  // namespace relayscope::simd
