// Layouts such as "NHWC" and "NCHW4c", and moving tensors between them and a canonical order of axes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/ir/call.h"

namespace relayscope {

/// A capital is an axis. A number and a small letter is a block cut from that axis: "NCHW4c" stores channel `c` at
/// (n, c / 4, h, w, c % 4).
class Layout {
 public:
  struct Axis {
    /// Its place in the canonical order.
    size_t place;
    /// The extent of a block, or 0 for a capital.
    int64_t block;
  };

  /// `canonical` lists the capitals in the order that kernels want. `text` must have the same ones, though it may
  /// leave out N or C, which then have the extent 1.
  Layout(std::string_view text, std::string_view canonical);

  /// The layout that an attribute names. Its declared default is the canonical order.
  static Layout of(const Call& call, std::string_view attribute);

  /// With the axes of `stored` that come after its own as further blocks of C. A pool passes them through, as the
  /// packed tensors of VTA need.
  Layout withTrailingAxes(const Shape& stored) const;

  size_t canonicalRank() const { return canonical_.size(); }
  const std::string& canonicalLetters() const { return canonical_; }
  /// In the stored order.
  const std::vector<Axis>& axes() const { return axes_; }
  bool isBlocked() const;
  /// The stored axes in canonical order, each capital before its blocks.
  std::vector<int64_t> gatheringOrder() const;

  /// Fails for a shape that the layout cannot describe.
  Shape canonicalShape(const Shape& stored) const;
  /// An axis that does not fill its last block is rounded up.
  Shape storedShape(const Shape& canonical) const;

  /// These take any strides. They give a view unless blocks must be gathered, or filled up with zeros.
  Tensor toCanonical(const Tensor& stored) const;
  Tensor fromCanonical(const Tensor& canonical) const;

 private:
  /// The product of the blocks cut from a canonical axis.
  int64_t blockSize(size_t place) const;

  std::string text_;
  std::string canonical_;
  std::vector<Axis> axes_;
};

}  // namespace relayscope
