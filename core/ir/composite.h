// What an importer knows of a stretch of nodes that it made: that together they are one well-known computation. A run
// may take them whole, which gives the same bits. The nodes alone are the program, so a composite may always be
// ignored.
#pragma once

#include <cstdint>
#include <vector>

#include "core/ir/attribute.h"

namespace relayscope {

/// It is in the origin of its first result, and names nodes by their serials. Nodes never change, so it holds for as
/// long as that very node is there.
struct Composite {
  enum class Kind : uint8_t {
    /// Float32 weights of (columns, depth), from (levels, scales, zero points?) with a row for each column. Its
    /// attributes are `bits` and `block_size`. Levels, and zero points that are bytes, are packed from the lowest bits.
    BlockWeights,
    /// Causal attention over a cache: (query, key?, value?, past key, past value, last positions, total length,
    /// cosines?, sines?) give the output and the two caches. Without a key, the query holds all three. Its attributes
    /// are `num_heads`, `kv_num_heads`, `scale` and `interleaved`.
    GroupedAttention,
  };

  /// For an input that is left out.
  static constexpr uint64_t kAbsent = UINT64_MAX;

  Kind kind;
  std::vector<uint64_t> inputs;
  std::vector<uint64_t> results;
  Attributes attributes;
};

}  // namespace relayscope
