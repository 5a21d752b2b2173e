#include "core/import/relay/parse/names.h"

#include <utility>

namespace relayscope::text {
namespace {

/// A colon belongs to the name (`%input:0`, `%onnx::Conv_3`) unless a type follows.
bool startsAnnotation(std::string_view text, size_t colon) {
  const size_t after = colon + 1;
  if (after == text.size() || isSpace(text[after]) || hasAnyAt(text, after, {"Tensor[", "(", "fn (", "fn("}))
    return true;
  const size_t end = skipWhile(text, after, isWordCharacter);
  return charAt(text, end) == '[' ||
         (parseDType(text.substr(after, end - after)) && isOneOf(charAt(text, end), ",)=; \n"));
}

bool endsDeclaredName(std::string_view text, size_t at) {
  const char letter = text[at];
  if (letter == ':') return startsAnnotation(text, at);
  if (isBlank(letter)) return hasAnyAt(text, at + 1, {"{", "//", "# ", "%"});
  return isOneOf(letter, ",;=\n") || hasAt(text, at, "/*");
}

size_t endOfDeclaredName(std::string_view text, size_t begin) {
  size_t open = 0;
  size_t end = begin;
  for (; end < text.size() && !endsDeclaredName(text, end); ++end) {
    if (text[end] == '(') ++open;
    if (text[end] == ')' && open-- == 0) break;
  }
  return begin + trimmedEnd(text.substr(begin, end - begin)).size();
}

bool endsPlainName(std::string_view text, size_t at) {
  if (at == text.size()) return true;
  const char letter = text[at];
  if (isWordCharacter(letter)) return false;
  return isSpace(letter) || isOneOf(letter, ",;(){}=^") || hasAnyAt(text, at, {"/*", ":="});
}

/// Whether only fields such as `.0.1` lie between `at` and the end of a name.
bool onlyFieldsFollow(std::string_view text, size_t at) {
  while (charAt(text, at) == '.' && isDigit(charAt(text, at + 1))) at = skipWhile(text, at + 1, isDigit);
  return endsPlainName(text, at);
}

}  // namespace

size_t endOfPlainName(std::string_view text, size_t begin) {
  while (!endsPlainName(text, begin)) ++begin;
  return begin;
}

std::string readDeclaredName(Cursor& cursor) {
  if (cursor.peek() != '%') cursor.expected("a variable such as %x");
  if (cursor.peek(1) == '"') {
    cursor.accept("%");
    return cursor.takeString();
  }
  const size_t begin = cursor.next() + 1;
  const size_t end = endOfDeclaredName(cursor.text(), begin);
  if (end == begin || isSpace(cursor.peek(1))) cursor.expected("a name after the %");
  if (end - begin > kLongestBareName) {
    failAt(cursor.place(), ErrorCode::Limit, "a name is longer than ", kLongestBareName, " bytes");
  }
  return std::string(cursor.takeUpTo(end).substr(1));
}

bool seesNamedLine(const Cursor& cursor) {
  if (cursor.peek() != '%') return false;
  const std::string_view text = cursor.text();
  const size_t end = cursor.peek(1) == '"' ? endOfString(text, cursor.next() + 1) : endOfPlainName(text, cursor.next());
  if (end == kNowhere) return false;
  const size_t sign = skipTrivia(text, end);
  return charAt(text, sign) == '=' && !isOneOf(charAt(text, sign + 1), "=>");
}

void Names::bind(const std::string& name, Expr value, Kind kind) {
  Binding& slot = bindings_[name];
  const size_t position = mark();
  if (kind == Kind::Variable || kind == Kind::Line) shadowed_.push_back({&slot, slot});
  slot = {std::move(value), kind, true, position};
  if (name.size() > kLongestBareName) return;
  if (lengths_.size() <= name.size()) lengths_.resize(name.size() + 1);
  lengths_[name.size()] = true;
}

void Names::release(size_t mark) {
  for (; shadowed_.size() > mark; shadowed_.pop_back()) {
    Shadowed& entry = shadowed_.back();
    if (entry.previous.inScope) {
      *entry.slot = std::move(entry.previous);
    } else {
      entry.slot->inScope = false;
    }
  }
}

bool Names::isRepeatedSince(size_t mark) const {
  const Binding& previous = shadowed_.back().previous;
  return previous.inScope && previous.kind == Kind::Variable && previous.position >= mark;
}

const Names::Binding* Names::find(std::string_view name) const {
  const auto found = bindings_.find(std::string(name));
  if (found == bindings_.end()) return nullptr;
  return found->second.inScope || found->second.kind == Kind::Line ? &found->second : nullptr;
}

Expr Names::take(Cursor& cursor) const {
  if (cursor.peek(1) == '"') {
    Cursor after = cursor;
    const Binding* binding = find(readDeclaredName(after));
    if (binding != nullptr) cursor = after;
    return binding == nullptr ? nullptr : binding->value;
  }
  const std::string_view text = cursor.text();
  const size_t begin = cursor.next() + 1;
  const std::string_view reach = text.substr(begin, lengths_.empty() ? 0 : lengths_.size() - 1);
  for (size_t length = std::min(reach.find_first_of(",;\n"), reach.size()); length > 0; --length) {
    if (!lengths_[length] || !onlyFieldsFollow(text, begin + length)) continue;
    const Binding* binding = find(reach.substr(0, length));
    if (binding == nullptr || (binding->kind == Kind::Implicit && charAt(text, begin + length) == '.')) continue;
    cursor.moveTo(begin + length);
    return binding->value;
  }
  return nullptr;
}

Expr Names::lastVariable(const std::string& name) const {
  const auto found = bindings_.find(name);
  return found == bindings_.end() || found->second.kind == Kind::Line ? nullptr : found->second.value;
}

std::vector<std::string> Names::variablesInScope() const {
  std::vector<std::string> names;
  for (const auto& [name, binding] : bindings_) {
    if (binding.inScope && !isNumeral(name)) names.push_back("%" + name);
  }
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace relayscope::text
