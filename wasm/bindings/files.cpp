// Bindings for loading models, and for reading and writing tensor files.
#include <array>

#include "core/formats/tensor_files.h"
#include "core/formats/zip.h"
#include "core/import/load.h"
#include "core/import/relay/read.h"
#include "wasm/bindings/marshal.h"

namespace relayscope::bindings {
namespace {

struct BudgetHandle {
  explicit BudgetHandle(const val& limit)
      : budget(std::make_shared<WeightBudget>(fromJs<std::optional<int64_t>>(limit))) {}

  void expect(double bytes) const { budget->expect(static_cast<uint64_t>(bytes)); }

  std::shared_ptr<WeightBudget> budget;
};

/// Keeps one of JavaScript's files open.
class OpenFile {
 public:
  explicit OpenFile(val file) : file_(std::move(file)) { file_.call<void>("retain"); }
  ~OpenFile() { file_.call<void>("release"); }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;

  void read(uint64_t offset, std::span<uint8_t> target) const {
    const val view(emscripten::typed_memory_view(target.size(), target.data()));
    const val failure = file_.call<val>("tryToRead", static_cast<double>(offset), view);
    if (failure.isString()) fail(ErrorCode::File, failure.as<std::string>());
  }

 private:
  val file_;
};

/// Reads a Uint8Array where it lies. Its owner may change it later, so no tensor stays in it.
RangedFile fileOfBytes(const val& bytes) {
  return {static_cast<uint64_t>(bytes["length"].as<double>()), [bytes](uint64_t offset, std::span<uint8_t> target) {
            const val range =
                bytes.call<val>("subarray", static_cast<double>(offset), static_cast<double>(offset + target.size()));
            val(emscripten::typed_memory_view(target.size(), target.data())).call<void>("set", range);
          }};
}

RangedFile fileOf(const val& file, const val& budget = val::undefined()) {
  if (file["tryToRead"].isUndefined()) return fileOfBytes(file);
  return {static_cast<uint64_t>(file["length"].as<double>()),
          [open = std::make_shared<const OpenFile>(file)](uint64_t offset, std::span<uint8_t> target) {
            open->read(offset, target);
          },
          budget.isUndefined() ? nullptr : budget.as<const BudgetHandle&>().budget};
}

Model load(const val& file, const val& request) {
  LoadOptions options = {.inputShapes = fromJs<std::map<std::string, Shape>>(request["shapes"]),
                         .namedExtents = fromJs<std::map<std::string, int64_t>>(request["extents"]),
                         .module = fromJs<std::optional<size_t>>(request["module"]),
                         .tvm = request["tvm"].as<std::string>()};
  for (const val& pair : itemsOf(request["externalData"])) {
    options.externalData[pair[0].as<std::string>()] = fileOf(pair[1], request["budget"]);
  }
  return loadModel(InputFile(fileOf(file, request["budget"])), options);
}

std::vector<std::string> externalFiles(const val& file) { return listExternalFiles(InputFile(fileOf(file))); }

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

val readTensors(const val& file, const val& budget) { return describe(loadTensors(InputFile(fileOf(file, budget)))); }

val readAnyTensors(const val& source, const std::string& name, const val& budget) {
  const std::optional<TensorFile> file = loadAnyTensors(InputFile(fileOf(source, budget)), name);
  return file ? describe(*file) : val::undefined();
}

NamedTensors tensorsIn(const NamedValues& entries) {
  NamedTensors tensors;
  for (const auto& [name, value] : entries) tensors.emplace_back(name, value.tensor());
  return tensors;
}

val writeTensors(const NamedValues& entries, const std::string& format) {
  return lendBytes(writeTensorFile(tensorsIn(entries), format));
}

/// Each entry is a file's path, and its contents as a tensor of bytes.
val writeZip(const NamedValues& entries) {
  const NamedTensors files = tensorsIn(entries);
  ByteWriter out(files);
  ZipWriter zip(out);
  for (const auto& [path, contents] : files) zip.add(path, {contents.bytes()});
  zip.finish();
  return lendBytes(out.finish());
}

val writeTensor(const NamedValues& entries) { return lendBytes(writeNpy(entries.at(0).second.tensor())); }

}  // namespace

EMSCRIPTEN_BINDINGS(files) {
  emscripten::class_<BudgetHandle>("WeightBudget").constructor<const val&>().function("expect", &BudgetHandle::expect);
  emscripten::function("load", exposed<load>);
  emscripten::function("externalFiles", exposed<externalFiles>);
  emscripten::function("listModules", exposed<modulesIn>);
  emscripten::function("identifyFile", exposed<identify>);
  emscripten::function("readTensors", exposed<readTensors>);
  emscripten::function("readAnyTensors", exposed<readAnyTensors>);
  emscripten::function("writeTensors", exposed<writeTensors>);
  emscripten::function("writeTensor", exposed<writeTensor>);
  emscripten::function("writeZip", exposed<writeZip>);
}

}  // namespace relayscope::bindings
