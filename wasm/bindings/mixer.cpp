// Bindings for making models of mixed precision.
#include "core/export/onnx/mixed/mixer.h"

#include "core/export/onnx/mixed/models.h"
#include "wasm/bindings/marshal.h"
#include "wasm/bindings/onnx.h"

namespace relayscope::bindings {
namespace {

using to_onnx::File;
using to_onnx::Form;
using to_onnx::Names;

struct MixerHandle {
  std::shared_ptr<to_onnx::Mixer> mixer;
};

Form formOf(bool isNative) { return isNative ? Form::Native : Form::Portable; }

to_onnx::NameSet setOf(const Names& names) { return {names.begin(), names.end()}; }

File fileFor(const Model& model, const std::string& dtype, bool isNative) {
  return to_onnx::fileToMix(model, to_onnx::opsetFor(parseDType(dtype).value(), formOf(isNative)));
}

File fileBeside(const Model& model, const File& other) { return to_onnx::fileToMix(model, other.opsets.at("")); }

val describeFloatForm(File file) {
  const Names tensors = to_onnx::computedFloats(file);
  return objectOf({{"model", to_onnx::modelOf(std::move(file))}, {"tensors", tensors}});
}

val floatFormFor(const Model& model, const std::string& dtype, bool isNative) {
  return describeFloatForm(fileFor(model, dtype, isNative));
}

val floatFormBeside(const Model& model, const Model& other) {
  return describeFloatForm(fileBeside(model, to_onnx::fileToMix(other, 0)));
}

val converter(const Model& model, const std::string& dtype, bool isNative, const val& ranges) {
  File file = fileFor(model, dtype, isNative);
  if (dtype != "int8") return val(MixerHandle{halfMixer(std::move(file), *parseDType(dtype), formOf(isNative))});
  to_onnx::Ranges measured;
  for (const val& row : itemsOf(ranges))
    measured[row[0].as<std::string>()] = {row[1].as<double>(), row[2].as<double>()};
  return val(MixerHandle{int8Mixer(std::move(file), std::move(measured), formOf(isNative))});
}

val restorer(const Model& model, const Model& other) {
  File converted = to_onnx::fileToMix(other, 0);
  File source = fileBeside(model, converted);
  if (source.opsets.at("") > converted.opsets.at("")) converted = fileBeside(other, source);
  return val(MixerHandle{restoringMixer(std::move(source), std::move(converted))});
}

val describeUnit(const to_onnx::Unit& unit) {
  return objectOf({{"layers", unit.layers}, {"inputs", unit.inputs}, {"outputs", unit.outputs}});
}

val describeFixed(const to_onnx::FixedLayer& fixed) {
  return objectOf({{"layer", fixed.layer}, {"reason", fixed.reason}});
}

val describeMixer(const MixerHandle& handle) {
  return objectOf({{"dtype", toString(handle.mixer->dtype())},
                   {"units", arrayOf(handle.mixer->units(), describeUnit)},
                   {"unconverted", arrayOf(handle.mixer->fixedLayers(), describeFixed)}});
}

Model mixedModel(const MixerHandle& handle, const Names& keep) {
  return to_onnx::modelOf(handle.mixer->mix(setOf(keep)));
}

val mixedFile(const MixerHandle& handle, const Names& keep) { return handOver(handle.mixer->mix(setOf(keep))); }

Names excludedNodes(const MixerHandle& handle, const Names& keep) { return handle.mixer->excluded(setOf(keep)); }

}  // namespace

EMSCRIPTEN_BINDINGS(mixer) {
  emscripten::class_<MixerHandle>("Mixer")
      .function("describe", exposed<describeMixer>)
      .function("model", exposed<mixedModel>)
      .function("file", exposed<mixedFile>)
      .function("excluded", exposed<excludedNodes>);
  emscripten::function("floatFormFor", exposed<floatFormFor>);
  emscripten::function("floatFormBeside", exposed<floatFormBeside>);
  emscripten::function("convertingMixer", exposed<converter>);
  emscripten::function("restoringMixer", exposed<restorer>);
}

}  // namespace relayscope::bindings
