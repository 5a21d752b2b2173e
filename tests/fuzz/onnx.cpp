// Fuzzes the ONNX importer: a file is refused with an Error, or it imports, prints, and runs on generated inputs.
#include <cstdlib>

#include "core/onnx/import.h"
#include "core/run/run.h"
#include "core/text/print.h"

/// Tensors get their memory here. A model may rightly ask for gigabytes, which would only slow the search.
extern "C" void* aligned_alloc(size_t alignment, size_t size) noexcept {
  constexpr size_t kLargestTensor = size_t{1} << 16;
  void* memory = nullptr;
  return size <= kLargestTensor && posix_memalign(&memory, alignment, size) == 0 ? memory : nullptr;
}

namespace relayscope {
namespace {

void fuzzModel(Bytes file) {
  constexpr double kMilliseconds = 20;
  OnnxOptions options;
  looksLikeOnnx(file);
  for (const std::string& location : onnxExternalFiles(file)) options.externalData[location] = file;
  LoadedModule loaded = importOnnx(file, options);
  printRelay(loaded.module, {});
  PlanCache plans((Model(std::move(loaded))));
  Run(plans, {.fill = 1}).advance(kMilliseconds);
}

}  // namespace
}  // namespace relayscope

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    relayscope::fuzzModel({data, size});
  } catch (const relayscope::Error& error) {
    if (error.code == relayscope::ErrorCode::Internal) throw;
  }
  return 0;
}
