// The mends that concern single characters.
#pragma once

#include <string>
#include <string_view>

#include "core/import/relay/source.h"

namespace relayscope::text {

/// Carriage returns, alone or before a line feed.
bool mendLineEndings(Source& source);
/// Odd spaces, characters without width and terminal colours.
bool mendInvisibles(Source& source);
/// Whether it is not UTF-8, or the two above would change it.
bool hasInvisibleDamage(std::string_view text);

/// The quotes, dashes, arrows and full-width punctuation that editors put in.
bool mendTypography(Source& source);

void appendUtf8(std::string& out, char32_t code);

}  // namespace relayscope::text
