// Fuzzes the reader of Polygraphy's JSON, and that of the PyTorch tensors in it.
#include "core/formats/polygraphy.h"

#include "core/base/error.h"
#include "core/formats/torch_tensor.h"
#include "core/formats/zip.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace relayscope;
  try {
    if (looksLikeZip({data, size})) {
      parseTorchTensor({data, size});
    } else if (looksLikePolygraphy({data, size})) {
      readPolygraphy({data, size});
    }
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
