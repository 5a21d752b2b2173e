// Padding. A negative width crops.
#pragma once

#include <vector>

#include "core/base/tensor.h"

namespace relayscope {

/// How `a b c` goes on to the right.
enum class PadMode : uint8_t {
  Constant,
  Edge,       ///< c c c
  Reflect,    ///< b a b
  Symmetric,  ///< c b a
  Wrap,       ///< a b c
};

struct PadWidth {
  int64_t before = 0;
  int64_t after = 0;
};

/// For shape rules: checks that there is a width for each axis, and that `mode` can give it.
Shape paddedShape(const Shape& shape, const std::vector<PadWidth>& widths, PadMode mode);

/// `value` has one element, of any dtype, and is used only by PadMode::Constant.
Tensor padTensor(const Tensor& input, const std::vector<PadWidth>& widths, PadMode mode, const Tensor& value);

}  // namespace relayscope
