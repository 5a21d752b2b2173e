// Numbers in the reasons and notes of a comparison.
#pragma once

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "core/base/message.h"

namespace relayscope::compare {

/// To three significant digits.
inline std::string brief(double value) {
  std::array<char, 32> digits{};
  std::snprintf(digits.data(), digits.size(), "%.3g", value);
  return concat(std::strtod(digits.data(), nullptr));
}

inline std::string percent(double share) { return brief(100 * share) + "%"; }

}  // namespace relayscope::compare
