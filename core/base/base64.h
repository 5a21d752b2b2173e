// Base64, in which the metadata holds tensors.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/buffer.h"

namespace relayscope::text {

/// Skips white space, and the backslashes that some JSON writers put before a slash.
std::optional<std::vector<uint8_t>> decodeBase64(std::string_view digits);

void appendBase64(std::string& out, Bytes bytes);

}  // namespace relayscope::text
