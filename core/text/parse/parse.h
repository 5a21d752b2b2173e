// The parser, which reads one module of undamaged Relay text from any release.
#pragma once

#include "core/ir/module.h"
#include "core/text/source.h"
#include "core/text/upgrade/era.h"

namespace relayscope::text {

LoadedModule parseRelay(const Source& source, Era era);

}  // namespace relayscope::text
