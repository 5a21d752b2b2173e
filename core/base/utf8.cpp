#include "core/base/utf8.h"

#include <bit>
#include <cstdint>
#include <cstring>

namespace relayscope::utf8 {

Character codePointAt(std::string_view text, size_t offset) {
  const auto lead = static_cast<uint8_t>(text[offset]);
  const auto length = static_cast<size_t>(std::countl_one(lead));
  if (length == 0) return {lead, 1};
  if (length == 1 || length > 4 || length > text.size() - offset) return {};
  char32_t code = lead & (0x7FU >> length);
  for (const char letter : text.substr(offset + 1, length - 1)) {
    if ((letter & 0xC0) != 0x80) return {};
    code = code << 6 | (letter & 0x3F);
  }
  constexpr char32_t kLeast[] = {0, 0, 0x80, 0x800, 0x10000};
  return code < kLeast[length] || code > kLastCode ? Character{} : Character{code, length};
}

Character characterAt(std::string_view text, size_t offset) {
  const Character character = codePointAt(text, offset);
  return isSurrogate(character.code) ? Character{} : character;
}

size_t skipPrintable(std::string_view text, size_t offset) {
  // Most text has few such bytes, so this takes eight at a time.
  constexpr uint64_t kOnes = 0x0101010101010101;
  for (uint64_t word = 0; offset + sizeof word <= text.size(); offset += sizeof word) {
    std::memcpy(&word, text.data() + offset, sizeof word);
    if (((word | (word - kOnes * ' ')) & kOnes * 0x80) != 0) break;
  }
  while (offset < text.size() && static_cast<int8_t>(text[offset]) >= ' ') ++offset;
  return offset;
}

bool isValid(std::string_view text) {
  for (size_t at = skipPrintable(text, 0); at < text.size();) {
    const size_t length = characterAt(text, at).length;
    if (length == 0) return false;
    at = skipPrintable(text, at + length);
  }
  return true;
}

}  // namespace relayscope::utf8
