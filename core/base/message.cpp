#include "core/base/message.h"

#include <algorithm>
#include <array>
#include <cstdio>

#include "core/base/lists.h"
#include "core/base/shape.h"

namespace relayscope {

std::string toString(const std::vector<int64_t>& shape) {
  const auto spell = [](int64_t extent) { return extent == kAnyExtent ? "?" : std::to_string(extent); };
  return "(" + join(mapped(shape, spell), ", ") + ")";
}

void Piece::appendLiteral(std::string& out, const void* text) { out += static_cast<const char*>(text); }

void Piece::appendReal(std::string& out, double value) {
  std::array<char, 32> digits{};
  std::snprintf(digits.data(), digits.size(), "%g", value);
  out += digits.data();
}

std::string concatPieces(std::initializer_list<Piece> pieces) {
  std::string out;
  for (const Piece& piece : pieces) piece.appendTo(out);
  return out;
}

std::string join(const std::vector<std::string>& items, std::string_view separator) {
  std::string out;
  for (size_t i = 0; i < items.size(); ++i) out.append(i > 0 ? separator : "").append(items[i]);
  return out;
}

std::string listSome(const std::vector<std::string>& items, size_t most) {
  if (items.size() <= most) return join(items, ", ");
  const std::vector<std::string> shown(items.begin(), items.begin() + static_cast<ptrdiff_t>(most));
  return concat(join(shown, ", "), " and ", items.size() - most, " more");
}

std::string countOf(size_t count, std::string_view noun) { return concat(count, " ", noun, count == 1 ? "" : "s"); }

}  // namespace relayscope
