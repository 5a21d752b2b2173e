// Fuzzes the reader and writer of .npz files.
#include "tests/fuzz/tensor_round_trip.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  relayscope::fuzzTensorFile({data, size}, "npz");
  return 0;
}
