#include "core/import/relay/parse/types.h"

#include "core/base/suggest.h"
#include "core/import/relay/parse/numbers.h"

namespace relayscope::text {
namespace {

[[noreturn]] void refuseType(Place place, std::string_view what, std::string_view name) {
  const std::string advice = didYouMean(name, dtypeNames());
  failAt(place, ErrorCode::Type, "unknown ", what, " ", excerpt(name),
         advice.empty() ? "; the dtypes are " + join(dtypeNames(), ", ") : advice);
}

/// "name:LINE:COLUMN" as "name".
std::string_view withoutPosition(std::string_view span) {
  std::string_view name = span;
  for (int i = 0; i < 2; ++i) {
    const size_t colon = name.rfind(':');
    if (colon == kNowhere || !isNumeral(name.substr(colon + 1))) return span;
    name = name.substr(0, colon);
  }
  return name;
}

bool looksLikeType(std::string_view comment) {
  return hasAnyAt(comment, 0, {"Tensor[", "(", "fn ("}) || parseDType(comment);
}

}  // namespace

Type TypeReader::read(Cursor& cursor) {
  const size_t start = cursor.next();
  try {
    return readAnyKind(cursor);
  } catch (Error& error) {
    // The makers of types know their limits, but not the place.
    if (error.place.line == 0) {
      cursor.moveTo(start);
      error.place = cursor.place();
    }
    throw;
  }
}

Type TypeReader::readAnyKind(Cursor& cursor) {
  if (cursor.acceptWord("Tensor")) return readTensor(cursor);
  if (cursor.acceptWord("fn")) return readFunction(cursor);
  if (cursor.acceptWord("_") || cursor.accept("?")) return {};
  if (seesMetaReference(cursor)) {
    readMetaReference(cursor);
    return {};
  }
  const bool reference = cursor.acceptWord("ref");
  if (!reference && !cursor.sees("(")) return readNamed(cursor);
  cursor.expect("(");
  std::vector<Type> parts = readSeveral(cursor, ")");
  if (!reference) return Type::tuple(std::move(parts));
  if (parts.size() != 1) fail(ErrorCode::Syntax, "ref() takes one type, but is given ", parts.size());
  return Type::reference(parts[0]);
}

std::vector<Type> TypeReader::readSeveral(Cursor& cursor, std::string_view closer) {
  const Cursor::Level level(cursor);
  std::vector<Type> types;
  readList(cursor, closer, [&] { types.push_back(readAnyKind(cursor)); });
  return types;
}

Type TypeReader::readTensor(Cursor& cursor) {
  cursor.expect("[");
  const std::string_view closer = cursor.accept("[") ? "]" : ")";
  if (closer == ")") cursor.expect("(");
  Shape shape;
  std::vector<std::string> labels;
  readList(cursor, closer, [&] { shape.push_back(readExtent(cursor, labels.emplace_back())); });
  if (std::all_of(labels.begin(), labels.end(), [](const std::string& label) { return label.empty(); })) labels.clear();
  cursor.expect(",");
  const std::optional<DType> dtype = parseDType(cursor.peekWord());
  if (!dtype && !cursor.peekWord().empty()) refuseType(cursor.place(), "dtype", cursor.peekWord());
  cursor.expectWord("a dtype");
  cursor.expect("]");
  return Type::tensor(dtype.value_or(DType::Float32), std::move(shape), std::move(labels));
}

int64_t TypeReader::readExtent(Cursor& cursor, std::string& label) {
  if (cursor.accept("?") || cursor.acceptWord("Any")) return kAnyExtent;
  if (seesMetaReference(cursor)) {
    label = metadata_.nameOf(readMetaReference(cursor));
    return kAnyExtent;
  }
  if (!seesNumber(cursor)) {
    label = cursor.expectWord("an extent");
    return kAnyExtent;
  }
  const Number number = readNumber(cursor);
  if (!number.whole) fail(ErrorCode::Type, excerpt(number.digits), " cannot be an extent");
  return *number.whole;
}

Type TypeReader::readFunction(Cursor& cursor) {
  std::vector<std::string> parameters = readParameters(cursor);
  cursor.expect("(");
  std::vector<Type> arguments = readSeveral(cursor, ")");
  cursor.expect("->");
  const Cursor::Level level(cursor);
  Type result = readAnyKind(cursor);
  forget(parameters);
  return Type::function(std::move(arguments), std::move(result), std::move(parameters));
}

Type TypeReader::readNamed(Cursor& cursor) {
  const Cursor start = cursor;
  const std::string name(cursor.expectWord("a type"));
  if (cursor.staysOnLine() && cursor.accept("[")) return Type::data(name, readSeveral(cursor, "]"));
  if (const std::optional<DType> dtype = parseDType(name)) return Type::tensor(*dtype, {});
  if (variables_.contains(name)) return Type::variable(name);
  if (dataTypes_.contains(name)) return Type::data(name, {});
  if (!isUpper(name[0]) || hasAnyAt(name, 0, {"Float", "Int", "UInt"})) refuseType(start.place(), "type", name);
  return Type::variable(name);
}

std::vector<std::string> TypeReader::readParameters(Cursor& cursor) {
  std::vector<std::string> names;
  const std::string_view closer = cursor.sees("<") ? ">" : "]";
  if (!cursor.accept("[") && !cursor.accept("<")) return names;
  readList(cursor, closer, [&] {
    variables_.insert(names.emplace_back(cursor.expectWord("the name of a type parameter")));
    if (cursor.accept(":")) cursor.expectWord("a kind");
  });
  return names;
}

void TypeReader::forget(const std::vector<std::string>& parameters) {
  for (const std::string& name : parameters) variables_.erase(variables_.find(name));
}

Type TypeReader::readFromComment(std::string_view text, size_t& length) {
  Cursor cursor(text);
  try {
    Type type = readAnyKind(cursor);
    length = cursor.taken();
    return type;
  } catch (const Error&) {
    return {};
  }
}

void TypeReader::interpretBlock(std::string_view comment, Remarks& remarks) {
  std::string joined;
  if (contains(comment, "\n")) {
    joined = comment;
    std::erase(joined, '\n');
    comment = joined;
  }
  const bool labelled = hasAnyAt(comment, 0, {"ty=", "span="});
  if (!labelled && !looksLikeType(comment)) {
    if (!contains(comment, " ")) remarks.span = comment;
    return;
  }
  if (const size_t span = comment.find("span="); span != kNowhere) {
    remarks.span = withoutPosition(comment.substr(span + 5));
    comment = trimmed(comment.substr(0, span));
  }
  if (comment.starts_with("ty=")) comment.remove_prefix(3);
  if (comment.empty()) return;
  size_t length = 0;
  Type type = readFromComment(comment, length);
  if (length == comment.size()) remarks.type = std::move(type);
}

Remarks TypeReader::readRemarks(Cursor& cursor) {
  Remarks remarks;
  const std::string_view text = cursor.text();
  const size_t next = cursor.next();
  size_t taken = cursor.taken();
  for (size_t at = skipWhile(text, taken, isSpace); at < next; at = skipWhile(text, taken, isSpace)) {
    if (!hasAt(text, at, "/*")) {
      // The oldest releases wrote `// ty=T`, even in the middle of a call.
      const size_t label = skipWhile(text, at + (text[at] == '#' ? 1 : 2), isBlank);
      if (!hasAt(text, label, "ty=")) break;
      const std::string_view rest = text.substr(label + 3, endOfLine(text, label) - label - 3);
      size_t length = 0;
      remarks.type = readFromComment(rest, length);
      if (length > 0 && isOneOf(charAt(rest, length), ",)")) taken = label + 3 + length;
      break;
    }
    const size_t close = text.find("*/", at + 2);
    const std::string_view comment = trimmed(text.substr(at + 2, close - at - 2));
    const bool ownLine = contains(text.substr(taken, at - taken), "\n");
    if (ownLine && !hasAnyAt(comment, 0, {"ty=", "span=", "Tensor["})) break;
    interpretBlock(comment, remarks);
    taken = close + 2;
  }
  if (taken != cursor.taken()) cursor.moveTo(taken);
  return remarks;
}

}  // namespace relayscope::text
