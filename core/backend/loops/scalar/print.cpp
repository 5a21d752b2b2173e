#include "core/backend/loops/scalar/print.h"

#include <cmath>

#include "core/base/message.h"

namespace relayscope::loops {
namespace {

/// Python's, from the loosest.
enum class Binding : uint8_t { None, Or, And, Comparison, Sum, Product, Call };

/// A spelling that begins with a letter is a function's name.
struct Spelling {
  const char* te;
  const char* script;
  Binding binding = Binding::Call;
};

/// From Op::Add on.
constexpr Spelling kBinaries[] = {
    {" + ", " + ", Binding::Sum},
    {" - ", " - ", Binding::Sum},
    {"*", " * ", Binding::Product},
    {"/", " / ", Binding::Product},
    {" % ", "T.truncmod"},
    {"floordiv", " // ", Binding::Product},
    {"floormod", " % ", Binding::Product},
    {"tir.pow", "T.pow"},
    {"min", "T.min"},
    {"max", "T.max"},
    {"tir.bitwise_and", "T.bitwise_and"},
    {"tir.bitwise_or", "T.bitwise_or"},
    {"tir.bitwise_xor", "T.bitwise_xor"},
    {"tir.shift_left", "T.shift_left"},
    {"tir.shift_right", "T.shift_right"},
    {" == ", " == ", Binding::Comparison},
    {" != ", " != ", Binding::Comparison},
    {" < ", " < ", Binding::Comparison},
    {" <= ", " <= ", Binding::Comparison},
    {" && ", " and ", Binding::And},
    {" || ", " or ", Binding::Or},
};

Spelling spellingOf(Scalar node) {
  if (node->op == Op::Divide && !isFloat(node->dtype)) return {"/", "T.truncdiv"};
  if (node->op == Op::Remainder && isFloat(node->dtype)) return {"tir.fmod", "T.fmod"};
  return kBinaries[static_cast<size_t>(node->op) - static_cast<size_t>(Op::Add)];
}

std::string constantText(Scalar node, bool script) {
  const DType dtype = node->dtype;
  const Cell value = node->value;
  if (isFloat(dtype)) {
    // The shortest digits of the greatest float32 lie beyond it, and TVM's parser refuses those.
    const bool isExtreme = script && std::abs(value.real) == highestValue(DType::Float32);
    const std::string digits = shortestDigits(value.real, dtype != DType::Float64 && !isExtreme);
    if (!script) return concat(digits, dtype == DType::Float64 ? "" : dtype == DType::Float32 ? "f" : "h");
    if (!std::isfinite(value.real)) return concat("T.", dtype, "(\"", digits, "\")");
    return concat("T.", dtype, "(", digits, digits.find_first_of(".e") == std::string::npos ? ".0)" : ")");
  }
  std::string digits = dtype == DType::UInt64 ? concat(static_cast<uint64_t>(value.whole)) : concat(value.whole);
  if (dtype == DType::Int32) return digits;
  if (!script) return concat("(", dtype, ")", digits);
  return concat("T.", dtype, "(", dtype != DType::Bool ? digits : value.whole != 0 ? "True" : "False", ")");
}

/// In brackets unless it binds more tightly than `outer`.
std::string textWithin(Scalar node, Notation notation, Binding outer) {
  const bool script = notation == Notation::Script;
  const auto call = [&](const std::string& opening) { return concat(opening, toText(node->operands, notation), ")"); };
  switch (node->op) {
    case Op::Constant:
      return constantText(node, script);
    case Op::Variable:
      return node->name;
    case Op::Load:
      return concat(node->array->name, script ? "_1[" : "[", toText(node->operands, notation), "]");
    case Op::IfThenElse:
      return call(script ? "T.if_then_else(" : "tir.if_then_else(");
    case Op::Cast:
      return call(script ? concat("T.Cast(\"", node->dtype, "\", ") : concat(node->dtype, "("));
    case Op::Intrinsic:
      return call(concat(script ? "T." : "tir.", node->name, "("));
    default:
      break;
  }
  const Spelling spelling = spellingOf(node);
  const char* symbol = script ? spelling.script : spelling.te;
  if (symbol[0] >= 'A') return call(concat(symbol, "("));
  // Operators group to the left, but Python would chain comparisons.
  const Binding own = spelling.binding;
  const Binding left = own == Binding::Comparison ? own : static_cast<Binding>(static_cast<int>(own) - 1);
  const std::string text =
      concat(textWithin(node->operands[0], notation, left), symbol, textWithin(node->operands[1], notation, own));
  return script && own > outer ? text : concat("(", text, ")");
}

}  // namespace

std::string toText(Scalar scalar, Notation notation) { return textWithin(scalar, notation, Binding::None); }

std::string toText(const std::vector<Scalar>& scalars, Notation notation) {
  std::string text;
  for (const Scalar scalar : scalars) text += concat(text.empty() ? "" : ", ", toText(scalar, notation));
  return text;
}

void Listing::addLine(size_t depth, const std::string& line, const std::vector<NodeId>& nodes) {
  text.append(4 * depth, ' ').append(line).append("\n");
  ++lineCount;
  for (const NodeId node : nodes) linesOf[node].push_back(lineCount);
}

}  // namespace relayscope::loops
