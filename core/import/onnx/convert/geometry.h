// The attributes that say how a window slides, which convolutions and pools share.
#pragma once

#include "core/import/onnx/node.h"

namespace relayscope::onnx {

struct Geometry {
  /// `sizes` has an entry for each spatial axis, which may be kAnyExtent.
  Geometry(Node& node, Ints sizes);

  size_t rank() const { return sizes.size(); }
  /// From the first tap to the last. Refuses if that is not known.
  int64_t span(size_t axis) const;
  bool isSame() const { return autoPad.starts_with("SAME"); }

  /// Whether `autoPad` gives these pads for some extents of the data.
  bool implies(const Ints& amounts) const;
  /// Turns a SAME `autoPad` into `pads`, unless they depend on an extent of `data` that is not known.
  void resolveSame(Term data);
  /// Shares `total` between the two ends of an axis, the odd one going to the end if `upper`.
  void sharePadding(size_t axis, int64_t total, bool upper);

  Ints sizes;
  Ints strides;
  Ints dilations;
  /// All the amounts before, then all those after.
  Ints pads;
  std::string_view autoPad;
};

/// The attribute kernel_shape, or else the spatial extents of the weights.
Ints kernelSizes(Node& node, Term weights = {});

}  // namespace relayscope::onnx
