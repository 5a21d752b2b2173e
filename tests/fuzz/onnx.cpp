// Fuzzes the ONNX importer: a file is refused with an Error, or it imports, prints, and runs on generated inputs.
// The same bytes are also read as a file of values, which may be a single tensor.
#include <cstdlib>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <random>

#include "core/export/onnx/encode.h"
#include "core/export/onnx/export.h"
#include "core/export/relay/print.h"
#include "core/import/load.h"
#include "core/import/onnx/import.h"
#include "core/passes/cut.h"
#include "core/run/run.h"

/// Tensors get their memory here. A model may rightly ask for gigabytes, which would only slow the search.
extern "C" void* aligned_alloc(size_t alignment, size_t size) noexcept {
  constexpr size_t kLargestTensor = size_t{1} << 16;
  void* memory = nullptr;
  return size <= kLargestTensor && posix_memalign(&memory, alignment, size) == 0 ? memory : nullptr;
}

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t maxSize);

namespace relayscope {
namespace {

struct Field {
  std::string whole;
  uint32_t number;
  /// Of a string or a message.
  std::optional<std::string> content;
};

/// None if the bytes are not a message.
std::vector<Field> fieldsOf(const std::string& message) {
  std::vector<Field> fields;
  try {
    protozero::pbf_reader reader(message);
    for (const char* start = message.data(); reader.next(); start = reader.data().data()) {
      Field& field = fields.emplace_back(Field{.number = reader.tag()});
      if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
        field.content = reader.get_string();
      } else {
        reader.skip();
      }
      field.whole.assign(start, reader.data().data());
    }
  } catch (const protozero::exception&) {
    return {};
  }
  return fields;
}

void mutateBytes(std::string& bytes) {
  const size_t size = bytes.size();
  bytes.resize(size + 8);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
}

/// Changes, repeats or drops one field at some depth, and mends the lengths around it. Changing bytes blindly seldom
/// gets past the reader.
void mutateMessage(std::string& message, std::minstd_rand& random) {
  std::vector<Field> fields = fieldsOf(message);
  if (fields.empty() || random() % 32 == 0) return mutateBytes(message);
  size_t offset = random() % message.size();
  auto chosen = fields.begin();
  for (; offset >= chosen->whole.size(); ++chosen) offset -= chosen->whole.size();
  const auto action = random() % 24;
  if (action < 2) {
    chosen->whole = action == 0 ? "" : chosen->whole + chosen->whole;
  } else if (chosen->content) {
    mutateMessage(*chosen->content, random);
    chosen->whole.clear();
    protozero::pbf_writer(chosen->whole).add_string(chosen->number, *chosen->content);
  } else if ((chosen->whole[0] & 7) == 0) {
    constexpr int64_t kNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 18, -1, -2, -3, INT32_MAX, INT64_MAX, INT64_MIN};
    chosen->whole.clear();
    protozero::pbf_writer(chosen->whole).add_int64(chosen->number, kNumbers[random() % std::size(kNumbers)]);
  } else {
    mutateBytes(chosen->whole);
  }
  message.clear();
  for (const Field& field : fields) message += field.whole;
}

void fuzzModel(Bytes file) {
  constexpr double kMilliseconds = 20;
  OnnxOptions options;
  for (const std::string& location : onnxExternalFiles(file)) options.externalData[location] = RangedFile::of(file);
  ImportedOnnx imported = importOnnx(file, options);
  printRelay(imported.loaded.module, {});
  Model model(std::move(imported.loaded));
  model.noteSource(imported.source);
  PlanCache plans(model);
  Run(plans, {.fill = 1}).advance(kMilliseconds);
  to_onnx::encode(to_onnx::fileOf(model), "data");
  to_onnx::encode(to_onnx::fileOf(withOutputs(model, {})), "");
}

void fuzzValues(Bytes file) {
  identifyFile(InputFile(file), "");
  loadAnyTensors(InputFile(file));
}

}  // namespace
}  // namespace relayscope

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t maxSize, unsigned seed) {
  std::minstd_rand random(seed);
  std::string model(reinterpret_cast<const char*>(data), size);
  relayscope::mutateMessage(model, random);
  return model.copy(reinterpret_cast<char*>(data), maxSize);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (const auto fuzz : {relayscope::fuzzModel, relayscope::fuzzValues}) {
    try {
      fuzz({data, size});
    } catch (const relayscope::Error& error) {
      if (error.code == relayscope::ErrorCode::Internal) throw;
    }
  }
  return 0;
}
