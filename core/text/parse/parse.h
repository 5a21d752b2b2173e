// The parser, which reads one module of undamaged Relay text from any release.
#pragma once

#include "core/ir/module.h"
#include "core/text/source.h"

namespace relayscope::text {

LoadedModule parseRelay(const Source& source);

}  // namespace relayscope::text
