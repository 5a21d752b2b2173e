// Reading UTF-8 that may be ill formed.
#pragma once

#include <cstddef>
#include <string_view>

namespace relayscope::utf8 {

inline constexpr char32_t kReplacement = 0xFFFD;
inline constexpr char32_t kLastCode = 0x10FFFF;

constexpr bool isSurrogate(char32_t code) { return code >= 0xD800 && code < 0xE000; }

struct Character {
  char32_t code = 0;
  /// 0 if the bytes are not UTF-8.
  size_t length = 0;
};

Character characterAt(std::string_view text, size_t offset);
/// The same, but half of a surrogate pair counts too, since a JavaScript string may hold one.
Character codePointAt(std::string_view text, size_t offset);

/// The next offset of a byte that is a control below the space, or not ASCII.
size_t skipPrintable(std::string_view text, size_t offset);

bool isValid(std::string_view text);

}  // namespace relayscope::utf8
