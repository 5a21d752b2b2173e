// Statements, and the expressions that hold them: functions, branches and matches.
#include <utility>

#include "core/base/suggest.h"
#include "core/import/relay/parse/attributes.h"
#include "core/import/relay/parse/parser.h"
#include "core/ir/node.h"

namespace relayscope::text {
namespace {

/// What TVM appends where it declares one variable a second time.
constexpr std::string_view kRedeclared = "-malformed-ir";

/// Whether it makes sense as `expression;` before further statements.
bool mayHaveEffect(const ExprNode& node) {
  return node.kind == ExprKind::Apply || node.kind == ExprKind::RefWrite || node.kind == ExprKind::If ||
         node.kind == ExprKind::Match;
}

}  // namespace

Expr Parser::readScope(Bounds bounds) {
  const size_t mark = names_.mark();
  Scope scope;
  Expr result = readStatements(scope, bounds);
  names_.release(mark);
  return closeScope(scope, std::move(result));
}

Expr Parser::readBraces() {
  const Cursor::Level level(cursor_);
  cursor_.expect("{");
  Expr body = readScope(Bounds::Closed);
  if (endedInBinding_ && cursor_.sees("}")) {
    loaded_.warnings.push_back(linePrefix(cursor_.place()) + "there is no result here, so the last binding is used");
  }
  cursor_.expect("}");
  return body;
}

bool Parser::seesEndOfScope() const { return cursor_.atEnd() || isOneOf(cursor_.peek(), "})") || cursor_.sees("#["); }

Expr Parser::readStatements(Scope& scope, Bounds bounds) {
  Scope* const outer = std::exchange(scope_, &scope);
  Expr result;
  while (!result && !(scope.last && seesEndOfScope())) {
    if (cursor_.accept("...")) {
      loaded_.warnings.push_back(linePrefix(cursor_.place()) +
                                 "the `...` before this suggests that lines were left out");
    } else if (seesNamedLine(cursor_)) {
      readNamedLine(scope);
    } else if (cursor_.peekWord() == "let") {
      readLet(scope);
    } else if (cursor_.acceptWord("free_var")) {
      freeVariables_.push_back(declareVariable(Names::Kind::Free));
      cursor_.accept(";");
    } else {
      const Place place = cursor_.place();
      result = readExpression();
      if (bounds == Bounds::RunsOn || !cursor_.sees(";")) break;
      endStatement(result);
      if (seesEndOfScope() || !mayHaveEffect(*result)) break;
      scope.lets.push_back({annotate(makeVar("_"), place, {}), std::exchange(result, nullptr), place});
    }
  }
  scope_ = outer;
  return result;
}

void Parser::endStatement(const Expr& value) {
  while (cursor_.accept(";")) {
    if (hasAnyAt(cursor_.text(), skipWhile(cursor_.text(), cursor_.taken(), isBlank), {"// ty=", "# ty=", "/* ty="})) {
      annotate(value, {});
    }
  }
}

void Parser::readNamedLine(Scope& scope) {
  const Place place = cursor_.place();
  const std::string name = readDeclaredName(cursor_);
  cursor_.expect("=");
  const Expr value = readExpression();
  endStatement(value);
  const auto [mentions, isNew] = mentions_.emplace(value, 0);
  if (!isNew && mentions->second > 0) --mentions->second;  // Another name for a node is no use of it.
  if (isNew && !isAtom(*value)) {
    value->origin.place = place;
    scope.lines.push_back(value);
  }
  value->origin.names.push_back("%" + name);
  names_.bind(name, value, Names::Kind::Line);
  scope.last = value;
}

void Parser::readLet(Scope& scope) {
  const Place place = cursor_.place();
  cursor_.expect("let");
  std::string name;
  const Expr variable = readVariable(name);
  cursor_.expect("=");
  // TVM prints the function of a recursive let in place, and any other value cannot see its own variable.
  const bool recursive = cursor_.peekWord() == "fn";
  if (recursive) names_.bind(name, variable, Names::Kind::Variable);
  Expr value = readExpression();
  endStatement(value);
  if (!recursive) names_.bind(name, variable, Names::Kind::Variable);
  calls_.noteLet(variable, value);
  scope.lets.push_back({variable, std::move(value), place});
  scope.last = variable;
}

Expr Parser::closeScope(Scope& scope, Expr result) {
  endedInBinding_ = !result;
  if (!result) {
    result = scope.last;
    ++mentions_[result];
  }
  std::erase_if(scope.lines, [&](const Expr& line) { return line == result || mentions_[line] > 0; });
  Expr body = makeWithUnused(std::move(scope.lines), std::move(result));
  for (auto let = scope.lets.rbegin(); let != scope.lets.rend(); ++let) {
    body = makeLet(std::move(let->variable), std::move(let->value), std::move(body));
    body->origin.place = let->place;
  }
  return body;
}

Expr Parser::readParentheses() {
  const Cursor::Level level(cursor_);
  cursor_.expect("(");
  if (cursor_.accept(")")) return makeTuple({});
  const size_t mark = names_.mark();
  Scope scope;
  Expr first = readStatements(scope, Bounds::Closed);
  if (!first) cursor_.expected("a result");
  names_.release(mark);
  if (scope.lets.empty() && scope_ != nullptr) {
    // Without a let this is no scope of its own, and its lines belong to the one around it.
    scope_->lines.insert(scope_->lines.end(), scope.lines.begin(), scope.lines.end());
  } else {
    first = closeScope(scope, std::move(first));
  }
  if (cursor_.accept(")")) return first;
  std::vector<Expr> fields = {std::move(first)};
  while (cursor_.continuesList(")", false)) fields.push_back(readExpression());
  return makeTuple(std::move(fields));
}

Expr Parser::readVariable(std::string& name) {
  const Place place = cursor_.place();
  const bool quoted = cursor_.peek(1) == '"';
  name = cursor_.acceptWord("_") ? "_" : readDeclaredName(cursor_);
  Type annotation;
  if (!quoted && name.ends_with(kRedeclared)) {
    name.resize(name.size() - kRedeclared.size());
    if (const Expr first = names_.lastVariable(name)) annotation = first->annotation;
  }
  if (cursor_.accept("{")) readList(cursor_, "}", [&] { cursor_.takeBalanced(); });
  if (cursor_.accept(":")) annotation = types_.read(cursor_);
  const size_t end = cursor_.taken();
  Remarks remarks = types_.readRemarks(cursor_);
  era_.from08 |= contains(cursor_.text().substr(end, cursor_.taken() - end), "/* ty=");
  return annotate(makeVar(name, std::move(annotation)), place, std::move(remarks));
}

Expr Parser::declareVariable(Names::Kind kind) {
  std::string name;
  Expr variable = readVariable(name);
  names_.bind(name, variable, kind);
  return variable;
}

Expr Parser::readFunction(Place place) {
  const size_t mark = names_.mark();
  std::vector<std::string> typeParameters = types_.readParameters(cursor_);
  std::vector<Expr> parameters;
  Attributes attributes;
  cursor_.expect("(");
  readList(cursor_, ")", [&] {
    if (seesAttribute(cursor_)) return readAttribute(cursor_, metadata_, attributes);
    const Expr& parameter = parameters.emplace_back(declareVariable(Names::Kind::Variable));
    if (parameter->symbol != "_" && names_.isRepeatedSince(mark)) {
      failAt(parameter->origin.place, ErrorCode::Name, "there are two parameters called %", parameter->symbol);
    }
  });
  Type result = cursor_.accept("->") ? types_.read(cursor_) : Type();
  Expr body = readBraces();
  // The declared result is that of lines which are missing.
  if (endedInBinding_) result = {};
  names_.release(mark);
  types_.forget(typeParameters);
  return annotate(makeFunction(std::move(parameters), std::move(body), std::move(result), std::move(typeParameters),
                               std::move(attributes)),
                  place);
}

Expr Parser::readIf(Place place) {
  Expr condition;
  {
    const Cursor::Level level(cursor_);
    cursor_.expect("(");
    condition = readExpression();
    cursor_.expect(")");
  }
  Expr then = readBraces();
  if (!cursor_.acceptWord("else")) cursor_.expected("`else`");
  const Place nested = cursor_.place();
  if (!cursor_.acceptWord("if")) return annotate(makeIf(std::move(condition), std::move(then), readBraces()), place);
  const Cursor::Level level(cursor_);
  return annotate(makeIf(std::move(condition), std::move(then), readIf(nested)), place);
}

Expr Parser::readMatch(Place place) {
  const bool partial = cursor_.accept("?");
  Expr subject = cursor_.sees("(") ? readParentheses() : nullptr;
  if (!subject) cursor_.expected("`(`");
  cursor_.expect("{");
  std::vector<Pattern> patterns;
  std::vector<Expr> arms;
  while (!cursor_.accept("}")) {
    const size_t mark = names_.mark();
    patterns.push_back(readPattern());
    cursor_.expect("=>");
    if (cursor_.sees("{")) {
      arms.push_back(readBraces());
    } else {
      const Cursor::Level level(cursor_);
      arms.push_back(readScope(Bounds::RunsOn));
    }
    names_.release(mark);
    cursor_.accept(",");
  }
  return annotate(makeMatch(std::move(subject), std::move(patterns), std::move(arms), partial), place);
}

Pattern Parser::readPattern() {
  if (cursor_.acceptWord("_")) return {};
  if (cursor_.sees("%")) return {.kind = Pattern::Kind::Variable, .variable = declareVariable(Names::Kind::Variable)};
  const Place place = cursor_.place();
  Pattern pattern{.kind = cursor_.sees("(") ? Pattern::Kind::Tuple : Pattern::Kind::Constructor};
  if (pattern.kind == Pattern::Kind::Constructor) pattern.constructor = cursor_.expectWord("a pattern");
  if (cursor_.accept("(")) {
    const Cursor::Level level(cursor_);
    readList(cursor_, ")", [&] { pattern.fields.push_back(readPattern()); });
  }
  if (pattern.kind == Pattern::Kind::Tuple) return pattern;
  const auto found = constructors_.find(pattern.constructor);
  if (found == constructors_.end()) {
    std::vector<std::string> known;
    for (const auto& [name, fields] : constructors_) known.push_back(name);
    failAt(place, ErrorCode::Name, "no type defines the constructor ", pattern.constructor,
           didYouMean(pattern.constructor, known));
  }
  if (found->second != pattern.fields.size()) {
    failAt(place, ErrorCode::Type, pattern.constructor, " has ", countOf(found->second, "field"),
           ", but this pattern has ", pattern.fields.size());
  }
  return pattern;
}

}  // namespace relayscope::text
