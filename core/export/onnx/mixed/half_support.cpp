#include "core/export/onnx/mixed/half_support.h"

#include "core/export/onnx/mixed/flow.h"

namespace relayscope::to_onnx {
namespace {

struct LateSupport {
  int64_t float16;
  int64_t bfloat16;
  std::string_view ops;
};

constexpr int64_t kNever = INT64_MAX;

/// The first opsets with each dtype. ONNX's other operators have had float16 from the start, and bfloat16 since opset
/// 22 at the latest.
constexpr LateSupport kLateSupport[] = {
    {28, 28, "Celu"},
    {20, 20, "IsInf"},
    {0, 28, "Compress Einsum ReverseSequence Unique"},
    {0, kNever, "OneHot Scatter Shrink SimplifiedLayerNormalization"},
    // Their floats are scales or bits, or have a dtype that does not follow from an operand.
    {kNever, kNever,
     "BitCast BlackmanWindow DequantizeLinear DynamicQuantizeLinear HammingWindow HannWindow MelWeightMatrix "
     "QLinearConv QLinearMatMul QuantizeLinear TfIdfVectorizer Optional OptionalGetElement OptionalHasElement "
     "Affine Crop DynamicSlice ImageScaler ParametricSoftplus Scale ScaledTanh"},
};

constexpr std::string_view kMicrosoftFloat16 =
    "Attention BiasGelu EmbedLayerNormalization FastGelu FusedConv FusedGemm FusedMatMul GatherBlockQuantized Gelu "
    "GroupQueryAttention MatMulNBits MultiHeadAttention QuickGelu RotaryEmbedding SkipLayerNormalization "
    "SkipSimplifiedLayerNormalization";

}  // namespace

bool isBlockedByDefault(const Node& node) {
  return node.domain == "ai.onnx.ml" ||
         isOneOf(&node, "CumSum Max Min NonMaxSuppression RandomUniformLike Range RoiAlign TopK Upsample");
}

bool takesHalves(const Node& node, DType dtype, int64_t opset) {
  if (node.domain == "com.microsoft") return dtype == DType::Float16 && isOneOf(&node, kMicrosoftFloat16);
  if (!node.domain.empty() && node.domain != "ai.onnx") return false;
  // ONNX allows these, but onnxruntime's CPU refuses them.
  const Attribute* reduction = isOneOf(&node, "ScatterElements ScatterND") ? node.attribute("reduction") : nullptr;
  if (node.op == "EyeLike" || (reduction != nullptr && !holds(reduction->strings, "none"))) return false;
  for (const LateSupport& row : kLateSupport) {
    if (isOneOf(&node, row.ops)) return opset >= (dtype == DType::Float16 ? row.float16 : row.bfloat16);
  }
  return true;
}

bool isStatistic(const Node& node, size_t output) {
  return (output == 1 || output == 2) &&
         isOneOf(&node,
                 "LayerNormalization SimplifiedLayerNormalization SkipLayerNormalization "
                 "SkipSimplifiedLayerNormalization");
}

const char* dtypeAttributeOf(const Node& node) {
  if (node.op == "Cast") return "to";
  return isOneOf(&node, "Bernoulli RandomNormal RandomNormalLike RandomUniform") ? "dtype" : nullptr;
}

}  // namespace relayscope::to_onnx
