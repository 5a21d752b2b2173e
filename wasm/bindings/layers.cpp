// Bindings for a model's layers.
#include "wasm/bindings/trace.h"

namespace relayscope::bindings {
namespace {

val textOrNull(const std::string& text) { return text.empty() ? val::null() : val(text); }

val layerNameOf(const Layer* layer) { return layer == nullptr ? val::null() : val(layer->name); }

val layers(const Model& model) {
  const auto nameOf = [&](NodeId id) { return model.names().nameOf(id); };
  return arrayOf(model.layers().all(), [&](const Layer& layer) {
    return objectOf({
        {"name", layer.name},
        {"op", layer.op},
        {"inputs", layer.inputs},
        {"outputs", layer.outputs},
        {"nodes", arrayOf(layer.nodes, nameOf)},
        {"scope", textOrNull(layer.scope)},
        {"parent", layerNameOf(layer.parent)},
        {"result", layer.result == kNoId ? val::null() : val(nameOf(layer.result))},
    });
  });
}

val layerOf(const Model& model, const val& name) {
  return layerNameOf(model.layers().of(targetFrom(model, name).node));
}

std::string describe(const Model& model, const val& name) {
  return model.layers().describe(targetFrom(model, name).node);
}

}  // namespace

EMSCRIPTEN_BINDINGS(layers) {
  emscripten::function("layers", exposed<layers>);
  emscripten::function("layerOf", exposed<layerOf>);
  emscripten::function("describeNode", exposed<describe>);
}

}  // namespace relayscope::bindings
