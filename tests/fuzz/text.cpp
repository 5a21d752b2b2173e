// Fuzzes the mending, parsing and printing of Relay text, and runs what parses.
#include "tests/fuzz/relay_round_trip.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  relayscope::fuzzRelayText({data, size});
  return 0;
}
