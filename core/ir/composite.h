// What an importer knows of a stretch of nodes that it made: that together they are one well-known computation. A run
// may take them whole, which gives the same bits. The nodes alone are the program, so a composite may always be
// ignored.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/ir/program.h"

namespace relayscope {

/// It is in the origin of its first result. A pass or a cut copies that to other nodes, so it holds a pattern of its
/// own nodes, and counts only where they still match.
struct Composite {
  enum class Kind : uint8_t {
    /// Float32 weights of (N, K), from (levels, scales, zero points?) with a row for each of the N. Its attributes are
    /// `N`, `K`, `bits` and `block_size`. Levels, and zero points that are bytes, are packed from the lowest bits.
    BlockWeights,
    /// Causal attention over a cache: (query, key?, value?, past key?, past value?, last positions, total length,
    /// cosines?, sines?) give the output and the two caches. Without a key, the query holds all three. Its attributes
    /// are `num_heads`, `kv_num_heads`, `local_window_size`, `scale` and `interleaved`.
    GroupedAttention,
  };

  /// Its nodes in a program. The inputs are those that are not left out, and constants are not among the members.
  struct Match {
    std::vector<NodeId> inputs;
    std::vector<NodeId> constants;
    std::vector<NodeId> members;
    std::vector<NodeId> results;
  };

  /// An input is null if it is left out.
  Composite(Kind kind, const std::vector<Expr>& inputs, const std::vector<Expr>& results, Attributes attributes);

  bool has(size_t input) const { return inputs_[input] != kNoId; }
  /// Whether both compute the same from the same inputs.
  bool isLike(const Composite& other) const;
  std::optional<Match> match(const Program& program, NodeId firstResult) const;

  Kind kind;
  Attributes attributes;

 private:
  struct Part {
    bool isInput;
    ExprKind kind = ExprKind::Var;
    const Operator* op = nullptr;
    Attributes attributes{};
    uint32_t index = 0;
    Tensor value{};
    std::vector<uint32_t> operands{};
  };

  /// The first result comes first, and each other part after one that uses it.
  std::vector<Part> parts_;
  std::vector<uint32_t> inputs_;
  std::vector<uint32_t> results_;
};

}  // namespace relayscope
