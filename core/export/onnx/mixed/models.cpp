#include "core/export/onnx/mixed/models.h"

#include <algorithm>

#include "core/export/onnx/encode.h"
#include "core/export/onnx/export.h"
#include "core/export/onnx/mixed/flow.h"
#include "core/formats/binary.h"
#include "core/import/onnx/import.h"
#include "core/model/ports.h"

namespace relayscope::to_onnx {
namespace {

/// `layers` has, for a tensor's name, the layers that make a tensor of that name, the first of them last.
void nameInnerLayers(Node& outer, std::unordered_map<std::string, Names>& layers) {
  // The import reads an If's branches in this order, whichever the file has first.
  for (const bool isElse : {false, true}) {
    for (Attribute& attribute : outer.attributes) {
      if (attribute.graphs.empty() || (attribute.name == "else_branch") != isElse) continue;
      for (Node& node : attribute.graphs[0].nodes) {
        if (node.outputs.empty()) continue;
        Names& makers = layers[node.outputs[0]];
        if (node.layer.empty() && !makers.empty()) node.layer = makers.back();
        if (makers.size() > 1) makers.pop_back();
        nameInnerLayers(node, layers);
      }
    }
  }
}

}  // namespace

File fileToMix(const Model& model, int64_t leastOpset) {
  File file = fileOf(model, {.leastOpset = leastOpset, .inlinesFunctions = true});
  // The results of an If that ends the model belong to no node.
  for (const relayscope::Port& output : outputsOf(model)) {
    if (Type& type = file.types[output.name]; type.isUnknown()) type = output.type;
  }
  std::unordered_map<std::string, Names> layers;
  NameSet typed;
  for (const Layer& layer : model.layers().all()) {
    if (layer.parent == nullptr || layer.outputs.empty() || !model.layers().fromFile()) continue;
    Names& makers = layers[layer.outputs[0]];
    makers.insert(makers.begin(), layer.name);
    for (const NodeId id : layer.results) {
      const Type& type = model.deductions()[id].type;
      for (const std::string& tensor : model.program().expr(id).origin.tensors) {
        if (!holds(layer.outputs, tensor)) continue;
        if (file.types.emplace(tensor, type).second) typed.insert(tensor);
        // Two branches may use one name for unlike tensors.
        Type& known = file.types[tensor];
        if (typed.contains(tensor) && (!type.isTensor() || known.dtype() != type.dtype())) known = {};
      }
    }
  }
  for (Node& node : file.graph.nodes) nameInnerLayers(node, layers);
  return file;
}

Model modelOf(File file) {
  // The import may need the values of short tensors.
  constexpr size_t kShort = 64;
  NamedTensors weights;
  Graph& graph = file.graph;
  NameSet listed;
  for (const Port& input : graph.inputs) listed.insert(input.name);
  std::erase_if(graph.initializers, [&](const Initializer& initializer) {
    const Tensor& value = initializer.value;
    if (!value || value.size() <= kShort || initializer.elementType != 0) return false;
    if (!listed.contains(initializer.name)) graph.inputs.push_back({initializer.name, Type::of(value)});
    weights.emplace_back(initializer.name, value.isDeferred() ? value : value.rowMajor());
    return true;
  });
  std::string bytes;
  for (const Piece& piece : encode(file, "").model) {
    bytes += piece.bytes;
    if (piece.tensor) bytes += asText(piece.elements().bytes());
  }
  ImportedOnnx imported = importOnnx(asBytes(bytes), {});
  imported.loaded.bound.insert(imported.loaded.bound.end(), weights.begin(), weights.end());
  Model model = relayscope::modelOf(std::move(imported.loaded));
  model.noteSource(std::move(imported.source));
  return model;
}

}  // namespace relayscope::to_onnx
