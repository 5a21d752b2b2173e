// Between the elements of a dtype and a tile's lanes, and from lanes of one dtype to those of another. All give the
// bits that the plain kernels do.
#pragma once

#include "core/backend/simd/tile_loops.h"
#include "core/base/dtype.h"

namespace relayscope::simd::tiles {

/// Whether a lane can hold it: float32, the 16-bit floats, int32, the bytes and bool.
bool holds(DType dtype);

/// Reads elements into lanes.
void widen(DType dtype, const uint8_t* from, float* to, size_t count);
/// For a dtype of less than 32 bits, the function whose output is elements of that dtype and not lanes. It rounds
/// floats.
TileFunction narrowerFor(DType dtype);
/// For a 16-bit float, the function that leaves in each lane the nearest value of that dtype.
TileFunction rounderFor(DType dtype);

void integersToFloats(const TileArguments& tile);
/// Truncates, and wraps in 32 bits.
void floatsToIntegers(const TileArguments& tile);
/// Wraps in the 256 values from `low` on.
void wrapInByte(const TileArguments& tile);
void floatsToBooleans(const TileArguments& tile);
void integersToBooleans(const TileArguments& tile);

/// These take data, a scale and a zero point, and clamp between `low` and `high`. ONNX rounds ties to even and takes
/// NaN to the lowest level. TVM rounds them away from zero, takes NaN to the highest, and multiplies by the reciprocal
/// of a single scale.
void quantizeAsOnnx(const TileArguments& tile);
void quantizeAsTvm(const TileArguments& tile);
void dequantize(const TileArguments& tile);
/// The same bits as quantizeAsOnnx and then dequantize, in one pass. It takes the data and then both pairs of a scale
/// and a zero point, which are all single values.
void quantizeAndBack(const TileArguments& tile);

}  // namespace relayscope::simd::tiles
