#include "core/export/onnx/translate/opsets.h"

#include <algorithm>

#include "core/base/elements.h"
#include "core/export/onnx/translate.h"
#include "core/export/onnx/translate/words.h"

namespace relayscope::to_onnx {
namespace {

constexpr std::string_view kOnFloats =
    "Acos Acosh Asin Asinh Atan Atanh AveragePool BatchNormalization Ceil Col2Im Conv ConvTranspose Cos Cosh DFT "
    "Det Erf Exp Floor Gemm GlobalAveragePool GlobalMaxPool GridSample InstanceNormalization IsInf IsNaN "
    "LRN "
    "LayerNormalization LeakyRelu Log LogSoftmax LpPool MaxPool MaxRoiPool PRelu Pow Reciprocal ReduceLogSumExp Relu "
    "Resize Round "
    "Sigmoid Sin Sinh Softmax Softplus Sqrt Tan Tanh";
constexpr std::string_view kOnNumbers =
    "Abs Add ArgMax ArgMin Clip CumSum Div Einsum Equal Greater GreaterOrEqual Less LessOrEqual MatMul Max Min Mod Mul "
    "Neg NonZero Range ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ScatterElements ScatterND Sign Sub TopK "
    "Trilu Where";

constexpr int64_t kFirstWithBroadcasting = 7;

struct Arrival {
  int64_t opset;
  /// New operators, or those of which we write only the form from then on.
  std::string_view operators;
  /// Those that take more than float32 and float16 from then on.
  std::string_view onOtherDTypes = {};
  std::string_view attributes = {};
};

constexpr Arrival kArrivals[] = {
    {8, "Expand Max Min"},
    {9, "Acosh Asinh Atanh ConstantOfShape Cosh Erf IsNaN NonZero Sign Sinh Where", "Flatten Greater Less MatMul"},
    {10, "ConvInteger DequantizeLinear IsInf MatMulInteger Mod QuantizeLinear ReverseSequence", "", "ceil_mode"},
    {11,
     "BitShift CumSum DepthToSpace Det DynamicQuantizeLinear Equal GatherElements GatherND If Loop NonMaxSuppression "
     "Range Round ScatterElements ScatterND TopK Unique",
     "Pad"},
    {12, "Einsum GreaterOrEqual LessOrEqual", "Clip Max Min", "batch_dims select_last_index"},
    {13, "Resize"},
    {14, "Trilu", "", "allowzero"},
    {16, "GridSample RoiAlign", "", "reduction"},
    {17, "DFT LayerNormalization"},
    {18, "BitwiseAnd BitwiseNot BitwiseOr BitwiseXor Col2Im", "", "antialias keep_aspect_ratio_policy num_outputs"},
};

/// Before `opset`, the inputs after the first were these attributes.
struct Move {
  int64_t opset;
  std::string_view operators;
  const char* attributes[3];
};

constexpr Move kMoves[] = {
    {10, "Slice", {"starts", "ends", "axes"}},
    {11, "Clip", {"min", "max"}},
    {11, "Pad", {"pads", "value"}},
    {13, "ReduceSum Squeeze Unsqueeze", {"axes"}},
    {13, "Split", {"split"}},
    {18, "ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd", {"axes"}},
};

/// The first opset that has what a node's own attributes and operands ask for, where the tables do not tell.
int64_t opsetOfForm(const Draft& draft) {
  const Node& node = draft.node;
  const auto says = [&](const char* name, std::string_view values) {
    const Attribute* found = node.attribute(name);
    return found != nullptr && !found->strings.empty() && hasWord(values, found->strings[0]);
  };
  if (says("mode", "wrap") || says("coordinate_transformation_mode", "half_pixel_symmetric")) return 19;
  if (says("reduction", "min max")) return 18;
  if (node.attribute("dilations") != nullptr) {
    if (node.op == "AveragePool") return 19;
    if (node.op == "LpPool") return 18;
    if (node.op == "MaxPool") return 10;
  }
  if (node.op == "LpPool" && node.attribute("ceil_mode") != nullptr) return 18;
  if (node.op == "MaxPool" && draft.outputs.size() > 1) return 8;
  if (node.op == "Resize" && node.attribute("axes") != nullptr) return 18;
  if (node.op == "Pad" && draft.inputs.size() > 3) return 18;
  if (node.op == "Pad" && draft.inputs[0].dtype() == DType::Bool) return 13;
  if (node.op == "GridSample" && draft.inputs[0].rank() != 4) return 20;
  if (node.op == "Gemm" && draft.inputs.size() < 3) return 11;
  if (hasWord("QuantizeLinear DequantizeLinear", node.op) && draft.inputs[1].rank() > 0) return 13;
  // Earlier, these worked on all the axes from `axis` on together.
  if (hasWord("Softmax LogSoftmax", node.op) &&
      node.attribute("axis")->ints[0] + 1 != std::ssize(draft.inputs[0].shape())) {
    return 13;
  }
  return kFirstWithBroadcasting;
}

int64_t leastOpset(const Draft& draft) {
  const Node& node = draft.node;
  int64_t least = opsetOfForm(draft);
  const Wire first = draft.inputs[node.op == "Loop" ? 1 : 0];
  const bool isUsual = first.dtype() == DType::Float32 || first.dtype() == DType::Float16;
  for (const Arrival& arrival : kArrivals) {
    const bool isNew = hasWord(arrival.operators, node.op) || (!isUsual && hasWord(arrival.onOtherDTypes, node.op)) ||
                       std::ranges::any_of(node.attributes, [&](const Attribute& each) {
                         return hasWord(arrival.attributes, each.name);
                       });
    if (isNew) least = std::max(least, arrival.opset);
  }
  const bool hasBrainFloats = first.dtype() == DType::BFloat16 || draft.outputs[0].dtype() == DType::BFloat16;
  return hasBrainFloats ? std::max<int64_t>(least, hasWord("Identity If Loop", node.op) ? 16 : 13) : least;
}

void moveToAttributes(Draft& draft, const Move& move) {
  for (size_t i = 1; i < draft.inputs.size(); ++i) {
    const Wire input = draft.inputs[i];
    if (!input) continue;
    if (i > std::size(move.attributes) || input.known() == nullptr) throw NeedsOpset{move.opset};
    const char* name = move.attributes[i - 1];
    if (isFloat(input.dtype())) {
      // An attribute is a float32.
      if (input.dtype() == DType::Float64) throw NeedsOpset{move.opset};
      draft.node.attributes.push_back(Attribute::real(name, elementsOf<double>(*input.known())[0]));
    } else {
      draft.node.attributes.push_back(Attribute::integers(name, elementsOf<int64_t>(*input.known())));
    }
  }
  draft.inputs.resize(1);
}

}  // namespace

DType workingDType(std::string_view op, DType dtype) {
  if (op == "Pad" && isInteger(dtype) && bytesPerElement(dtype) == 2) return DType::Int32;
  const bool isOnFloats = hasWord(kOnFloats, op);
  if (!isOnFloats && !hasWord(kOnNumbers, op)) return dtype;
  if (isFloat(dtype)) {
    const bool takesHalves = dtype == DType::Float16 && !hasWord("CumSum IsInf Range", op);
    return dtype == DType::Float64 || takesHalves ? dtype : DType::Float32;
  }
  if (bytesPerElement(dtype) < 4) return isOnFloats ? DType::Float32 : DType::Int32;
  return isOnFloats ? DType::Float64 : dtype == DType::UInt32 ? DType::Int64 : dtype;
}

bool isAvailable(Wire x, std::string_view name) {
  return std::ranges::none_of(kArrivals, [&](const Arrival& arrival) {
    return arrival.opset > x->sketch->opset && (hasWord(arrival.operators, name) || hasWord(arrival.attributes, name));
  });
}

void fitToOpset(Draft& draft, int64_t opset) {
  if (const int64_t least = leastOpset(draft); least > opset) throw NeedsOpset{least};
  Node& node = draft.node;
  for (const Move& move : kMoves) {
    if (opset < move.opset && hasWord(move.operators, node.op)) moveToAttributes(draft, move);
  }
  if (opset >= 20) {
    if (node.op == "DFT") node.attributes.pop_back();  // The axis is last, and is now by default the one that we name.
  } else if (node.op == "GridSample") {
    // The mode is first.
    if (std::string& mode = node.attributes[0].strings[0]; mode != "nearest") mode.insert(0, "bi");
  }
}

}  // namespace relayscope::to_onnx
