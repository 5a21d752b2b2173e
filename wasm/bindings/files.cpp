// Bindings for loading models, and for reading and writing tensor files.
#include <array>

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

Model load(const val& bytes, const val& request) {
  LoadOptions options = {.inputShapes = fromJs<std::map<std::string, Shape>>(request["shapes"]),
                         .namedExtents = fromJs<std::map<std::string, int64_t>>(request["extents"]),
                         .module = fromJs<std::optional<size_t>>(request["module"]),
                         .tvm = request["tvm"].as<std::string>()};
  for (const val& pair : itemsOf(request["externalData"])) {
    options.externalData[pair[0].as<std::string>()] = fileOf(pair[1]);
  }
  return loadModel(InputFile(fileOf(bytes)), options);
}

std::vector<std::string> externalFiles(const val& bytes) { return listExternalFiles(InputFile(fileOf(bytes))); }

val modulesIn(const val& bytes) {
  return arrayOf(listModules(InputFile(fileOf(bytes)).bytes()), [](const ModuleListing& listing) {
    return objectOf({{"title", listing.title}, {"firstLine", listing.firstLine}, {"lastLine", listing.lastLine}});
  });
}

val identify(const val& start, double size, const std::string& name) {
  static constexpr std::array<const char*, 4> kKinds = {"model", "tensors", "unsupported", "unknown"};
  const std::optional<FileKind> kind = identifyByStart(fileOf(start), static_cast<uint64_t>(size), name);
  if (!kind) return val::undefined();
  return objectOf({{"kind", kKinds[static_cast<size_t>(kind->holds)]},
                   {"reason", kind->reason},
                   {"isNamedAsModel", kind->isNamedAsModel}});
}

val describe(const TensorFile& file) {
  return objectOf({{"record", recordOf(file.tensors)},
                   {"skipped", file.skipped},
                   {"isSingle", file.isSingle},
                   {"choice", file.choice}});
}

val readTensors(const val& bytes) { return describe(loadTensors(InputFile(fileOf(bytes)))); }

val readAnyTensors(const val& bytes, const std::string& name) {
  const std::optional<TensorFile> file = loadAnyTensors(InputFile(fileOf(bytes)), name);
  return file ? describe(*file) : val::undefined();
}

val writeTensors(const NamedValues& entries, const std::string& format) {
  NamedTensors tensors;
  for (const auto& [name, value] : entries) tensors.emplace_back(name, value.tensor());
  return lendBytes(writeTensorFile(tensors, format));
}

val writeTensor(const NamedValues& entries) { return lendBytes(writeNpy(entries.at(0).second.tensor())); }

}  // namespace

EMSCRIPTEN_BINDINGS(files) {
  emscripten::function("load", exposed<load>);
  emscripten::function("externalFiles", exposed<externalFiles>);
  emscripten::function("listModules", exposed<modulesIn>);
  emscripten::function("identifyFile", exposed<identify>);
  emscripten::function("readTensors", exposed<readTensors>);
  emscripten::function("readAnyTensors", exposed<readAnyTensors>);
  emscripten::function("writeTensors", exposed<writeTensors>);
  emscripten::function("writeTensor", exposed<writeTensor>);
}

}  // namespace relayscope::bindings
