// The numeric operators of ai.onnx.ml.
#include "core/onnx/convert/converters.h"

namespace relayscope::onnx {
namespace {

Term binarizer(Node& node) {
  const Term input = node.input(0);
  return castLike(withNumber("greater", input, node.real("threshold", 0)), input);
}

constexpr Converter kConverters[] = {
    {"ai.onnx.ml.Binarizer", binarizer},
};

}  // namespace

Converters mlConverters() { return kConverters; }

}  // namespace relayscope::onnx
