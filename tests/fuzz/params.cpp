// Fuzzes the reader and writer of .params files.
#include "tests/fuzz/tensor_round_trip.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  relayscope::fuzzTensorFile({data, size}, "params");
  return 0;
}
