// What convolutions and pools share.
#pragma once

#include "core/backend/loops/define/definition.h"
#include "core/ops/network/window.h"

namespace relayscope::loops {

/// The first input of an adaptive window.
Scalar adaptiveStart(const WindowAxis& axis, Scalar position);

/// Reads data in any layout as if it were canonical, (N, C, spatial...), and had the windows' padding around it.
class WindowReader {
 public:
  /// This may add a stage.
  WindowReader(const Definition& definition, const Array& data, const Layout& layout, const Window& window,
               Scalar padding);

  /// Under the `taps` of the window for the canonical output index `at`, whose channel is the one to read.
  Scalar read(Indices at, const Indices& taps) const;

 private:
  const Window& window_;
  /// Of `source_`.
  Layout layout_;
  const Array* source_;
};

/// Where a layer writes: in its layout, unless that has a last block to fill up, which a further stage then does.
struct OutputLayout {
  OutputLayout(const Layout& stored, const Shape& canonicalShape);

  Arrays finish(const Definition& definition, const Array& written) const;

  Layout stored;
  bool isDirect;
  /// Of what the layer writes.
  Layout layout;
  Shape shape;
};

}  // namespace relayscope::loops
