// Saying what a text is, when it is not Relay.
#pragma once

#include "core/import/relay/source.h"

namespace relayscope::text {

/// Whether it holds words that only Relay has. Other languages have lines such as `%0 = ...` too.
bool showsRelay(std::string_view text);

/// Fails if the text is evidently in some other language.
void refuseOtherLanguages(std::string_view text);

/// For a text in which no Relay was found.
[[noreturn]] void refuseAsNotRelay(const Source& source);

}  // namespace relayscope::text
