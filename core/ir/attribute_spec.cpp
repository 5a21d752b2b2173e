#include "core/ir/attribute_spec.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "core/base/dtype.h"
#include "core/base/error.h"
#include "core/base/shape.h"

namespace relayscope {
namespace {

using Kind = Attribute::Kind;

struct TypeWords {
  std::string_view keyword;
  std::string_view one;
  std::string_view many;
};

constexpr std::array<TypeWords, 6> kTypeWords = {{
    {"bool", "True or False", "booleans"},
    {"int", "an integer", "integers"},
    {"float", "a number", "numbers"},
    {"string", "a string", "strings"},
    {"dtype", "a dtype such as \"float32\"", "dtypes"},
    {"any", "anything", "anything"},
}};

/// Cuts `text` at the first `separator`, and gives what came before it without surrounding space.
std::string_view takeUntil(std::string_view& text, char separator) {
  const size_t end = std::min(text.find(separator), text.size());
  std::string_view taken = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  taken.remove_prefix(std::min(taken.find_first_not_of(" \n"), taken.size()));
  return taken.substr(0, taken.find_last_not_of(" \n") + 1);
}

Attribute parseDefault(std::string_view text, AttributeType type) {
  if (text == "None") return {};
  if (text.starts_with('[')) {
    std::vector<Attribute> items;
    for (text = text.substr(1, text.size() - 2); !text.empty();) {
      items.push_back(parseDefault(takeUntil(text, ','), type));
    }
    return Attribute::list(std::move(items));
  }
  if (type == AttributeType::Bool) return Attribute::flag(text == "true");
  if (type == AttributeType::Int) return Attribute::integer(std::strtoll(std::string(text).c_str(), nullptr, 10));
  if (type == AttributeType::Float) return Attribute::real(std::strtod(std::string(text).c_str(), nullptr));
  return Attribute::string(text.starts_with('\'') ? text.substr(1, text.size() - 2) : text);
}

AttributeSpec parseSpec(std::string_view text) {
  AttributeSpec spec;
  spec.name = takeUntil(text, ':');
  std::string_view type = takeUntil(text, '=');
  for (; type.ends_with("[]"); type.remove_suffix(2)) ++spec.listDepth;
  const auto* words = std::find_if(kTypeWords.data(), kTypeWords.data() + kTypeWords.size(),
                                   [&](const TypeWords& entry) { return entry.keyword == type; });
  if (words == kTypeWords.data() + kTypeWords.size())
    fail(ErrorCode::Internal, "the attribute ", spec.name, " has no type");
  spec.type = static_cast<AttributeType>(words - kTypeWords.data());
  const std::string_view fallback = takeUntil(text, ';');
  spec.required = fallback.empty();
  if (!spec.required) spec.fallback = parseDefault(fallback, spec.type);
  return spec;
}

std::optional<Attribute> coerceScalar(const Attribute& value, AttributeType type) {
  const bool whole = value.kind == Kind::Integer || value.kind == Kind::Bool;
  const bool wholeReal =
      value.kind == Kind::Real && std::trunc(value.number) == value.number && std::abs(value.number) < 0x1p53;
  if (type == AttributeType::Bool && whole) return Attribute::flag(value.whole != 0);
  if (type == AttributeType::Int && whole) return Attribute::integer(value.whole);
  if (type == AttributeType::Int && wholeReal) return Attribute::integer(static_cast<int64_t>(value.number));
  if (type == AttributeType::Int && value.kind == Kind::Opaque && value.text == "?") {
    return Attribute::integer(kAnyExtent);
  }
  if (type == AttributeType::Float && whole) return Attribute::real(static_cast<double>(value.whole));
  if (type == AttributeType::Float && value.kind == Kind::Real) return value;
  if (value.kind != Kind::String) return std::nullopt;
  if (type == AttributeType::String) return value;
  if (type != AttributeType::DType) return std::nullopt;
  if (value.text.empty() || value.text == "void") return Attribute::string("");
  const std::optional<DType> dtype = parseDType(value.text);
  return dtype ? std::optional(Attribute::string(toString(*dtype))) : std::nullopt;
}

std::optional<Attribute> coerceAt(const Attribute& value, AttributeType type, size_t listDepth) {
  if (listDepth == 0) return coerceScalar(value, type);
  std::vector<Attribute> items = value.kind == Kind::List ? value.items : std::vector{value};
  for (Attribute& item : items) {
    if (item.isNone() && listDepth == 1) continue;
    std::optional<Attribute> coerced = coerceAt(item, type, listDepth - 1);
    if (!coerced) return std::nullopt;
    item = std::move(*coerced);
  }
  return Attribute::list(std::move(items));
}

}  // namespace

std::vector<AttributeSpec> parseAttributeSpecs(std::string_view declaration) {
  std::vector<AttributeSpec> specs;
  while (!declaration.empty()) {
    const std::string_view text = takeUntil(declaration, ';');
    if (!text.empty()) specs.push_back(parseSpec(text));
  }
  return specs;
}

std::optional<Attribute> coerce(const Attribute& value, const AttributeSpec& spec) {
  if (value.isNone() || spec.type == AttributeType::Any) return value;
  return coerceAt(value, spec.type, spec.listDepth);
}

std::string describe(const AttributeSpec& spec) {
  const TypeWords& words = kTypeWords[static_cast<size_t>(spec.type)];
  if (spec.listDepth == 0) return std::string(words.one);
  return concat(spec.listDepth == 1 ? "a list of " : "a list of lists of ", words.many);
}

}  // namespace relayscope
