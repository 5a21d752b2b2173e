// Division as TVM compiles it when the divisor is a constant.
#pragma once

namespace relayscope {

/// A product with the rounded reciprocal. Its last bit can differ from a quotient's, which shows where the result is
/// rounded to a whole number or compared with an edge.
inline float divideByConstant(float value, double divisor) { return value * static_cast<float>(1 / divisor); }

}  // namespace relayscope
