#include "core/export/onnx/opsets.h"

#include <algorithm>

#include "core/base/characters.h"

namespace relayscope::to_onnx {
namespace {

struct Change {
  int64_t opset;
  std::string_view operators;
};

/// Where an attribute went or became an input, a default changed, or the operator was withdrawn. Other versions only
/// allow more.
constexpr Change kChanges[] = {
    {9, "BatchNormalization Scan Upsample"},
    {10, "Affine Crop Dropout DynamicSlice ImageScaler ParametricSoftplus Scale ScaledTanh Slice TopK Upsample"},
    {11, "Clip Pad Resize Scatter"},
    {12, "Dropout"},
    {13, "Hardmax LogSoftmax ReduceSum Resize Softmax Split Squeeze Unsqueeze"},
    {16, "RoiAlign"},
    {18,
     "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSumSquare Split"},
    {20, "DFT GridSample"},
    {21, "GroupNormalization"},
};

/// Earlier ones broadcast by attributes.
constexpr int64_t kFirstModernOpset = 7;
constexpr int64_t kTrainingModeOpset = 14;

}  // namespace

bool keepsMeaning(const Node& node, int64_t fromOpset, int64_t toOpset) {
  const auto isPassed = [&](int64_t opset) { return node.domain.empty() && fromOpset < opset && opset <= toOpset; };
  if (isPassed(kFirstModernOpset)) return false;
  if (isPassed(kTrainingModeOpset) && node.op == "BatchNormalization" && node.outputs.size() > 1) return false;
  for (const Change& change : kChanges) {
    if (isPassed(change.opset) && text::isListed(node.op, change.operators)) return false;
  }
  const auto keeps = [&](const Node& inner) { return keepsMeaning(inner, fromOpset, toOpset); };
  return std::ranges::all_of(node.attributes, [&](const Attribute& attribute) {
    return attribute.graphs.empty() || std::ranges::all_of(attribute.graphs[0].nodes, keeps);
  });
}

}  // namespace relayscope::to_onnx
