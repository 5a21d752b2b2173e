// Fuzzes the JSON table behind a program that refers to it in every way that text can.
#include "tests/fuzz/relay_round_trip.h"

namespace {

constexpr const char* kProgram = R"(#[version = "0.0.5"]
def @main(%x: Tensor[(meta[tir.SizeVar][0], 4), float32], %y: Tensor[(6, 4), float32]) {
  %0 = split(%y, indices_or_sections=[meta[runtime.BoxInt][0], meta[runtime.BoxInt][1]]);
  %1 = cumsum(%x, meta[relay.attrs.ScanopAttrs][0]);
  %2 = nn.dilate(%y, meta[relay.attrs.DilateAttrs][0]);
  %3 = add(%y, meta[relay.Constant][0]);
  (%0.1, %1, %2, %3, meta[relay.Constant][1])
}

#[metadata]
)";

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text = kProgram + std::string(data, data + size);
  relayscope::fuzzRelayText(relayscope::asBytes(text));
  return 0;
}
