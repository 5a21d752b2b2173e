// The layout and quantisation of the tensors in a run.
#pragma once

#include <optional>

#include "core/facts/facts.h"
#include "core/run/trace.h"

namespace relayscope {

/// Reads scales and zero points, whether the run kept them or not.
QuantizationFacts::Reader readerOf(Trace& trace);

/// These fail, as Trace::get() does, if the run has no such value. Each gives nothing unless the value is a tensor of
/// which the program tells it.
const LayoutFacts::Fact* layoutIn(Trace& trace, const Target& target);
std::optional<TensorQuantization> quantizationIn(Trace& trace, const Target& target);

/// The real numbers that a quantised tensor stands for. Fails if quantizationIn() gives nothing.
Tensor dequantizedIn(Trace& trace, const Target& target);

}  // namespace relayscope
