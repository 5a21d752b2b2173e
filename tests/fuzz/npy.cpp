// Fuzzes the reader and writer of .npy files.
#include "tests/fuzz/tensor_round_trip.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace relayscope;
  Tensor tensor;
  try {
    tensor = readNpy({data, size});
  } catch (const Error&) {
    return 0;
  }
  requireEqual(tensor, readNpy(writeNpy(tensor)));
  return 0;
}
