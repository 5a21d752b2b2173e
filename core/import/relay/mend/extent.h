// How far one definition, or one program without a signature, reaches among other text.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

namespace relayscope::text {

using Range = std::pair<size_t, size_t>;

struct Extent {
  size_t end = 0;
  /// Lines within it that are not its own.
  std::vector<Range> intrusions;
  size_t missingBraces = 0;
  /// At the outermost level.
  size_t statements = 0;
  bool hasBraces = false;
  bool hasResult = false;
};

Extent measureItem(std::string_view text, size_t begin);

}  // namespace relayscope::text
