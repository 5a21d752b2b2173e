#include "core/import/relay/parse/numbers.h"

#include <array>
#include <cerrno>
#include <cfloat>
#include <cmath>
#include <cstdlib>

#include "core/base/elements.h"

namespace relayscope::text {
namespace {

struct Limit {
  std::string_view digits;
  double value;
};

constexpr std::array<Limit, 9> kLimits = {{
    {"3.40282e+38", FLT_MAX},
    {"-3.40282e+38", -FLT_MAX},
    {"1.79769e+308", DBL_MAX},
    {"-1.79769e+308", -DBL_MAX},
    {"2.14748e+09", INT32_MAX},
    {"-2.14748e+09", INT32_MIN},
    {"4.29497e+09", UINT32_MAX},
    {"9.22337e+18", 0x1p63},
    {"-9.22337e+18", -0x1p63},
}};

size_t endOfDigits(std::string_view text, size_t begin) {
  size_t end = begin + (isOneOf(text[begin], "+-") ? 1 : 0);
  if (hasAnyAt(text, end, {"inf", "nan"})) return end + 3;
  end = skipWhile(text, end, isDigit);
  if (charAt(text, end) == '.') end = skipWhile(text, end + 1, isDigit);
  if (!isOneOf(charAt(text, end), "eE")) return end;
  const size_t exponent = end + (isOneOf(charAt(text, end + 1), "+-") ? 2 : 1);
  return isDigit(charAt(text, exponent)) ? skipWhile(text, exponent, isDigit) : end;
}

std::optional<DType> dtypeOfSuffix(std::string_view suffix) {
  if (suffix == "f") return DType::Float32;
  const size_t family = std::string_view("fiu").find(suffix[0]);
  if (family == kNowhere) return std::nullopt;
  return parseDType(concat(std::array{"float", "int", "uint"}[family], suffix.substr(1)));
}

}  // namespace

bool seesNumber(const Cursor& cursor) {
  const size_t sign = isOneOf(cursor.peek(), "+-") ? 1 : 0;
  if (isDigit(cursor.peek(sign)) || (cursor.peek(sign) == '.' && isDigit(cursor.peek(sign + 1)))) return true;
  const std::string_view text = cursor.text();
  const size_t start = cursor.next() + sign;
  if (!hasAnyAt(text, start, {"inf", "nan"})) return false;
  const std::string_view suffix = text.substr(start + 3, skipWhile(text, start, isWordCharacter) - start - 3);
  return suffix.empty() || isListed(suffix, "f f16 f32 f64");
}

Number readNumber(Cursor& cursor) {
  const std::string_view text = cursor.text();
  const size_t digitsEnd = endOfDigits(text, cursor.next());
  const size_t end = skipWhile(text, digitsEnd, isWordCharacter);
  Number number{.digits = text.substr(cursor.next(), digitsEnd - cursor.next())};
  if (end > digitsEnd) {
    number.suffix = dtypeOfSuffix(text.substr(digitsEnd, end - digitsEnd));
    if (!number.suffix) cursor.expected("a number such as 2, 0.5f or 2i64");
  }
  const std::string digits(number.digits);
  number.real = std::copysign(std::strtod(digits.c_str(), nullptr), digits[0] == '-' ? -1 : 1);
  char* stop = nullptr;
  errno = 0;
  const int64_t whole = std::strtoll(digits.c_str(), &stop, 10);
  if (*stop == '\0' && errno == 0) number.whole = whole;
  cursor.moveTo(end);
  return number;
}

std::optional<double> limitPrintedAs(std::string_view digits) {
  for (const Limit& limit : kLimits) {
    if (limit.digits == digits) return limit.value;
  }
  return std::nullopt;
}

std::optional<Tensor> scalarFrom(const Number& number, DType dtype) {
  if (isFloat(dtype)) {
    const double limit = limitPrintedAs(number.digits).value_or(0);
    return scalarOf<double>(dtype, std::abs(limit) >= FLT_MAX ? limit : number.real);
  }
  if (!number.whole || number.real < lowestValue(dtype) || number.real > highestValue(dtype)) return std::nullopt;
  return scalarOf<int64_t>(dtype, *number.whole);
}

}  // namespace relayscope::text
