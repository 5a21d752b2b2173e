// The values of operators' and functions' attributes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace relayscope {

struct Attribute {
  enum class Kind : uint8_t {
    None,
    Bool,
    Integer,
    Real,
    String,
    List,
    /// Source text that evaluation never looks into, such as a device, a map, `?` or an unresolved `meta[...]`.
    Opaque,
  };

  static Attribute flag(bool value);
  static Attribute integer(int64_t value);
  static Attribute real(double value);
  static Attribute string(std::string_view value);
  static Attribute opaque(std::string_view source);
  static Attribute list(std::vector<Attribute> items);
  static Attribute integers(const std::vector<int64_t>& values);
  static Attribute reals(const std::vector<double>& values);

  bool isNone() const { return kind == Kind::None; }
  bool operator==(const Attribute& other) const;

  Kind kind = Kind::None;
  /// Of a Bool or an Integer.
  int64_t whole = 0;
  double number = 0;
  /// Of a String or an Opaque.
  std::string text;
  std::vector<Attribute> items;
};

/// As Relay writes it, with as many digits as a float needs to be read back exactly.
std::string toString(const Attribute& attribute);

/// The fewest digits that read back as `value`, or as the same float32 if `single`. Also "inf", "-inf" and "nan".
std::string shortestDigits(double value, bool single = false);

/// In the order written.
using Attributes = std::vector<std::pair<std::string, Attribute>>;

const Attribute* findAttribute(const Attributes& attributes, std::string_view name);

}  // namespace relayscope
