#include "core/import/relay/parse/attributes.h"

#include "core/import/relay/parse/numbers.h"

namespace relayscope::text {
namespace {

/// Attributes are looked up by searching, so very many on one node would take quadratic time.
constexpr size_t kMostAttributes = 256;

Attribute readValue(Cursor& cursor, const Metadata& metadata);

Attribute readNumeric(Cursor& cursor) {
  const Number number = readNumber(cursor);
  if (number.whole && !(number.suffix && isFloat(*number.suffix))) return Attribute::integer(*number.whole);
  return Attribute::real(limitPrintedAs(number.digits).value_or(number.real));
}

Attribute readItems(Cursor& cursor, const Metadata& metadata, std::string_view closer) {
  const Cursor::Level level(cursor);
  std::vector<Attribute> items;
  readList(cursor, closer, [&] { items.push_back(readValue(cursor, metadata)); });
  return Attribute::list(std::move(items));
}

Attribute readWord(Cursor& cursor) {
  const std::string_view word = cursor.expectWord("a value");
  if (word == "None" || word == "nullptr") return {};
  if (isListed(word, "True true False false")) return Attribute::flag(word.size() == 4);
  return Attribute::string(word);
}

Attribute readValue(Cursor& cursor, const Metadata& metadata) {
  if (cursor.accept("(nullptr)")) return {};
  if (cursor.accept("(bool)") || cursor.accept("(int64)")) {
    if (!seesNumber(cursor)) cursor.expected("a number");
  }
  if (seesNumber(cursor)) return readNumeric(cursor);
  if (isOneOf(cursor.peek(), "\"'")) return Attribute::string(cursor.takeString());
  if (cursor.accept("[")) return readItems(cursor, metadata, "]");
  if (cursor.accept("(")) return readItems(cursor, metadata, ")");
  if (seesMetaReference(cursor)) {
    const MetaReference reference = readMetaReference(cursor);
    return metadata.attribute(reference).value_or(Attribute::opaque(toString(reference)));
  }
  const std::string_view word = cursor.peekWord();
  if (!word.empty() && isOneOf(cursor.charAfter(cursor.next() + word.size()), ",)]")) return readWord(cursor);
  if (word.empty() && !isOneOf(cursor.peek(), "{?@%")) cursor.expected("a value");
  return Attribute::opaque(cursor.takeBalanced());
}

}  // namespace

bool seesAttribute(const Cursor& cursor) {
  const std::string_view word = cursor.peekWord();
  if (word.empty()) return false;
  const size_t after = skipTrivia(cursor.text(), cursor.next() + word.size());
  return charAt(cursor.text(), after) == '=' && charAt(cursor.text(), after + 1) != '=';
}

void readAttribute(Cursor& cursor, const Metadata& metadata, Attributes& attributes) {
  if (attributes.size() == kMostAttributes) {
    failAt(cursor.place(), ErrorCode::Limit, "there are more than ", kMostAttributes, " attributes here");
  }
  const std::string_view name = cursor.expectWord("the name of an attribute");
  cursor.expect("=");
  attributes.emplace_back(name, readValue(cursor, metadata));
}

}  // namespace relayscope::text
