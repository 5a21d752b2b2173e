// Undoes the damage that text suffers on its way from TVM's printer to here, layer by layer from the outside in.
#pragma once

#include <vector>

#include "core/text/mend/modules.h"

namespace relayscope::text {

/// When wrapped lines are joined. Text does not always show whether it was wrapped before or after it was escaped.
enum class Joining : uint8_t { AfterHtml, First, Last, Never };

struct MendedText {
  std::vector<FoundModule> modules;
  bool joinedLines = false;
};

MendedText mend(Source source, Joining joining);

}  // namespace relayscope::text
