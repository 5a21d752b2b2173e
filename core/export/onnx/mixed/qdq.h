// Writes quantised layers in the QDQ form.
//
//   c = Conv(x, w, b); y = Relu(c)   becomes, with DQ for DequantizeLinear and Q for QuantizeLinear,
//   c = Conv(DQ(Q(x)), DQ(w_quantized), DQ(b_quantized)); y = DQ(Q(Relu(c)))
#pragma once

#include "core/export/onnx/mixed/mixer.h"

namespace relayscope::to_onnx {

struct Plan {
  /// The quantised tensors, each with the tensor whose range gives its scale.
  NameMap sources;
  std::unordered_set<const void*> converted;
};

struct QuantizedWeight {
  Scales scales;
  Tensor integers;
};

/// By the weight's name and all else that its scales depend on.
using QuantizedWeights = std::unordered_map<std::string, QuantizedWeight>;

/// What all the plans for one model share.
struct Calibrated {
  const Graph& source;
  const Flow& flow;
  const Ranges& ranges;
  DType storage;
  /// It gains those that are quantised for the first time.
  QuantizedWeights& weights;
};

/// `file` begins as a copy of the float32 model.
void writeQdq(const Calibrated& model, const Plan& plan, File& file);

}  // namespace relayscope::to_onnx
