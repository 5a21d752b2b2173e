#include "core/compare/side.h"

#include <algorithm>

#include "core/base/elements.h"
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

Tensor leafOf(const Value& value, size_t index) {
  const std::vector<Tensor> leaves = value ? flattenValue(value) : std::vector<Tensor>();
  return index < leaves.size() ? leaves[index] : Tensor();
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
  for (const NodeId id : order()) {
    if (expr(id).kind == ExprKind::If) findTakenBranch(id);
    findHistory(id);
  }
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

void Side::findTakenBranch(NodeId id) {
  const Program& program = plan().program();
  const NodeId condition = program.nodes[id].arguments[0];
  if (program.nodes[id].function != program.main || plan().key.given.contains(id) || !has(condition)) return;
  const bool holds = elementAt<int64_t>(leaf(condition, 0), 0) != 0;
  nodes_[id].taken = program.blocks[program.graph.nodes[id].inner[holds ? 0 : 1]].result;
}

std::span<const NodeId> Side::sourcesOf(NodeId id) const {
  return isBranch(id) ? std::span(&nodes_[id].taken, 1) : std::span<const NodeId>((*this)[id].inputs);
}

void Side::findHistory(NodeId id) {
  Note& node = nodes_[id];
  const Operator* op = expr(id).op;
  const Type type = leadingType(typeOf(id));
  const std::span<const NodeId> sources = sourcesOf(id);
  node.afterQuantization = quantizes(id) || node.hidesQuantizer;
  node.afterRandom = draws(id) || node.hidesDraws;
  node.afterOrdering = is(op, Family::Sorting, Family::Detection);
  node.afterThreshold =
      node.afterQuantization || node.afterOrdering ||
      is(op, Computation::Order, Computation::Round, Computation::Compare, Computation::Remainder, Computation::Cast);
  if (type.isTensor() && isInteger(type.dtype()) && bytesPerElement(type.dtype()) <= 2) {
    const bool isWeight = sources.empty() && plan().invariant[id] && type.shape().size() > 1;
    node.holdsLevels = isWeight || node.afterQuantization || (!sources.empty() && nodes_[sources[0]].holdsLevels);
  }
  if (expr(id).kind == ExprKind::Call && typeOf(id).isTensor() && !plan().precomputed[id])
    node.precision = coarser(node.precision, type.dtype());
  if (const Layer* layer = model().layers().of(id); layer != nullptr && !plan().invariant[id])
    node.precision = coarser(node.precision, layer->precision);
  // No probe reaches into a loop, so one that quantises is taken to compute with eight significant bits.
  if (node.hidesQuantizer) node.precision = DType::BFloat16;
  const NodeId enclosure = plan().program().nodes[id].enclosure;
  if (!(*this)[id].computable && enclosure != kNoId) {
    if (is(op, QuantizationRule::Quantizes, QuantizationRule::Rounds)) nodes_[enclosure].hidesQuantizer = true;
    if (draws(id)) nodes_[enclosure].hidesDraws = true;
  }
  for (const NodeId source : sources) {
    const Note& before = nodes_[source];
    node.precision = coarser(node.precision, before.precision);
    node.afterQuantization = node.afterQuantization || before.afterQuantization;
    node.afterRandom = node.afterRandom || before.afterRandom;
    node.afterOrdering = node.afterOrdering || before.afterOrdering;
    node.afterThreshold = node.afterThreshold || before.afterThreshold;
  }
}

bool Side::isInQuantizingLoop(NodeId id) const {
  const NodeId enclosure = plan().program().nodes[id].enclosure;
  return !(*this)[id].computable && enclosure != kNoId && nodes_[enclosure].hidesQuantizer;
}

bool Side::quantizes(NodeId id) const {
  const Operator* op = expr(id).op;
  return op != nullptr && (!is(op, QuantizationRule::None, QuantizationRule::Keeps) || readsLevels(id, 0));
}

bool Side::readsLevels(NodeId id, size_t position) const {
  const Operator* op = expr(id).op;
  const std::vector<NodeId>& inputs = (*this)[id].inputs;
  if (op == nullptr || position >= inputs.size()) return false;
  const Type& operand = typeOf(inputs[position]);
  if (!operand.isTensor() || !isInteger(operand.dtype()) || bytesPerElement(operand.dtype()) > 2) return false;
  if (is(op, QuantizationRule::Dequantizes, QuantizationRule::Requantizes, QuantizationRule::Accumulates))
    return op->operands[position] == OperandRole::Data || op->operands[position] == OperandRole::Weight;
  // Blocks of weights are scaled by plain arithmetic. A single level is a zero point.
  const bool widens = typeOf(id).isTensor() && bytesPerElement(typeOf(id).dtype()) > 1;
  return is(op, Computation::Cast) && position == 0 && widens && nodes_[inputs[0]].holdsLevels &&
         !operand.shape().empty();
}

bool Side::has(NodeId id) const {
  if (nodes_[id].readable) return true;
  if (plan().program().nodes[id].enclosure != kNoId && expr(id).kind != ExprKind::Constant) return false;
  return trace_->values[id] || trace_->evaluated[id] || trace_->reused[id];
}

Value Side::value(NodeId id) const { return nodes_[id].readable ? trace_->get({id}) : trace_->obtain(id); }

Tensor Side::leaf(NodeId id, size_t index) const { return leafOf(value(id), index); }

std::string Side::layoutOf(NodeId id, const Shape& shape) const {
  const LayoutFacts::Fact* found = trace_->plan().facts().layout().of(id, shape);
  if (found != nullptr && found->letters.size() != shape.size()) return "";
  // Converters move the inputs of a convolution's weights as they do an activation's channels.
  if (found != nullptr && found->letters.find('O') == std::string::npos) return found->letters;
  return shape.size() == 3 ? "NCW" : shape.size() == 4 ? "NCHW" : shape.size() == 5 ? "NCDHW" : "";
}

size_t Side::channelAxisOf(NodeId id, const Shape& shape) const {
  if (shape.size() < 2) return shape.size();
  const Strides steps = trace_->plan().facts().layout().channelStepsOf(id, shape);
  const auto axis = std::ranges::find_if(steps, [](int64_t step) { return step != 0; });
  if (axis != steps.end()) return static_cast<size_t>(axis - steps.begin());
  // A sequence has its features last, and attention its heads second.
  return shape.size() <= 3 ? shape.size() - 1 : 1;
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
