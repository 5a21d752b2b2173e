// From bytes to UTF-8, and the mends that concern single characters.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/base/buffer.h"
#include "core/import/relay/source.h"

namespace relayscope::text {

/// Reads UTF-8, UTF-16 or UTF-32, with or without a byte order mark, or else Windows-1252. UTF-8 is borrowed.
Source decodeText(Bytes bytes);

/// Carriage returns, alone or before a line feed.
bool mendLineEndings(Source& source);
/// Odd spaces, characters without width and terminal colours.
bool mendInvisibles(Source& source);
/// Whether decoding it and the two above would change it.
bool hasInvisibleDamage(std::string_view text);

/// The quotes, dashes, arrows and full-width punctuation that editors put in.
bool mendTypography(Source& source);

/// Bytes that do form UTF-8 are kept, since a file may be pieced together from both.
std::string fromWindows1252(std::string_view text);
/// Nothing unless they are the two halves of a UTF-16 character.
std::optional<char32_t> joinSurrogates(char32_t high, char32_t low);
void appendUtf8(std::string& out, char32_t code);

}  // namespace relayscope::text
