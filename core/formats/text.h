// Text files. The API has decoded those with a byte order mark of UTF-16, so here text is UTF-8.
#pragma once

#include <string>
#include <string_view>

#include "core/base/buffer.h"

namespace relayscope {

/// Of the ASCII letters.
std::string lowerCase(std::string_view text);

/// Whether it begins as text does. textOf() may still find a fault in it.
bool looksLikeText(Bytes file);

/// Without a byte order mark. Fails at the first byte that is not UTF-8.
std::string_view textOf(Bytes file);

/// Whether it is a table of numbers or a tensor as Python prints one, which the API reads.
bool holdsNumbers(std::string_view text);

}  // namespace relayscope
