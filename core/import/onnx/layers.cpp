#include "core/import/onnx/layers.h"

namespace relayscope::onnx {
namespace {

/// PyTorch's dynamo exporter lists the modules from the outermost in, and then the operator's own node:
/// "['', 'layer1', 'layer1.0', 'layer1.0.conv1', 'conv2d']".
std::string scopeFromList(std::string_view list) {
  const size_t end = list.rfind("', '");
  const size_t start = end == std::string_view::npos || end == 0 ? std::string_view::npos : list.rfind('\'', end - 1);
  return start == std::string_view::npos ? "" : std::string(list.substr(start + 1, end - start - 1));
}

/// PyTorch's older exporter writes "/layer1/layer1.0/conv1/Conv" for the module layer1.0.conv1: a numbered child
/// repeats its parent. Other exporters' paths, which have no slash in front, stay as they are.
std::string scopeFromName(std::string_view name) {
  const size_t last = name.rfind('/');
  if (last == std::string_view::npos) return "";
  if (!name.starts_with('/')) return std::string(name.substr(0, last));
  std::string scope;
  std::string_view previous;
  for (size_t start = 1; start < last;) {
    const std::string_view part = name.substr(start, name.find('/', start) - start);
    const bool repeats = !previous.empty() && part.starts_with(concat(previous, '.'));
    scope += repeats ? part.substr(previous.size()) : concat(scope.empty() ? "" : ".", part);
    previous = part;
    start += part.size() + 1;
  }
  return scope;
}

/// Without the optional ones that are left out.
std::vector<std::string> tensorNames(const Names& names, std::string_view prefix) {
  std::vector<std::string> given;
  for (const std::string_view name : names) {
    if (!name.empty()) given.push_back(concat(prefix, name));
  }
  return given;
}

/// Activations of eight bits are about as precise as bfloat16, which has eight significant ones.
DType precisionOf(const NodeProto& node) {
  if (node.opType == "DynamicQuantizeLSTM") return DType::BFloat16;
  const auto level = std::ranges::find(node.attributes, "accuracy_level", &AttributeProto::name);
  if (level == node.attributes.end() || level->ints.empty() || level->ints[0] < 2) return DType::Float64;
  return level->ints[0] == 2 ? DType::Float16 : DType::BFloat16;
}

}  // namespace

LayerRecord layerOf(const NodeProto& node, std::string_view prefix) {
  LayerRecord layer{.name = concat(prefix, node.name),
                    .op = std::string(node.opType),
                    .inputs = tensorNames(node.inputs, prefix),
                    .outputs = tensorNames(node.outputs, prefix),
                    .precision = precisionOf(node)};
  if (node.name.empty()) layer.name = layer.outputs.empty() ? layer.op : layer.outputs[0];
  // What a function's nodes say of their scope holds for only one of its calls.
  if (prefix.empty()) layer.scope = node.nameScopes.empty() ? scopeFromName(node.name) : scopeFromList(node.nameScopes);
  return layer;
}

}  // namespace relayscope::onnx
