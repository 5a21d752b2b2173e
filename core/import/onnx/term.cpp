// Makes expressions, and deduces their types, their values and what can be told of partly known shapes.
#include "core/import/onnx/term.h"

#include <algorithm>

#include "core/base/elements.h"
#include "core/base/limits.h"
#include "core/ops/operators.h"

namespace relayscope::onnx {
namespace {

constexpr size_t kMostTerms = 4 * kGraphNodes;
/// Shapes and lists of axes or pads are no longer than this.
constexpr int64_t kLongestList = 2 * limits::kRank;

bool isShortList(const Type& type) {
  return type.isTensor() && type.isStatic() && type.dtype() == DType::Int64 &&
         elementCount(type.shape()) <= kLongestList;
}

/// Whether the node only rearranges the elements of its first operand, or the fields of a tuple.
bool rearranges(const ExprNode& node) {
  constexpr std::string_view kOperators[] = {"concatenate", "expand_dims",   "reshape",
                                             "squeeze",     "strided_slice", "take"};
  return node.kind == ExprKind::Tuple ||
         std::find(kOperators, std::end(kOperators), node.symbol) != std::end(kOperators);
}

Value partialOf(Term term) {
  if (term.info().deduction.value) return term.info().deduction.value;
  if (term.info().partial || !isShortList(term.type())) return term.info().partial;
  return tensorOf(DType::Int64, term.shape(), Ints(static_cast<size_t>(elementCount(term.shape())), kOpenElement));
}

Value deducePartial(const ExprNode& node, const Terms& operands) {
  if (node.symbol == "shape_of" && operands[0].isTyped()) {
    Ints extents = operands[0].shape();
    std::replace(extents.begin(), extents.end(), kAnyExtent, kOpenElement);
    return tensorOf(DType::Int64, {std::ssize(extents)}, extents);
  }
  if (!rearranges(node)) return {};
  std::vector<Deduction> deductions;
  for (const Term operand : operands) {
    const bool moved = deductions.empty() || node.kind == ExprKind::Tuple;
    deductions.push_back({operand.type(), moved ? partialOf(operand) : operand.info().deduction.value});
    if (!deductions.back().value) return {};
  }
  return deduce(node, deductions).value;
}

Type deduceGuess(const ExprNode& node, const Terms& operands) {
  std::vector<Deduction> deductions;
  for (const Term operand : operands) deductions.push_back({operand.likelyType(), operand.info().deduction.value});
  try {
    return deduce(node, deductions).type;
  } catch (const Error&) {
    return {};
  }
}

/// TVM prints an attribute only if it is required or differs from its default.
void keepPrinted(const Operator& op, Attributes& attributes) {
  std::erase_if(attributes, [&](const auto& entry) {
    const AttributeSpec* spec = op.findSpec(entry.first);
    return spec != nullptr && !spec->required && coerce(entry.second, *spec) == spec->fallback;
  });
  for (const AttributeSpec& spec : op.specs()) {
    if (spec.required && findAttribute(attributes, spec.name) == nullptr)
      attributes.emplace_back(spec.name, Attribute());
  }
}

}  // namespace

const Shape& Term::shape() const {
  if (type().isUnknown())
    throw Refusal("the rank of an input cannot be told before the run; giving shapes at load may settle it", true);
  require(isTyped(), "an input must be a tensor, but is a sequence");
  return type().shape();
}

DType Term::dtype() const {
  shape();
  return type().dtype();
}

int64_t Term::axis(int64_t axis) const { return static_cast<int64_t>(normalizeAxis(axis, shape().size())); }
int64_t Term::extent(int64_t axis) const { return shape()[normalizeAxis(axis, shape().size())]; }

const Tensor* Term::known() const {
  return info_ != nullptr && info_->deduction.value.isTensor() ? &info_->deduction.value.tensor() : nullptr;
}

std::optional<Ints> Term::knownIntegers() const {
  if (known() != nullptr && isInteger(dtype())) return elementsOf<int64_t>(*known());
  if (info_ != nullptr && isStatic() && elementCount(shape()) == 0) return Ints();
  return std::nullopt;
}

std::optional<double> Term::knownNumber() const {
  if (known() == nullptr || known()->size() != 1) return std::nullopt;
  return elementAt<double>(*known(), 0);
}

std::optional<int64_t> Term::knownInteger() const {
  if (known() == nullptr || known()->size() != 1) return std::nullopt;
  return elementAt<int64_t>(*known(), 0);
}

Term Builder::termOf(TermInfo& info, const Terms& parts) {
  if (exprs_.size() > kMostTerms) fail(ErrorCode::Limit, "the model takes more than ", kMostTerms, " Relay nodes");
  info.builder = this;
  info.blocked = std::any_of(parts.begin(), parts.end(), [](Term part) { return part && part.info().blocked; });
  return Term(info);
}

Term Builder::adopt(const Expr& expr, Type type, const Terms& parts) {
  return termOf(exprs_.adopt(expr, {std::move(type)}), parts);
}

Term Builder::standIn(const Expr& expr, Term value) {
  TermInfo& info = exprs_.adopt(expr, {}) = value.info();
  info.expr = expr;
  return Term(info);
}

Term Builder::add(const Expr& expr, const Terms& operands) {
  const Term term = termOf(exprs_.add(expr), operands);
  TermInfo& info = term.info();
  if (!info.deduction.type.isTensorial()) info.guess = deduceGuess(*info.expr, operands);
  if (!info.deduction.value) info.partial = deducePartial(*info.expr, operands);
  if (!info.partial.isTensor()) return term;
  // What was picked from a partly known shape may be wholly known.
  const Ints elements = elementsOf<int64_t>(info.partial.tensor());
  const bool open = std::find(elements.begin(), elements.end(), kOpenElement) != elements.end();
  return open ? term : constant(info.partial.tensor());
}

Term Builder::constant(const Tensor& value) { return add(makeConstant(value), {}); }
Term Builder::integer(int64_t value) { return constant(scalarOf(DType::Int64, value)); }
Term Builder::integers(const Ints& values) { return constant(tensorOf(DType::Int64, {std::ssize(values)}, values)); }
Term Builder::number(DType dtype, double value) { return add(scalarConstant(dtype, value), {}); }

Term Builder::call(std::string_view op, Terms operands, Attributes attributes) {
  const Operator* found = operators().find(op);
  if (found == nullptr) refuse("it needs the operator ", op);
  while (!operands.empty() && !operands.back()) operands.pop_back();
  for (Term& operand : operands) {
    if (!operand) operand = tuple({});
  }
  keepPrinted(*found, attributes);
  return add(makeCall(*found, exprsOf(operands), std::move(attributes)), operands);
}

Term Builder::tuple(const Terms& fields) { return add(makeTuple(exprsOf(fields)), fields); }

Term Builder::field(Term tuple, size_t index) {
  return add(makeField(tuple.expr(), static_cast<uint32_t>(index)), {tuple});
}

std::vector<Expr> exprsOf(const Terms& terms) {
  std::vector<Expr> exprs;
  for (const Term term : terms) exprs.push_back(term.expr());
  return exprs;
}

Term call(std::string_view op, std::initializer_list<Term> operands, Settings settings) {
  return operands.begin()->builder().call(op, operands, attributesOf(settings));
}

Term field(Term tuple, size_t index) { return tuple.builder().field(tuple, index); }

Terms fields(Term tuple, size_t count) {
  Terms all;
  for (size_t i = 0; i < count; ++i) all.push_back(field(tuple, i));
  return all;
}

Type withOpenExtents(const Type& type) {
  return type.isTensor() ? Type::tensor(type.dtype(), Shape(type.shape().size(), kAnyExtent)) : Type();
}

}  // namespace relayscope::onnx
