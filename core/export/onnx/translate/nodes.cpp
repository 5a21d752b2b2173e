#include "core/export/onnx/translate/nodes.h"

#include <algorithm>

#include "core/base/elements.h"
#include "core/export/onnx/translate/opsets.h"
#include "core/export/onnx/translate/rule.h"
#include "core/export/onnx/translate/words.h"
#include "core/ops/loops/rules.h"
#include "core/ops/operators.h"

namespace relayscope::to_onnx {
namespace {

/// Shapes, axes and paddings are no longer.
constexpr size_t kSettingElements = 16;

Wire binary(const char* op, const char* relayOp, Wire left, Wire right) {
  const Wire known = folded(relayOp, {left, right});
  return known ? known : apply(op, left, right);
}

}  // namespace

Wire node(const char* op, Inputs inputs, const Shape& shape) {
  return node(op, inputs, shape, inputs.begin()->dtype());
}

Wire node(const char* op, Inputs inputs, const Shape& shape, DType dtype) {
  Wires operands = inputs;
  const size_t first = std::string_view(op) == "Where" ? 1 : 0;
  const DType given = operands[first].dtype();
  const DType working = workingDType(op, given);
  for (size_t i = first; i < operands.size(); ++i) {
    // Resize's scales and sizes have dtypes of their own.
    if (operands[i] && operands[i].dtype() == given && (i == 0 || std::string_view(op) != "Resize")) {
      operands[i] = cast(operands[i], working);
    }
  }
  const bool isWidened = dtype == given && !hasWord("Equal Greater GreaterOrEqual IsInf IsNaN Less LessOrEqual", op);
  Sketch& sketch = *operands[0]->sketch;
  Draft& draft = sketch.draft(op, operands);
  const Wire output = cast(sketch.addOutput(draft, Type::tensor(isWidened ? working : dtype, shape)), dtype);
  output->maker = &draft;
  return output;
}

Wire nextOutput(Wire first, const Shape& shape, DType dtype) {
  return first->sketch->addOutput(*first->maker, Type::tensor(dtype, shape));
}

Wire apply(const char* op, Wire x) { return node(op, {x}, x.shape()); }

Wire apply(const char* op, Wire left, Wire right) {
  const bool compares = hasWord("Equal Greater GreaterOrEqual Less LessOrEqual", op);
  return node(op, {left, right}, broadcastTogether(left.shape(), right.shape()), compares ? DType::Bool : left.dtype());
}

Wire scalarLike(Wire x, double value) { return x->sketch->literal(scalarOf(x.dtype(), value)); }

Wire integerLike(Wire x, int64_t value) { return x->sketch->literal(scalarOf(x.dtype(), value)); }

Wire list(Wire x, const Ints& values) {
  return x->sketch->literal(tensorOf(DType::Int64, {std::ssize(values)}, values));
}

Wire list(Wire x, int64_t value) { return list(x, Ints{value}); }

Ints knownIntegers(Wire x) {
  if (x.known() == nullptr) refuse("with a setting that is computed in the run");
  return elementsOf<int64_t>(*x.known());
}

double knownReal(Wire x) {
  if (knownIntegers(x).size() != 1) refuse("with several values for one setting");
  return elementsOf<double>(*x.known())[0];
}

bool isAll(Wire x, double value) {
  if (x.known() == nullptr || x.known()->size() > kFoldedElements) return false;
  return std::ranges::all_of(elementsOf<double>(*x.known()), [&](double each) { return each == value; });
}

bool isFoldable(Wire x) {
  if (x.known() == nullptr || x.known()->size() > kFoldedElements) return false;
  if (x->isLiteral && x->hint.empty()) return true;
  return x.known()->size() <= kSettingElements &&
         (x.dtype() == DType::Int32 || x.dtype() == DType::Int64 || x.dtype() == DType::Bool);
}

Wire folded(const char* op, Inputs operands) {
  std::vector<Type> types;
  std::vector<Value> values;
  for (const Wire operand : operands) {
    if (!isFoldable(operand)) return {};
    types.push_back(Type::of(*operand.known()));
    values.emplace_back(operand.known()->rowMajor());
  }
  const Operator& relayOp = *operators().find(op);
  const Attributes none;
  const Type result = relayOp.type(Call(relayOp, none, types, values));
  if (elementCount(result.shape()) > int64_t{kFoldedElements}) return {};
  return (*operands.begin())->sketch->literal(relayOp.kernel(Call(relayOp, none, types, values, result)).tensor());
}

Wire cast(Wire x, DType dtype) {
  if (x.dtype() == dtype) return x;
  if (isFoldable(x)) return x->sketch->literal(castTensor(x.known()->rowMajor(), dtype));
  Sketch& sketch = *x->sketch;
  return sketch.addOutput(sketch.draft("Cast", {&x, 1}), Type::tensor(dtype, x.shape()))
      .with("to", elementTypeOf(dtype));
}

Wire toInt64(Wire x) { return cast(x, DType::Int64); }
Wire toBool(Wire x) { return cast(x, DType::Bool); }
Wire toFloat(Wire x) { return cast(x, DType::Float32); }

Wire operator+(Wire left, Wire right) { return binary("Add", "add", left, right); }
Wire operator-(Wire left, Wire right) { return binary("Sub", "subtract", left, right); }
Wire operator*(Wire left, Wire right) { return binary("Mul", "multiply", left, right); }
Wire operator/(Wire left, Wire right) { return binary("Div", "divide", left, right); }
Wire operator<(Wire left, Wire right) { return binary("Less", "less", left, right); }
Wire operator>(Wire left, Wire right) { return binary("Greater", "greater", left, right); }
Wire operator&(Wire left, Wire right) { return binary("And", "logical_and", left, right); }
Wire operator|(Wire left, Wire right) { return binary("Or", "logical_or", left, right); }

Wire operator~(Wire truth) {
  const Wire known = folded("logical_not", {truth});
  return known ? known : apply("Not", truth);
}

Wire operator-(Wire x) { return isFloat(x.dtype()) && !isFoldable(x) ? apply("Neg", x) : integerLike(x, -1) * x; }

Wire operator+(Wire left, double right) { return right == 0 ? left : left + scalarLike(left, right); }
Wire operator-(Wire left, double right) { return right == 0 ? left : left - scalarLike(left, right); }
Wire operator*(Wire left, double right) { return right == 1 ? left : left * scalarLike(left, right); }
Wire operator/(Wire left, double right) { return right == 1 ? left : left / scalarLike(left, right); }
Wire operator<(Wire left, double right) { return left < scalarLike(left, right); }
Wire operator>(Wire left, double right) { return left > scalarLike(left, right); }
Wire equal(Wire left, Wire right) { return binary("Equal", "equal", left, right); }
Wire equal(Wire left, double right) { return equal(left, scalarLike(left, right)); }
Wire maximum(Wire left, Wire right) { return binary("Max", "maximum", left, right); }
Wire maximum(Wire left, double right) { return maximum(left, scalarLike(left, right)); }
Wire minimum(Wire left, Wire right) { return binary("Min", "minimum", left, right); }
Wire minimum(Wire left, double right) { return minimum(left, scalarLike(left, right)); }

Wire where(Wire condition, Wire chosen, Wire otherwise) {
  if (const Wire known = folded("where", {condition, chosen, otherwise})) return known;
  const Shape shape = broadcastTogether(condition.shape(), broadcastTogether(chosen.shape(), otherwise.shape()));
  return node("Where", {condition, chosen, otherwise}, shape, chosen.dtype());
}

Wire where(Wire condition, double chosen, Wire otherwise) {
  return where(condition, scalarLike(otherwise, chosen), otherwise);
}

Wire isNan(Wire x) { return node("IsNaN", {x}, x.shape(), DType::Bool); }

}  // namespace relayscope::to_onnx
