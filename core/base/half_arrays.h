// Conversions of many 16-bit floats at once, with the same bits as those of half.h. `dtype` is float16 or bfloat16.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/base/dtype.h"

namespace relayscope {

constexpr bool isHalf(DType dtype) { return dtype == DType::Float16 || dtype == DType::BFloat16; }

void widenHalves(DType dtype, const uint16_t* from, float* to, size_t count);
void narrowToHalves(DType dtype, const float* from, uint16_t* to, size_t count);
/// Narrows and widens again. `to` may be `from`.
void roundToHalves(DType dtype, const float* from, float* to, size_t count);

}  // namespace relayscope
