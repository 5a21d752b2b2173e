// Names, literals, calls and the operators written around them.
#include <array>

#include "core/base/elements.h"
#include "core/base/suggest.h"
#include "core/import/relay/parse/attributes.h"
#include "core/import/relay/parse/numbers.h"
#include "core/import/relay/parse/parser.h"

namespace relayscope::text {
namespace {

struct Infix {
  std::string_view sign;
  std::string_view name;
  int strength;
};

/// TVM prints only `:=`, but its parser takes the others, so they appear in text written by hand.
constexpr std::array<Infix, 11> kInfixes = {{
    {":=", "", 1},
    {"==", "equal", 2},
    {"!=", "not_equal", 2},
    {"<=", "less_equal", 3},
    {">=", "greater_equal", 3},
    {"<", "less", 3},
    {">", "greater", 3},
    {"+", "add", 4},
    {"-", "subtract", 4},
    {"*", "multiply", 5},
    {"/", "divide", 5},
}};

const Infix* nextInfix(const Cursor& cursor) {
  if (!isOneOf(cursor.peek(), ":=!<>+-*/") || cursor.sees("/*")) return nullptr;
  for (const Infix& infix : kInfixes) {
    // At the start of a line the sign is more likely a quotation's or a diff's.
    if (cursor.sees(infix.sign)) return infix.name.empty() || cursor.staysOnLine() ? &infix : nullptr;
  }
  return nullptr;
}

uint32_t readFieldIndex(Cursor& cursor) {
  constexpr size_t kMostDigits = 9;
  const size_t end = skipWhile(cursor.text(), cursor.next(), isDigit);
  if (end == cursor.next() || end - cursor.next() > kMostDigits) cursor.expected("the number of a field");
  return static_cast<uint32_t>(std::stoul(std::string(cursor.takeUpTo(end))));
}

}  // namespace

Expr Parser::annotate(Expr node, Place place) { return annotate(std::move(node), place, types_.readRemarks(cursor_)); }

Expr Parser::annotate(Expr node, Place place, Remarks remarks) {
  Origin& origin = node->origin;
  if (origin.place.line == 0) origin.place = place;
  if (origin.statedType.isUnknown()) origin.statedType = std::move(remarks.type);
  if (origin.span.empty()) origin.span = std::move(remarks.span);
  return node;
}

Expr Parser::readExpression(int weakest) {
  Expr left = readPostfix();
  for (const Infix* infix = nextInfix(cursor_); infix && infix->strength > weakest; infix = nextInfix(cursor_)) {
    const Place place = cursor_.place();
    cursor_.expect(infix->sign);
    Expr right = readExpression(infix->strength);
    era_.before08 |= infix->name.empty();
    left = infix->name.empty()
               ? makeRefWrite(std::move(left), std::move(right))
               : calls_.build({.name = std::string(infix->name), .arguments = {left, right}, .place = place});
    annotate(left, place, {});
  }
  return left;
}

/// Without semicolons, a tuple on the last line must not be taken for the arguments of the line before.
bool Parser::seesArguments(const ExprNode& callee) const {
  if (!cursor_.sees("(")) return false;
  if (cursor_.taken() == cursor_.next() || callee.kind == ExprKind::Global) return true;
  if (callee.kind == ExprKind::Function) return !callee.origin.names.empty() || cursor_.staysOnLine();
  return callee.kind == ExprKind::Var && (cursor_.staysOnLine() || !era_.bareFloats);
}

Expr Parser::readPostfix() {
  const Place place = cursor_.place();
  Expr value = annotate(readPrimary(), place);
  while (true) {
    if (seesArguments(*value)) {
      value = readApplication(std::move(value), place);
    } else if (!cursor_.sees("..") && cursor_.accept(".")) {
      value = annotate(makeField(std::move(value), readFieldIndex(cursor_)), place);
    } else if (cursor_.accept("^")) {
      era_.before08 = true;
      value = annotate(makeRefRead(std::move(value)), place);
    } else {
      return value;
    }
  }
}

Expr Parser::readPrimary() {
  if (cursor_.sees("%")) return readName();
  if (cursor_.sees("(")) return readParentheses();
  if (cursor_.sees("@")) return mentionedGlobals_.emplace_back(makeGlobal(readGlobalName()));
  if (seesNumber(cursor_)) return readLiteral();
  if (seesMetaReference(cursor_)) return readMetaConstant();
  const Place place = cursor_.place();
  if (cursor_.sees("\"")) return readCall(cursor_.takeString(), place, true);
  if (Expr value = readKeyword(place)) return value;

  const std::string_view word = cursor_.peekWord();
  const bool called = !word.empty() && cursor_.charAfter(cursor_.next() + word.size()) == '(';
  const auto constructor = constructors_.find(word);
  if (constructor == constructors_.end() && !called) cursor_.expected("an expression");
  cursor_.expect(word);
  if (constructor == constructors_.end()) return readCall(std::string(word), place, false);
  Expr callee = annotate(makeConstructor(constructor->first), place, {});
  if (called && (constructor->second > 0 || cursor_.staysOnLine())) return readApplication(std::move(callee), place);
  return constructor->second == 0 ? makeApply(std::move(callee), {}) : callee;
}

Expr Parser::readKeyword(Place place) {
  const std::string_view word = cursor_.peekWord();
  if (word == "let") {
    const Cursor::Level level(cursor_);
    return readScope(Bounds::RunsOn);
  }
  if (cursor_.acceptWord("fn")) return readFunction(place);
  if (cursor_.acceptWord("if")) return readIf(place);
  if (cursor_.acceptWord("match")) return readMatch(place);
  if (constructors_.contains(word) || !isListed(word, "True False true false ref ref_read ref_write")) return nullptr;
  cursor_.expect(word);
  if (word[0] != 'r') return makeConstant(scalarOf<int64_t>(DType::Bool, word.size() == 4 ? 1 : 0));
  WrittenCall call;
  readArguments(call);
  const size_t count = word == "ref_write" ? 2 : 1;
  if (call.arguments.size() != count || !call.attributes.empty()) {
    failAt(place, ErrorCode::Type, word, " takes ", countOf(count, "argument"), " and no attributes");
  }
  if (word == "ref") return makeRefCreate(call.arguments[0]);
  return count == 1 ? makeRefRead(call.arguments[0]) : makeRefWrite(call.arguments[0], call.arguments[1]);
}

Expr Parser::readName() {
  if (Expr value = names_.take(cursor_)) {
    if (!value->origin.names.empty()) ++mentions_[value];
    return value;
  }
  const Place place = cursor_.place();
  const size_t end = endOfPlainName(cursor_.text(), cursor_.next());
  const bool bare = cursor_.peek(1) != '"' && end > cursor_.next() + 1 && end - cursor_.next() <= kLongestBareName;
  const std::string name = bare ? std::string(cursor_.takeUpTo(end).substr(1)) : readDeclaredName(cursor_);
  if (hasSignature_ || isDigit(charAt(name, 0)) || names_.lastVariable(name)) refuseName(name, place);
  names_.bind(name, freeVariables_.emplace_back(makeVar(name)), Names::Kind::Implicit);
  return freeVariables_.back();
}

void Parser::refuseName(const std::string& name, Place place) const {
  const std::string number = name.substr(0, name.find('.'));
  if (isNumeral(number)) {
    failAt(place, ErrorCode::Name, "%", number,
           " is used before any line defines it; is a line missing, or does the value depend on itself?");
  }
  if (const Expr variable = names_.lastVariable(name)) {
    failAt(place, ErrorCode::Name, "%", name, " is used outside the function, branch or let that binds it on line ",
           variable->origin.place.line);
  }
  failAt(place, ErrorCode::Name, "%", excerpt(name, 200), " is not defined",
         didYouMean("%" + name, names_.variablesInScope()));
}

Expr Parser::readLiteral() {
  const Place place = cursor_.place();
  const Number number = readNumber(cursor_);
  Remarks remarks = types_.readRemarks(cursor_);
  const bool stated = remarks.type.isTensor() && remarks.type.shape().empty();
  const bool wide = number.whole && (*number.whole < INT32_MIN || *number.whole > INT32_MAX);
  const DType usual = !number.whole ? DType::Float32 : wide ? DType::Int64 : DType::Int32;
  const DType dtype = number.suffix.value_or(stated ? remarks.type.dtype() : usual);
  const std::optional<Tensor> value = scalarFrom(number, dtype);
  if (!value) failAt(place, ErrorCode::Type, excerpt(number.digits), " does not fit in ", dtype);
  Expr constant = annotate(makeConstant(*value), place, std::move(remarks));
  if (!number.suffix && !stated) calls_.noteBareNumber(constant, number);
  return constant;
}

Expr Parser::readMetaConstant() {
  const MetaReference reference = readMetaReference(cursor_);
  if (reference.key != "relay.Constant") {
    failAt(reference.place, ErrorCode::Syntax, reference, " cannot stand for a value; only meta[relay.Constant] can");
  }
  Remarks remarks = types_.readRemarks(cursor_);
  Expr& constant = metaConstants_[reference.index];
  if (!constant) {
    const Tensor value = metadata_.constant(reference);
    constant = value ? makeConstant(value) : makeAbsentConstant(toString(reference), remarks.type);
  }
  if (!constant->origin.names.empty()) ++mentions_[constant];
  return annotate(constant, reference.place, std::move(remarks));
}

void Parser::readArguments(WrittenCall& call) {
  const Cursor::Level level(cursor_);
  cursor_.expect("(");
  readList(cursor_, ")", [&] {
    if (seesAttribute(cursor_)) return readAttribute(cursor_, metadata_, call.attributes);
    if (seesMetaReference(cursor_)) {
      Cursor after = cursor_;
      MetaReference reference = readMetaReference(after);
      if (contains(reference.key, "Attrs") || contains(reference.key, ".attrs.")) {
        call.packed = std::move(reference);
        cursor_ = after;
        return;
      }
    }
    call.arguments.push_back(readExpression());
  });
}

Expr Parser::readCall(std::string name, Place place, bool quoted) {
  WrittenCall call{.name = std::move(name), .place = place};
  readArguments(call);
  const size_t end = cursor_.taken();
  Remarks remarks = types_.readRemarks(cursor_);
  const std::string_view comments = cursor_.text().substr(end, cursor_.taken() - end);
  call.stated = remarks.type;
  call.ignoresSigns = contains(comments, kUnsettledComment);
  call.hasLabelledSpan = contains(comments, "span=");
  call.hasImportedSpan = call.hasLabelledSpan && contains(comments, ":0:0");
  return annotate(quoted ? unsupportedCall(std::move(call)) : calls_.build(std::move(call)), place, std::move(remarks));
}

Expr Parser::readApplication(Expr callee, Place place) {
  WrittenCall call;
  readArguments(call);
  return annotate(makeApply(std::move(callee), std::move(call.arguments), std::move(call.attributes)), place);
}

}  // namespace relayscope::text
