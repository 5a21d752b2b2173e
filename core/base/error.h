// The one diagnostic type, which JavaScript sees as RelayScopeError.
#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/message.h"

namespace relayscope {

/// A position in the text as the user gave it, counted from 1. Line 0 is no place.
struct Place {
  uint32_t line = 0;
  uint32_t column = 0;
};

enum class ErrorCode : uint8_t {
  Syntax,        ///< Text that is not Relay.
  File,          ///< A binary file that is cut, corrupt or of another kind.
  Operator,      ///< An operator, or a use of one, that cannot be run here.
  Attribute,     ///< An unknown, missing or ill-formed attribute.
  Type,          ///< Shapes or dtypes that do not fit.
  Name,          ///< A name that nothing answers to.
  Binding,       ///< Tensors that do not fit the parameters they were given for.
  MissingValue,  ///< Something that a run needs has no value.
  Evaluation,    ///< A fault in the values: division by zero, an index out of range, no matching pattern.
  Limit,         ///< Beyond core/base/limits.h.
  Memory,
  Argument,  ///< A wrong call of the API.
  Internal,  ///< A bug of ours.
};

/// The stable string that users see as `code`.
std::string_view toString(ErrorCode code);

class Error : public std::exception {
 public:
  Error(ErrorCode code, std::string message, Place place = {});

  const char* what() const noexcept override { return message.c_str(); }

  ErrorCode code;
  /// Without the line, which the API adds from `place`.
  std::string message;
  Place place;
};

[[noreturn]] void failWith(ErrorCode code, Place place, std::initializer_list<Piece> pieces);

template <class... Parts>
[[noreturn]] void fail(ErrorCode code, const Parts&... parts) {
  failWith(code, {}, {parts...});
}

template <class... Parts>
[[noreturn]] void failAt(Place place, ErrorCode code, const Parts&... parts) {
  failWith(code, place, {parts...});
}

using Warnings = std::vector<std::string>;

/// "line 3: ", or nothing where there is no place: the start of a warning.
std::string linePrefix(Place place);

}  // namespace relayscope
