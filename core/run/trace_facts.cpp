#include "core/run/trace_facts.h"

namespace relayscope {
namespace {

/// The node that makes a field. The fields of an operator's result share that call's facts.
NodeId makerOf(Plan& plan, const Target& target) {
  NodeId id = plan.facts().makerOf(target.node);
  for (const uint32_t field : target.fields) {
    const std::vector<NodeId>& fields = plan.program().nodes[id].arguments;
    if (plan.program().expr(id).kind == ExprKind::Tuple && field < fields.size())
      id = plan.facts().makerOf(fields[field]);
  }
  return id;
}

}  // namespace

QuantizationFacts::Reader readerOf(Trace& trace) {
  return [&trace](NodeId id) {
    const bool isInMain = trace.plan().program().nodes[id].enclosure == kNoId;
    Value value;
    if (trace.values[id] || (isInMain && (trace.evaluated[id] || trace.reused[id]))) {
      value = trace.obtain(id);
    } else if (trace.has({id})) {
      value = trace.get({id});
    }
    return value && value.isTensor() ? value.tensor().rowMajor() : Tensor();
  };
}

const LayoutFacts::Fact* layoutIn(Trace& trace, const Target& target) {
  const Value value = trace.get(target);
  if (!value.isTensor()) return nullptr;
  return trace.plan().facts().layout().of(makerOf(trace.plan(), target), value.tensor().shape());
}

std::optional<TensorQuantization> quantizationIn(Trace& trace, const Target& target) {
  const Value value = trace.get(target);
  if (!value.isTensor()) return std::nullopt;
  return trace.plan().facts().quantization().of(makerOf(trace.plan(), target), Type::of(value.tensor()),
                                                readerOf(trace));
}

Tensor dequantizedIn(Trace& trace, const Target& target) {
  const std::optional<TensorQuantization> quantization = quantizationIn(trace, target);
  if (!quantization) {
    fail(ErrorCode::Argument, "the model gives no scale and zero point for ",
         trace.plan().model->layers().nameOf(target.node));
  }
  return quantization->dequantize(trace.get(target).tensor());
}

}  // namespace relayscope
