#include "core/base/base64.h"

#include <array>

namespace relayscope::text {
namespace {

constexpr std::string_view kAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr uint8_t kSkipped = 64;
constexpr uint8_t kInvalid = 65;

constexpr std::array<uint8_t, 256> kValues = [] {
  std::array<uint8_t, 256> values{};
  values.fill(kInvalid);
  for (size_t i = 0; i < kAlphabet.size(); ++i) values[static_cast<uint8_t>(kAlphabet[i])] = static_cast<uint8_t>(i);
  for (const char letter : std::string_view(" \t\r\n\\")) values[static_cast<uint8_t>(letter)] = kSkipped;
  return values;
}();

}  // namespace

std::optional<std::vector<uint8_t>> decodeBase64(std::string_view digits) {
  digits = digits.substr(0, digits.find_last_not_of("= \t\r\n") + 1);
  std::vector<uint8_t> bytes(digits.size() / 4 * 3 + 3);
  uint8_t* out = bytes.data();
  uint32_t pending = 0;
  int bits = 0;
  for (const char letter : digits) {
    const uint8_t value = kValues[static_cast<uint8_t>(letter)];
    if (value == kInvalid) return std::nullopt;
    if (value == kSkipped) continue;
    pending = (pending & 0xFF) << 6 | value;
    bits += 6;
    if (bits >= 8) {
      bits -= 8;
      *out++ = static_cast<uint8_t>(pending >> bits);
    }
  }
  bytes.resize(static_cast<size_t>(out - bytes.data()));
  return bytes;
}

void appendBase64(std::string& out, Bytes bytes) {
  size_t at = out.size();
  out.resize(at + (bytes.size() + 2) / 3 * 4, '=');
  for (size_t i = 0; i < bytes.size(); i += 3, at += 4) {
    const size_t left = bytes.size() - i;
    const uint32_t group = bytes[i] << 16 | (left > 1 ? bytes[i + 1] << 8 : 0) | (left > 2 ? bytes[i + 2] : 0);
    for (size_t k = 0; k < 4 && k <= left; ++k) out[at + k] = kAlphabet[group >> (18 - 6 * k) & 63];
  }
}

}  // namespace relayscope::text
