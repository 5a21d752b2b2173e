// Strings, numbers and attributes as JavaScript and Python write them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/tensor.h"
#include "core/ir/attribute.h"

namespace relayscope::source {

enum class Language : uint8_t { JavaScript, Python };

/// The same in both languages. Whatever could end it, end a script around it or disguise it is escaped.
std::string quote(std::string_view text);

/// "[a, b]"
std::string listOf(const std::vector<std::string>& items);

std::string spellAttribute(const Attribute& value, Language language);

/// With as many digits as it takes to get the same bits. Nothing for a NaN other than the usual one.
std::optional<std::string> spellScalar(const Tensor& scalar, Language language);

/// Its bits as an unsigned number, in hexadecimal.
std::string spellBits(const Tensor& scalar);

}  // namespace relayscope::source
