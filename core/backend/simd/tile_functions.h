// Elementwise arithmetic on a tile of floats. Every function spreads NaN, and may write over one of its operands.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace relayscope::simd {

struct TileArguments {
  size_t count;
  std::array<const float*, 3> operands;
  float* output;
  /// The bounds of a clamp.
  float low;
  float high;
};

struct TileFunction {
  void (*run)(const TileArguments&);
  std::string_view kernel;
};

/// The function for an operator that takes nothing but its operands, or null.
const TileFunction* findTileFunction(std::string_view name);

extern const TileFunction kClampTile;
/// The same bits as an add and then a clamp, in one pass.
extern const TileFunction kAddClampTile;
/// `x > 0 ? x : x * slope`
extern const TileFunction kLeakTile;
/// `condition != 0 ? a : b`
extern const TileFunction kSelectTile;
/// For exponents that are all 2 or 3.
extern const TileFunction kSmallPowerTile;

}  // namespace relayscope::simd
