// The parser, which reads one module of undamaged Relay text from any release.
#pragma once

#include "core/import/relay/source.h"
#include "core/import/relay/upgrade/era.h"
#include "core/ir/module.h"

namespace relayscope::text {

LoadedModule parseRelay(const Source& source, Era era);

}  // namespace relayscope::text
