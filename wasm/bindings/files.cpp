// Bindings for reading and writing tensor files.
#include "core/formats/tensor_files.h"
#include "core/import/load.h"
#include "wasm/bindings/marshal.h"

namespace relayscope::bindings {
namespace {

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
  emscripten::function("readTensors", &readTensors);
  emscripten::function("readAnyTensors", &readAnyTensors);
  emscripten::function("writeTensors", &writeTensors);
}

}  // namespace relayscope::bindings
