// Which calls can be members of a tile program, and the function that each runs.
#pragma once

#include <span>
#include <string_view>

#include "core/backend/simd/tile_loops.h"
#include "core/ir/expr.h"

namespace relayscope::simd {

/// What an operator takes and gives, and so how it is compiled.
enum class TileForm : uint8_t {
  /// Floats, with a result of their dtype or of booleans.
  Floats,
  /// The same, and float32 results have the plain kernel's bits.
  Exact,
  /// Floats or int32s. The second operand may lie along `axis`.
  Add,
  /// The slope lies along `axis`.
  Leak,
  LeakByConstant,
  Clamp,
  Select,
  BatchNorm,
  Cast,
  Quantize,
  Dequantize,
};

struct TileMember {
  std::string_view name;
  TileForm form;
  TileFunction function;
};

/// Null if the operator has no function on tiles.
const TileMember* findTileMember(const ExprNode& call);

/// Whether a call can be a member.
bool isElementwise(const ExprNode& call, std::span<const Type> operands, const Type& result);

}  // namespace relayscope::simd
