// Saying what a text is, when it is not Relay.
#pragma once

#include "core/text/source.h"

namespace relayscope::text {

/// Fails if the text is evidently in some other language, and holds no Relay function.
void refuseOtherLanguages(std::string_view text);

/// For a text in which no Relay was found.
[[noreturn]] void refuseAsNotRelay(const Source& source);

}  // namespace relayscope::text
