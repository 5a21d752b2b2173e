// Files that are recognised and not read, each with what to do next.
#pragma once

#include "core/import/reader.h"

namespace relayscope {

/// Raw data may begin like any short signature, but hardly like these.
bool hasLongSignature(Bytes file);

/// What a zip archive is, unless it is NumPy's or is broken.
std::optional<std::string> explainZip(Bytes archive);

}  // namespace relayscope
