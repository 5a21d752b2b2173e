// The reader of Relay text. A paste may begin with anything, so it matches any text.
#pragma once

#include "core/import/reader.h"

namespace relayscope {

extern const Reader kRelayReader;

}  // namespace relayscope
