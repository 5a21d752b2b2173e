#include "core/compare/models/conversions.h"

#include <algorithm>

namespace relayscope::compare {
namespace {

bool holdsFloats(const Side& side, NodeId id) { return side.typeOf(id).isTensor() && isFloat(side.typeOf(id).dtype()); }

bool rescales(const Operator* op) {
  return is(op, Family::Quantization) &&
         is(op, QuantizationRule::Quantizes, QuantizationRule::Dequantizes, QuantizationRule::Requantizes);
}

bool converts(const Side& side, NodeId id) {
  const Operator* op = side.expr(id).op;
  if (side[id].inputs.empty()) return false;
  const NodeId input = side[id].inputs[0];
  if (is(op, Computation::Cast)) return holdsFloats(side, id) && holdsFloats(side, input);
  // Integers of four bits are clipped bytes.
  const bool narrows = is(op, Computation::Clamp) && holdsIntegers(side, id) &&
                       side.model().layers().of(input) == side.model().layers().of(id);
  return narrows || rescales(op);
}

}  // namespace

bool holdsIntegers(const Side& side, NodeId id) {
  return side.typeOf(id).isTensor() && isInteger(side.typeOf(id).dtype());
}

Conversions::Conversions(const Side& side) : side_(side), nodes_(side.size()) {
  for (NodeId id = 0; id < side.size(); ++id) nodes_[id].origin = id;
  for (const NodeId id : side.plan().program().parameters)
    nodes_[id].isLive = id == side.plan().program().parameters[0] || !side.plan().precomputed[id];
  for (const NodeId id : side.order()) {
    findData(id);
    if (!side.model().layers().fromFile() || !side.isListed(id)) continue;
    findConversion(id);
    findIntegerStep(id);
    findWeightProduct(id);
    hasAuxiliaries_ = hasAuxiliaries_ || isAuxiliary(id);
  }
}

void Conversions::findData(NodeId id) {
  const Operator* op = side_.expr(id).op;
  const std::vector<NodeId>& inputs = side_[id].inputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const OperandRole role = op != nullptr && i < op->operands.size() ? op->operands[i] : OperandRole::Data;
    if (!isLive(inputs[i]) || role == OperandRole::Like || role == OperandRole::Shape) continue;
    nodes_[id].isLive = true;
    nodes_[id].data.push_back(inputs[i]);
    nodes_[inputs[i]].readers.push_back(id);
  }
}

void Conversions::findConversion(NodeId id) {
  const LayerTable& layers = side_.model().layers();
  const Layer* layer = layers.of(id);
  if (layer == nullptr || layer->result != id) return;
  std::vector<NodeId> steps;
  NodeId source = id;
  for (; layers.of(source) == layer; source = side_[source].inputs[0]) {
    if (!converts(side_, source)) return;
    steps.push_back(source);
  }
  nodes_[id].source = source;
  // Inputs and weights are paired by themselves, so what converts one is an origin.
  if (layers.of(source) == nullptr || side_.expr(source).kind == ExprKind::Constant) return;
  for (const NodeId step : steps) nodes_[step].origin = originOf(source);
  nodes_[originOf(source)].forms.push_back(id);
}

void Conversions::findIntegerStep(NodeId id) {
  const Operator* op = side_.expr(id).op;
  const std::vector<NodeId>& data = dataOf(id);
  const auto isScale = [&](NodeId input) { return nodes_[input].isScale; };
  const auto isSums = [&](NodeId input) { return nodes_[input].isSums; };
  Note& node = nodes_[id];
  if (is(op, Family::Convolution, Family::Product)) {
    node.isSums = holdsIntegers(side_, id) && side_.isAfterQuantization(id);
  } else if (is(op, Family::Quantization)) {
    node.isScale = is(op, QuantizationRule::Rounds);
  } else if (!data.empty()) {
    node.isScale = std::ranges::all_of(data, isScale);
    node.isSums = std::ranges::all_of(data, isSums) && (holdsIntegers(side_, id) || is(op, Computation::Cast));
  }
}

void Conversions::findWeightProduct(NodeId id) {
  const std::vector<NodeId>& inputs = side_[id].inputs;
  const auto isUnfinished = [&](NodeId input) {
    return isWeightProduct(input) && (!side_.model().layers().isResult(input) || isIntegerStep(input));
  };
  nodes_[id].isWeightProduct = is(side_.expr(id).op, Family::Convolution, Family::Product)
                                   ? inputs.size() > 1 && isLive(inputs[0]) != isLive(inputs[1])
                                   : isWeightProduct(originOf(id)) || std::ranges::any_of(inputs, isUnfinished);
}

NodeId Conversions::deliveredFrom(NodeId origin) const {
  NodeId delivered = origin;
  const auto isForm = [&](NodeId reader) { return originOf(reader) == origin; };
  for (NodeId id = origin; !nodes_[id].readers.empty() && std::ranges::all_of(nodes_[id].readers, isForm);) {
    id = nodes_[id].readers[0];
    if (sourceOf(id) != kNoId && side_.isReadable(id)) delivered = id;
  }
  return delivered;
}

bool Conversions::isQuantized(NodeId origin) const {
  const auto isRounded = [&](NodeId id) { return holdsIntegers(side_, id) && side_.isRounded(id); };
  return side_.model().layers().fromFile() && (isRounded(origin) || std::ranges::any_of(formsOf(origin), isRounded));
}

NodeId Conversions::clampAfter(NodeId origin) const {
  const std::vector<NodeId>& readers = nodes_[deliveredFrom(origin)].readers;
  return readers.size() == 1 && is(side_.expr(readers[0]).op, Computation::Clamp) ? readers[0] : kNoId;
}

}  // namespace relayscope::compare
