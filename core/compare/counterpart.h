// The other side's tensors, and how each is brought into the shape of ours.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/compare/side.h"

namespace relayscope::compare {

/// Both are empty if the axes are in the same order on either side.
struct Layouts {
  std::string theirs{};
  std::string ours{};
};

struct Counterpart {
  enum class Form : uint8_t {
    Typed,
    /// Numbers that came without a dtype.
    Numbers,
    /// The bytes of a file without a header.
    Bytes,
  };

  /// A tensor of a trace.
  static Counterpart of(const Side& side, NodeId node, size_t leaf = 0, const std::string& path = "");

  /// As the other side holds it. No tensor if it has none.
  Tensor stored() const { return side == nullptr ? tensor : side->leaf(node, theirLeaf); }

  std::string key{};
  Tensor tensor{};
  Form form = Form::Typed;
  const Side* side = nullptr;
  NodeId node = kNoId;
  size_t theirLeaf = 0;

  /// Which of our node's tensors it stands for.
  size_t ourLeaf = 0;
  Layouts layouts{};
  /// Whether it has any shape with as many elements as ours.
  bool reshaped = false;
  /// Whether our zero point has been subtracted from it, as TVM does before a quantised convolution. If it is
  /// int8 for uint8 or the reverse, it has been moved by 128 instead, for a processor that multiplies only that dtype.
  bool centered = false;
  /// Whether a file's tensor is known to come from a network in floats, as those of PyTorch's hooks do.
  bool isUnquantized = false;
  std::string note{};
};

/// The ways in which a tensor stored as `theirs` can be ours: as it is, then with channels moved or cut into blocks.
/// `layout` is ours, and may be empty.
std::vector<Layouts> layoutsThatFit(const Shape& ours, const std::string& layout, const Shape& theirs);

/// Whether two shapes differ only in axes of extent 1.
bool differInUnitAxes(const Shape& left, const Shape& right);

/// The counterpart in our shape and row-major, or no tensor and the reason in `problem`.
Tensor arrange(const Counterpart& counterpart, const Type& ours, std::string& problem);

}  // namespace relayscope::compare
