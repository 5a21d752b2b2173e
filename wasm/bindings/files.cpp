// Bindings for loading models, and for reading and writing tensor files.
#include "core/formats/tensor_files.h"
#include "core/import/load.h"
#include "core/import/relay/read.h"
#include "wasm/bindings/marshal.h"

namespace relayscope::bindings {
namespace {

/// Reads a Uint8Array where it lies.
RangedFile fileOf(const val& bytes) {
  return {static_cast<uint64_t>(bytes["length"].as<double>()), [bytes](uint64_t offset, std::span<uint8_t> target) {
            const val range =
                bytes.call<val>("subarray", static_cast<double>(offset), static_cast<double>(offset + target.size()));
            val(emscripten::typed_memory_view(target.size(), target.data())).call<void>("set", range);
          }};
}

val load(const val& file, const val& request) {
  return guarded([&] {
    const Outline source(fileOf(file));
    LoadOptions options;
    options.onnx.outline = &source;
    for (const val& entry : itemsOf(request["externalData"])) {
      options.onnx.externalData[entry[0].as<std::string>()] = fileOf(entry[1]);
    }
    for (const val& entry : itemsOf(request["shapes"])) {
      const auto name = entry[0].as<std::string>();
      if (entry[1].isNumber()) {
        options.onnx.namedExtents[name] = truncateToInteger(entry[1].as<double>());
      } else {
        options.onnx.inputShapes[name] = shapeFrom(entry[1]);
      }
    }
    if (request["module"].isNumber()) options.module = request["module"].as<size_t>();
    if (request["tvm"].isString()) options.tvm = request["tvm"].as<std::string>();
    return val(ModelHandle(loadModel(source.bytes(), options)));
  });
}

val externalFiles(const val& file) {
  return guarded([&] {
    const Outline source(fileOf(file));
    return stringsOf(looksLikeOnnx(source.bytes()) ? onnxExternalFiles(source.bytes()) : std::vector<std::string>{});
  });
}

val modulesIn(const Blob& source) {
  return arrayOf(listModules(source.bytes()), [](const ModuleListing& listing) {
    return objectOf({{"title", listing.title}, {"firstLine", listing.firstLine}, {"lastLine", listing.lastLine}});
  });
}

val readTensors(const Blob& source) {
  return guarded([&] { return val(recordOf(loadTensors(source.bytes()))); });
}

val readAnyTensors(const Blob& source) {
  return guarded([&] {
    const std::optional<TensorFile> file = loadAnyTensors(source.bytes());
    if (!file) return val::undefined();
    val description = val::object();
    description.set("record", recordOf(file->tensors));
    description.set("skipped", stringsOf(file->skipped));
    description.set("isSingle", file->isSingle);
    return description;
  });
}

val writeTensors(const Record& record, const std::string& format) {
  return guarded([&] {
    NamedTensors tensors;
    for (const auto& [name, value] : record.entries) tensors.emplace_back(name, value.tensor());
    return showBytes(format == "npy" ? writeNpy(tensors.at(0).second) : writeTensorFile(tensors, format));
  });
}

}  // namespace

EMSCRIPTEN_BINDINGS(files) {
  emscripten::function("load", &load);
  emscripten::function("externalFiles", &externalFiles);
  emscripten::function("listModules", exposed<modulesIn>);
  emscripten::function("readTensors", &readTensors);
  emscripten::function("readAnyTensors", &readAnyTensors);
  emscripten::function("writeTensors", &writeTensors);
}

}  // namespace relayscope::bindings
