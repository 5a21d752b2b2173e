// Finding the modules in a text that also holds prose, a log or other modules.
#pragma once

#include <string>
#include <vector>

#include "core/import/relay/source.h"

namespace relayscope::text {

struct FoundModule {
  /// The module alone.
  Source source;
  std::string title;
  uint32_t firstLine = 0;
  uint32_t lastLine = 0;
  Warnings warnings;
};

std::vector<FoundModule> findModules(const Source& source);

}  // namespace relayscope::text
