#include "core/ir/attribute.h"

#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "core/base/message.h"

namespace relayscope {
namespace {

Attribute ofKind(Attribute::Kind kind, int64_t whole = 0, std::string_view text = {}) {
  Attribute attribute;
  attribute.kind = kind;
  attribute.whole = whole;
  attribute.text = text;
  return attribute;
}

template <class T>
Attribute listOf(const std::vector<T>& values, Attribute (*make)(T)) {
  std::vector<Attribute> items;
  items.reserve(values.size());
  for (const T value : values) items.push_back(make(value));
  return Attribute::list(std::move(items));
}

std::string quoted(std::string_view text) {
  constexpr std::string_view kHex = "0123456789ABCDEF";
  std::string out = "\"";
  for (const char letter : text) {
    const auto byte = static_cast<uint8_t>(letter);
    if (letter == '"' || letter == '\\') {
      out += {'\\', letter};
    } else if (byte < ' ' || byte > '~') {
      out += {'\\', 'x', kHex[byte >> 4], kHex[byte & 15]};
    } else {
      out += letter;
    }
  }
  return out + '"';
}

}  // namespace

Attribute Attribute::flag(bool value) { return ofKind(Kind::Bool, value ? 1 : 0); }
Attribute Attribute::integer(int64_t value) { return ofKind(Kind::Integer, value); }
Attribute Attribute::string(std::string_view value) { return ofKind(Kind::String, 0, value); }
Attribute Attribute::opaque(std::string_view source) { return ofKind(Kind::Opaque, 0, source); }
Attribute Attribute::integers(const std::vector<int64_t>& values) { return listOf(values, integer); }
Attribute Attribute::reals(const std::vector<double>& values) { return listOf(values, real); }

Attribute Attribute::real(double value) {
  Attribute attribute = ofKind(Kind::Real);
  attribute.number = value;
  return attribute;
}

Attribute Attribute::list(std::vector<Attribute> items) {
  Attribute attribute = ofKind(Kind::List);
  attribute.items = std::move(items);
  return attribute;
}

bool Attribute::operator==(const Attribute& other) const {
  const bool sameNumber = number == other.number || (std::isnan(number) && std::isnan(other.number));
  return kind == other.kind && whole == other.whole && sameNumber && text == other.text && items == other.items;
}

std::string shortestDigits(double value, bool single) {
  if (std::isnan(value)) return "nan";
  if (std::isinf(value)) return value < 0 ? "-inf" : "inf";
  std::array<char, 32> digits{};
  for (int precision = 6; precision <= 17; ++precision) {
    std::snprintf(digits.data(), digits.size(), "%.*g", precision, value);
    const double reread = std::strtod(digits.data(), nullptr);
    if (single ? static_cast<float>(reread) == static_cast<float>(value) : reread == value) break;
  }
  return digits.data();
}

std::string toString(const Attribute& attribute) {
  switch (attribute.kind) {
    case Attribute::Kind::Bool:
      return attribute.whole != 0 ? "True" : "False";
    case Attribute::Kind::Integer:
      return concat(attribute.whole, attribute.whole < INT32_MIN || attribute.whole > INT32_MAX ? "i64" : "");
    case Attribute::Kind::Real:
      return shortestDigits(attribute.number) + "f";
    case Attribute::Kind::String:
      return quoted(attribute.text);
    case Attribute::Kind::Opaque:
      return attribute.text;
    case Attribute::Kind::List: {
      std::vector<std::string> items;
      items.reserve(attribute.items.size());
      for (const Attribute& item : attribute.items) items.push_back(toString(item));
      return "[" + join(items, ", ") + "]";
    }
    case Attribute::Kind::None:
      break;
  }
  return "None";
}

const Attribute* findAttribute(const Attributes& attributes, std::string_view name) {
  for (const auto& [key, value] : attributes) {
    if (key == name) return &value;
  }
  return nullptr;
}

}  // namespace relayscope
