#include "core/export/onnx/mixed/mixer.h"

#include <algorithm>

namespace relayscope::to_onnx {
namespace {

void addOnce(Names& names, const std::string& name) {
  if (!holds(names, name)) names.push_back(name);
}

}  // namespace

File withoutDefaults(File file) {
  const bool listsAll = file.irVersion != 0 && file.irVersion < kFirstIrWithDefaults;
  NameSet weights;
  for (const Initializer& initializer : file.graph.initializers) {
    if (listsAll || (initializer.value && isFloat(initializer.value.dtype()))) weights.insert(initializer.name);
  }
  std::erase_if(file.graph.inputs, [&](const Port& input) { return weights.contains(input.name); });
  if (listsAll) file.irVersion = kFirstIrWithDefaults;
  return file;
}

Mixer::Mixer(File source, DType dtype)
    : source_(withoutDefaults(std::move(source))), flow_(source_, source_.graph), dtype_(dtype) {}

void Mixer::addUnit(const std::vector<const Node*>& nodes, const Flow& flow) {
  size_t place = units_.size();
  for (const Node* node : nodes) {
    if (places_.contains(node->layer)) place = places_[node->layer];
  }
  Unit& unit = place < units_.size() ? units_[place] : units_.emplace_back();
  for (const Node* node : nodes) {
    if (!node->layer.empty() && places_.emplace(node->layer, place).second) unit.layers.push_back(node->layer);
  }
  const auto isInside = [&](const Node* node) { return node != nullptr && holds(unit.layers, node->layer); };
  for (const Node* node : nodes) {
    for (const std::string& input : node->inputs) {
      const Use& use = flow[input];
      if (use.isFloat32() && !use.constant && !isInside(use.maker)) addOnce(unit.inputs, input);
    }
    for (const std::string& output : node->outputs) {
      const Use& use = flow[output];
      if (use.isFloat32() && (use.isOutput || !std::ranges::all_of(use.readers, isInside))) {
        addOnce(unit.outputs, output);
      }
    }
  }
}

void Mixer::addFixed(const Node& node, std::string_view reason) {
  if (node.layer.empty() || (!fixed_.empty() && fixed_.back().layer == node.layer)) return;
  fixed_.push_back({node.layer, std::string(reason)});
}

Names computedFloats(const File& file) {
  const Flow flow(file, file.graph);
  Names names;
  for (const Port& input : file.graph.inputs) names.push_back(input.name);
  for (const Node& node : file.graph.nodes) names.insert(names.end(), node.outputs.begin(), node.outputs.end());
  std::erase_if(names, [&](const std::string& name) {
    return !flow[name].isFloat32() || flow[name].constant || !flow[name].isUsed();
  });
  return names;
}

int64_t opsetFor(DType dtype, Form form) {
  if (dtype == DType::Float16) return 0;
  // Opset 13 has scales per channel and casts to bfloat16, and opset 22 has convolutions of it.
  return dtype == DType::BFloat16 && form == Form::Native ? 22 : 13;
}

}  // namespace relayscope::to_onnx
