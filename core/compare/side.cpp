#include "core/compare/side.h"

#include "core/run/trace_facts.h"

namespace relayscope::compare {
namespace {

void appendPaths(const Value& value, const std::string& path, std::vector<std::string>& paths) {
  if (value.isTensor()) return paths.push_back(path);
  if (value.isTuple()) {
    for (size_t i = 0; i < value.fields().size(); ++i) appendPaths(value.fields()[i], concat(path, ".", i), paths);
    return;
  }
  for (size_t i = 0, count = flattenValue(value).size(); i < count; ++i) paths.push_back(concat(path, ".", i));
}

}  // namespace

std::vector<std::string> leafPaths(const Value& value) {
  std::vector<std::string> paths;
  appendPaths(value, "", paths);
  return paths;
}

DType coarser(DType left, DType right) {
  for (const DType dtype : {DType::BFloat16, DType::Float16, DType::Float32}) {
    if (left == dtype || right == dtype) return dtype;
  }
  return DType::Float64;
}

Side::Side(std::shared_ptr<Trace> trace, bool byNode)
    : FlatGraph(trace->plan().program(), trace->plan().model->names().listed(), trace->plan().key.given),
      trace_(std::move(trace)),
      isByLayer_(!byNode && model().layers().fromFile()),
      nodes_(size()) {
  for (const NodeId id : trace_->readable()) nodes_[id].readable = true;
  if (isByLayer_) findLayers();
  inferPrecision();
}

void Side::findLayers() {
  const LayerTable& layers = model().layers();
  for (const NodeId id : model().names().listed()) nodes_[id].layer = layers.of(id);
  // The call of a fused function does the work of its convolution, but holds the result of its last layer.
  for (const Layer& layer : layers.all()) {
    if (layer.result == kNoId || layer.nodes.empty() || layers.nameOf(layer.result) != layer.name) continue;
    if (isListed(layer.result)) nodes_[layer.result].layer = &layer;
  }
}

std::string Side::phraseFor(NodeId id) const {
  return isInner(id) && layerOf(id) != nullptr ? "a step inside " + layerOf(id)->name : labelOf(id);
}

void Side::inferPrecision() {
  for (const NodeId id : order()) {
    Note& node = nodes_[id];
    const bool isCall = expr(id).kind == ExprKind::Call;
    node.afterQuantization =
        expr(id).op != nullptr && !is(expr(id).op, QuantizationRule::None, QuantizationRule::Keeps);
    if (isCall && typeOf(id).isTensor() && !plan().precomputed[id])
      node.precision = coarser(node.precision, typeOf(id).dtype());
    for (const NodeId input : (*this)[id].inputs) {
      node.precision = coarser(node.precision, nodes_[input].precision);
      node.afterQuantization = node.afterQuantization || nodes_[input].afterQuantization;
    }
  }
}

bool Side::has(NodeId id) const {
  if (nodes_[id].readable) return true;
  if (plan().program().nodes[id].enclosure != kNoId && expr(id).kind != ExprKind::Constant) return false;
  return trace_->values[id] || ((*this)[id].computable && (trace_->evaluated[id] || trace_->reused[id]));
}

Value Side::value(NodeId id) const { return nodes_[id].readable ? trace_->get({id}) : trace_->obtain(id); }

Tensor Side::leaf(NodeId id, size_t index) const {
  const std::vector<Tensor> leaves = flattenValue(value(id));
  return index < leaves.size() ? leaves[index] : Tensor();
}

std::string Side::layoutOf(NodeId id, const Shape& shape) const {
  const LayoutFacts::Fact* found = trace_->plan().facts().layout().of(id, shape);
  if (found != nullptr && found->letters.size() != shape.size()) return "";
  // Converters move the inputs of a convolution's weights as they do an activation's channels.
  if (found != nullptr && found->letters.find('O') == std::string::npos) return found->letters;
  return shape.size() == 3 ? "NCW" : shape.size() == 4 ? "NCHW" : shape.size() == 5 ? "NCDHW" : "";
}

std::optional<Quantization> Side::quantizationOf(NodeId id) const {
  const auto found = trace_->plan().facts().quantization().of(id, typeOf(id), readerOf(*trace_));
  return found ? found->alongOneAxis() : std::nullopt;
}

double Side::stepBehind(NodeId id) const {
  const std::vector<NodeId>& inputs = (*this)[id].inputs;
  if (!is(expr(id).op, QuantizationRule::Dequantizes) || inputs.empty() || !isRounded(inputs[0])) return 0;
  const Tensor scale = readerOf(*trace_)(inputs[expr(id).op->operands.find(OperandRole::Scale).value_or(1)]);
  return scale ? largestStep(Quantization::of(scale, Tensor::zeros(DType::Int32, {}))) : 0;
}

}  // namespace relayscope::compare
