#include "core/compare/levels.h"

#include <algorithm>

#include "core/base/characters.h"

namespace relayscope::compare {
namespace {

constexpr std::string_view kProducts =
    "qnn.conv2d qnn.conv2d_transpose qnn.dense qnn.contrib_dense_pack qnn.batch_matmul";
constexpr std::string_view kBinary = "qnn.add qnn.subtract qnn.mul";
/// These keep the scale and each element's axes; the next keep only the scale.
constexpr std::string_view kInPlace =
    "clip cast copy nn.bias_add nn.relu nn.pad nn.max_pool1d nn.max_pool2d nn.max_pool3d nn.avg_pool2d"
    " nn.global_avg_pool2d nn.global_max_pool2d nn.adaptive_avg_pool2d image.resize2d annotation.stop_fusion"
    " onnx.max_pool_values";
constexpr std::string_view kMoving =
    "reshape squeeze expand_dims transpose strided_slice nn.batch_flatten layout_transform mean max split"
    " nn.depth_to_space nn.space_to_depth";

bool holdsIntegers(const Type& type) {
  return type.isTuple() ? !type.parts().empty() && holdsIntegers(type.parts()[0])
                        : type.isTensor() && isInteger(type.dtype());
}

bool isSingle(const Type& type) { return type.isTensor() && elementCount(type.shape()) == 1; }

bool isOnnxQuantize(const ExprNode& node) { return node.op != nullptr && node.symbol == "onnx.quantize"; }

/// ONNX's QLinearConv and its kin are read as `quantize(sums * (scale / resultScale), 1, zero)`. This gives
/// `resultScale`, or kNoId for any other data.
NodeId findAppliedScale(const Side& side, NodeId data) {
  for (const std::string_view op : {"multiply", "divide"}) {
    if (side.expr(data).symbol != op || side[data].inputs.size() != 2) return kNoId;
    data = side[data].inputs[1];
  }
  return side.has(data) && isSingle(side.typeOf(data)) ? data : kNoId;
}

bool isQuantizedCall(const ExprNode& node) {
  return node.op != nullptr && node.symbol.starts_with("qnn.") && !node.symbol.starts_with("qnn.simulated");
}

}  // namespace

double largestStep(const Quantization& quantization) {
  const std::vector<float>& scales = quantization.scales.values;
  return scales.empty() ? 0 : *std::max_element(scales.begin(), scales.end());
}

Levels::Levels(const Side& side) : side_(side), statements_(side.size()), rounded_(side.size()) {
  const auto carries = [&](NodeId id) {
    if (!side[id].computable || side[id].inputs.empty()) return false;
    const ExprNode& node = side.expr(id);
    return holdsIntegers(side.typeOf(id)) && holdsIntegers(side.typeOf(side[id].inputs[0])) &&
           (node.kind != ExprKind::Call || text::isListed(node.symbol, kInPlace) ||
            text::isListed(node.symbol, kMoving));
  };
  const auto carry = [&](NodeId through, NodeId from, NodeId to) {
    if (statements_[to].call != kNoId || side.expr(through).kind == ExprKind::Tuple) return;
    statements_[to] = statements_[from];
    statements_[to].moved = statements_[from].moved || text::isListed(side.expr(through).symbol, kMoving);
  };
  for (const NodeId id : side.order()) {
    const ExprNode& node = side.expr(id);
    if (isQuantizedCall(node) && holdsIntegers(side.typeOf(id))) statements_[id] = {id};
    if (isOnnxQuantize(node) && side[id].inputs.size() > 1 && isSingle(side.typeOf(side[id].inputs[1])))
      statements_[id] = {id};
    if (carries(id)) carry(id, side[id].inputs[0], id);
  }
  // What no call has spoken for, such as an input, goes by the calls that read it.
  for (auto id = side.order().rbegin(); id != side.order().rend(); ++id) {
    if (side[*id].inputs.empty()) continue;
    const NodeId data = side[*id].inputs[0];
    if (carries(*id)) carry(*id, *id, data);
    const bool speaks =
        isQuantizedCall(side.expr(*id)) && side.typeOf(data).isTensor() && holdsIntegers(side.typeOf(data));
    if (speaks && statements_[data].call == kNoId) statements_[data] = {*id, true};
  }
  for (const NodeId id : side.order()) {
    const ExprNode& node = side.expr(id);

    const Statement& statement = statements_[id];
    if (statement.call != kNoId) {
      rounded_[id] = statement.ofOperand || !text::isListed(side.expr(statement.call).symbol, kProducts);
    } else if (node.kind == ExprKind::Call &&
               (node.symbol.starts_with("fixed_point") || node.symbol.ends_with("quantize"))) {
      rounded_[id] = true;
    } else if (carries(id) || node.kind == ExprKind::Field || text::isListed(node.symbol, "add subtract concatenate")) {
      rounded_[id] = !side[id].inputs.empty() && rounded_[side[id].inputs[0]];
    }
  }
}

bool Levels::areRounded(NodeId id) const { return rounded_[id]; }

std::optional<Quantization> Levels::quantizationOf(NodeId id) const {
  const Statement& statement = statements_[id];
  if (statement.call == kNoId || !side_.typeOf(id).isTensor()) return std::nullopt;
  return read(statement, statement.moved ? Shape() : side_.typeOf(id).shape());
}

double Levels::stepBehind(NodeId id) const {
  const std::vector<NodeId>& inputs = side_[id].inputs;
  if (side_.expr(id).symbol != "qnn.dequantize" || inputs.empty() || !rounded_[inputs[0]]) return 0;
  const std::optional<Quantization> quantization = read({id, true}, side_.typeOf(id).shape());
  return quantization ? largestStep(*quantization) : 0;
}

std::optional<Quantization> Levels::read(const Statement& statement, const Shape& shape) const {
  const ExprNode& call = side_.expr(statement.call);
  const std::vector<NodeId>& operands = side_[statement.call].inputs;
  const bool isProduct = text::isListed(call.symbol, kProducts);
  const bool isBinary = text::isListed(call.symbol, kBinary);
  size_t scale = statement.ofOperand ? 1 : 3;
  if (text::isListed(call.symbol, "qnn.quantize onnx.quantize")) scale = 1;
  if (isBinary) scale = statement.ofOperand ? 2 : 6;
  if (isProduct) scale = 4;
  const auto isTensor = [&](size_t operand) {
    return operand < operands.size() && side_.has(operands[operand]) && side_.value(operands[operand]).isTensor();
  };
  const auto tensor = [&](size_t operand) { return side_.value(operands[operand]).tensor().rowMajor(); };
  if (!isTensor(scale) || !isTensor(scale + 1) || (isProduct && !isTensor(2))) return std::nullopt;

  Quantization result = Quantization::of(tensor(scale), tensor(isProduct ? 2 : scale + 1));
  // ONNX's integer operators are read with a scale of 1 that only fills the place, and is applied elsewhere.
  if (result.scales.values == std::vector{1.0F} && (isProduct || isOnnxQuantize(call))) {
    const NodeId applied = isProduct ? kNoId : findAppliedScale(side_, operands[0]);
    if (applied == kNoId) return std::nullopt;
    result = Quantization::of(side_.leaf(applied, 0), tensor(scale + 1));
  }
  const Attribute* stated = findAttribute(call.attributes, "axis");
  int64_t axis = stated == nullptr ? -1 : stated->whole;
  if (isProduct) {
    const size_t channels = side_.layoutOf(statement.call, shape.size()).find('C');
    if (call.symbol.starts_with("qnn.conv") && channels != std::string::npos) axis = static_cast<int64_t>(channels);
  }
  if (isProduct && !statement.ofOperand) {
    const auto data = static_cast<float>(largestStep(result));
    result = Quantization::of(tensor(scale + 1), Tensor::zeros(DType::Int32, {}));
    for (float& weights : result.scales.values) weights *= data;
  }
  if (result.scales.isUniform() && result.zeroPoints.isUniform()) return result;

  result.axis = static_cast<size_t>(axis < 0 ? axis + static_cast<int64_t>(shape.size()) : axis);
  const auto fits = [&](size_t count) { return count == 1 || std::cmp_equal(count, shape[result.axis]); };
  const bool spansAxis = result.axis < shape.size() && !isOnnxQuantize(call) && fits(result.scales.values.size()) &&
                         fits(result.zeroPoints.values.size());
  return spansAxis ? std::optional(result) : std::nullopt;
}

}  // namespace relayscope::compare
