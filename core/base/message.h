// Joins text, numbers and anything with a toString() into a message.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace relayscope {

/// A shape or list as Relay writes it: "(1, ?, 3)".
std::string toString(const std::vector<int64_t>& shape);

/// One part of a message. It borrows its value and formats it late, so that a check that passes costs nothing.
class Piece {
 public:
  template <class T>
  Piece(const T& value) : value_(&value), append_(&appendAs<T>) {}    // NOLINT(google-explicit-constructor)
  Piece(const char* text) : value_(text), append_(&appendLiteral) {}  // NOLINT(google-explicit-constructor)

  void appendTo(std::string& out) const { append_(out, value_); }

 private:
  static void appendLiteral(std::string& out, const void* text);
  static void appendReal(std::string& out, double value);

  template <class T>
  static void appendAs(std::string& out, const void* erased) {
    const T& value = *static_cast<const T*>(erased);
    if constexpr (std::convertible_to<T, std::string_view> || std::same_as<T, char>) {
      out += value;
    } else if constexpr (std::integral<T>) {
      out += std::to_string(value);
    } else if constexpr (std::floating_point<T>) {
      appendReal(out, value);
    } else {
      out += toString(value);
    }
  }

  const void* value_;
  void (*append_)(std::string&, const void*);
};

std::string concatPieces(std::initializer_list<Piece> pieces);

template <class... Parts>
std::string concat(const Parts&... parts) {
  return concatPieces({parts...});
}

std::string join(const std::vector<std::string>& items, std::string_view separator);

/// "a, b, c and 4 more".
std::string listSome(const std::vector<std::string>& items, size_t most = 8);

/// "1 tensor", "2 tensors".
std::string countOf(size_t count, std::string_view noun);

}  // namespace relayscope
