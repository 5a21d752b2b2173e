// Conversions for the 16-bit floats, which round to nearest, ties to even.
#pragma once

#include <cstdint>

namespace relayscope {

double fromFloat16(uint16_t bits);
uint16_t toFloat16(double value);
double fromBFloat16(uint16_t bits);
uint16_t toBFloat16(double value);

}  // namespace relayscope
