#include "core/export/source/literals.h"

#include <cmath>

#include "core/base/elements.h"
#include "core/base/lists.h"
#include "core/base/message.h"
#include "core/base/utf8.h"

namespace relayscope::source {
namespace {

constexpr int64_t kLargestSafeInteger = (int64_t{1} << 53) - 1;

void appendHex(std::string& out, uint32_t value, int digits) {
  while (digits-- > 0) out += "0123456789abcdef"[(value >> (4 * digits)) & 15];
}

/// Controls, unseen characters, those that turn the direction of text or end a line, and halves of pairs.
bool needsEscape(uint32_t code) {
  const auto within = [&](uint32_t first, uint32_t last) { return code >= first && code <= last; };
  return code < ' ' || code == '<' || within(0x7F, 0xA0) || code == 0xAD || code == 0x61C || within(0x2000, 0x206F) ||
         within(0xD800, 0xDFFF) || code == 0xFEFF || within(0xFFF0, 0xFFFF);
}

std::string spellReal(double value, bool single, Language language) {
  const std::string digits = shortestDigits(value, single);
  if (language == Language::JavaScript) {
    return std::isfinite(value) ? digits : std::isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity";
  }
  if (!std::isfinite(value)) return concat("float(\"", digits, "\")");
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

std::string spellInteger(int64_t value, Language language) {
  const bool safe = value >= -kLargestSafeInteger && value <= kLargestSafeInteger;
  return concat(value, safe || language == Language::Python ? "" : "n");
}

std::string spellFlag(bool value, Language language) {
  return language == Language::Python ? (value ? "True" : "False") : (value ? "true" : "false");
}

}  // namespace

std::string quote(std::string_view text) {
  std::string out = "\"";
  while (!text.empty()) {
    // What is not UTF-8 goes a byte at a time.
    utf8::Character next = utf8::codePointAt(text, 0);
    if (next.length == 0) next = {utf8::kReplacement, 1};
    const auto [code, length] = next;
    if (needsEscape(code)) {
      out += code <= 0xFF ? "\\x" : "\\u";
      appendHex(out, code, code <= 0xFF ? 2 : 4);
    } else {
      if (code == '"' || code == '\\') out += '\\';
      out += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return out + '"';
}

std::string listOf(const std::vector<std::string>& items) { return concat("[", join(items, ", "), "]"); }

std::string spellAttribute(const Attribute& value, Language language) {
  switch (value.kind) {
    case Attribute::Kind::Bool:
      return spellFlag(value.whole != 0, language);
    case Attribute::Kind::Integer:
      return spellInteger(value.whole, language);
    case Attribute::Kind::Real:
      return spellReal(value.number, false, language);
    case Attribute::Kind::String:
      return quote(value.text);
    case Attribute::Kind::Opaque:
      return language == Language::Python ? quote(value.text) : concat("{ opaque: ", quote(value.text), " }");
    case Attribute::Kind::List:
      return listOf(mapped(value.items, [&](const Attribute& item) { return spellAttribute(item, language); }));
    default:
      return language == Language::Python ? "None" : "null";
  }
}

std::optional<std::string> spellScalar(const Tensor& scalar, Language language) {
  const DType dtype = scalar.dtype();
  if (dtype == DType::Bool) return spellFlag(elementAt<int64_t>(scalar, 0) != 0, language);
  if (dtype == DType::UInt64 && elementAt<int64_t>(scalar, 0) < 0) {
    return concat(elementAt<uint64_t>(scalar, 0), language == Language::Python ? "" : "n");
  }
  if (!isFloat(dtype)) return spellInteger(elementAt<int64_t>(scalar, 0), language);
  const auto value = elementAt<double>(scalar, 0);
  if (std::isnan(value) && spellBits(scalar) != spellBits(scalarOf<double>(dtype, std::nan("")))) return std::nullopt;
  return spellReal(value, dtype != DType::Float64, language);
}

std::string spellBits(const Tensor& scalar) {
  std::string out = "0x";
  for (size_t i = scalar.byteSize(); i-- > 0;) appendHex(out, scalar.data()[i], 2);
  return out;
}

}  // namespace relayscope::source
