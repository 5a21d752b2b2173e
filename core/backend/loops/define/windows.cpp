#include "core/backend/loops/define/windows.h"

#include <algorithm>

namespace relayscope::loops {

Scalar adaptiveStart(const WindowAxis& axis, Scalar position) {
  return floorDivide(position * axis.input, axis.output);
}

WindowReader::WindowReader(const Definition& definition, const Array& data, const Layout& layout, const Window& window,
                           Scalar padding)
    : window_(window), layout_(layout), source_(&data) {
  const auto isSpatialBlock = [](const Layout::Axis& axis) { return axis.place >= 2 && axis.block != 0; };
  if (std::any_of(layout.axes().begin(), layout.axes().end(), isSpatialBlock)) {
    layout_ = canonicalOf(layout);
    source_ = &relaid(definition, data, layout, layout_);
  }
  Shape before;
  Shape after;
  for (const Layout::Axis& stored : layout_.axes()) {
    const WindowAxis axis = stored.place >= 2 ? window[stored.place - 2] : WindowAxis{};
    before.push_back(axis.before);
    after.push_back(axis.after + axis.overhang);
  }
  source_ = &padded(definition, "pad_temp", *source_, before, after, padding);
}

Scalar WindowReader::read(Indices at, const Indices& taps) const {
  for (size_t i = 0; i < taps.size(); ++i) {
    const WindowAxis& axis = window_[i];
    at[2 + i] = (axis.adaptive ? adaptiveStart(axis, at[2 + i]) : at[2 + i] * axis.stride) + taps[i] * axis.dilation;
  }
  return load(*source_, storedIndices(layout_, at));
}

OutputLayout::OutputLayout(const Layout& storedLayout, const Shape& canonicalShape)
    : stored(storedLayout),
      isDirect(stored.canonicalShape(stored.storedShape(canonicalShape)) == canonicalShape),
      layout(isDirect ? stored : canonicalOf(stored)),
      shape(layout.storedShape(canonicalShape)) {}

Arrays OutputLayout::finish(const Definition& definition, const Array& written) const {
  return {isDirect ? &written : &relaid(definition, written, layout, stored)};
}

}  // namespace relayscope::loops
