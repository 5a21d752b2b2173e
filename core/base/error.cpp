#include "core/base/error.h"

#include <array>
#include <utility>

namespace relayscope {

std::string_view toString(ErrorCode code) {
  static constexpr std::array<std::string_view, 13> kNames = {
      "syntax",        "file",       "operator", "attribute", "type",     "name",    "binding",
      "missing-value", "evaluation", "limit",    "memory",    "argument", "internal"};
  return kNames[static_cast<size_t>(code)];
}

Error::Error(ErrorCode code, std::string message, Place place)
    : code(code), message(std::move(message)), place(place) {}

void failWith(ErrorCode code, Place place, std::initializer_list<Piece> pieces) {
  throw Error(code, concatPieces(pieces), place);
}

std::string linePrefix(Place place) { return place.line == 0 ? "" : concat("line ", place.line, ": "); }

}  // namespace relayscope
