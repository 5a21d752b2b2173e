#include "core/ir/expr.h"

#include <array>
#include <utility>

#include "core/base/stored.h"
#include "core/base/suggest.h"

namespace relayscope {
namespace {

uint64_t nextSerial() {
  static uint64_t made = 0;
  return ++made;
}

std::shared_ptr<ExprNode> make(ExprKind kind, std::vector<Expr> operands, std::string symbol = {},
                               Attributes attributes = {}) {
  auto node = std::make_shared<ExprNode>(kind, std::move(operands));
  node->symbol = std::move(symbol);
  node->attributes = std::move(attributes);
  return node;
}

std::shared_ptr<ExprNode> makeAnnotated(ExprKind kind, std::string symbol, Type annotation) {
  auto node = make(kind, {}, std::move(symbol));
  node->annotation = std::move(annotation);
  return node;
}

void checkArgumentCount(const Operator& op, size_t count, Place place) {
  const size_t least = op.operands.size() - op.operands.optional();
  if (count >= least && count <= op.operands.size()) return;
  failAt(place, ErrorCode::Type, op.name, " takes ", least < op.operands.size() ? concat(least, " to ") : "",
         countOf(op.operands.size(), "argument"), ", but is given ", count);
}

[[noreturn]] void refuseUnknownAttribute(const Operator& op, const std::string& name, Place place) {
  std::vector<std::string> declared;
  for (const AttributeSpec& spec : op.specs()) declared.push_back(spec.name);
  std::string advice = didYouMean(name, declared);
  if (advice.empty()) advice = declared.empty() ? "; it takes none" : "; it takes " + join(declared, ", ");
  failAt(place, ErrorCode::Attribute, op.name, " has no attribute ", name, advice);
}

void coerceAttributes(const Operator& op, Attributes& attributes, Place place) {
  for (auto& [name, value] : attributes) {
    const AttributeSpec* spec = op.findSpec(name);
    if (spec == nullptr) refuseUnknownAttribute(op, name, place);
    if (findAttribute(attributes, name) != &value) {
      failAt(place, ErrorCode::Attribute, op.name, " is given ", name, " twice");
    }
    std::optional<Attribute> coerced = coerce(value, *spec);
    if (!coerced) {
      failAt(place, ErrorCode::Attribute, op.name, ": ", name, " must be ", describe(*spec), ", but is ", value);
    }
    value = std::move(*coerced);
  }
}

}  // namespace

ExprNode::ExprNode(ExprKind kind, std::vector<Expr> operands)
    : kind(kind), serial(nextSerial()), operands(std::move(operands)) {}

// A graph is as deep as it is long, so nodes that only this one holds are released in a loop.
ExprNode::~ExprNode() {
  std::vector<Expr> pending = std::move(operands);
  while (!pending.empty()) {
    const Expr last = std::move(pending.back());
    pending.pop_back();
    if (last.use_count() != 1) continue;
    for (Expr& operand : const_cast<ExprNode&>(*last).operands) pending.push_back(std::move(operand));
  }
}

Expr makeVar(std::string name, Type annotation) {
  return makeAnnotated(ExprKind::Var, std::move(name), std::move(annotation));
}

Expr makeGlobal(std::string name) { return make(ExprKind::Global, {}, std::move(name)); }
Expr makeConstructor(std::string name) { return make(ExprKind::Constructor, {}, std::move(name)); }

Expr makeConstant(const Tensor& value) {
  auto node = makeAnnotated(ExprKind::Constant, {}, Type::of(value));
  // A weight that stays in its file does so as a constant too.
  node->value = value.isRowMajor() && staysInFile(value) ? value : value.rowMajor();
  return node;
}

Expr makeAbsentConstant(std::string name, Type annotation) {
  return makeAnnotated(ExprKind::Constant, std::move(name), std::move(annotation));
}

Expr makeCall(const Operator& op, std::vector<Expr> arguments, Attributes attributes, Place place) {
  checkArgumentCount(op, arguments.size(), place);
  coerceAttributes(op, attributes, place);
  auto node = make(ExprKind::Call, std::move(arguments), op.name, std::move(attributes));
  node->op = &op;
  node->origin.place = place;
  return node;
}

Expr makeUnsupportedCall(std::string name, std::vector<Expr> arguments, Attributes attributes) {
  return make(ExprKind::Call, std::move(arguments), std::move(name), std::move(attributes));
}

Expr makeApply(Expr callee, std::vector<Expr> arguments, Attributes attributes) {
  arguments.insert(arguments.begin(), std::move(callee));
  return make(ExprKind::Apply, std::move(arguments), {}, std::move(attributes));
}

Expr makeTuple(std::vector<Expr> fields) { return make(ExprKind::Tuple, std::move(fields)); }

Expr makeField(Expr tuple, uint32_t index) {
  auto node = make(ExprKind::Field, {std::move(tuple)});
  node->index = index;
  return node;
}

Expr makeLet(Expr variable, Expr value, Expr body) {
  return make(ExprKind::Let, {std::move(variable), std::move(value), std::move(body)});
}

Expr makeIf(Expr condition, Expr then, Expr otherwise) {
  return make(ExprKind::If, {std::move(condition), std::move(then), std::move(otherwise)});
}

Expr makeFunction(std::vector<Expr> parameters, Expr body, Type result, std::vector<std::string> typeParameters,
                  Attributes attributes) {
  parameters.push_back(std::move(body));
  auto node = make(ExprKind::Function, std::move(parameters), {}, std::move(attributes));
  node->annotation = std::move(result);
  node->typeParameters = std::move(typeParameters);
  return node;
}

Expr makeMatch(Expr subject, std::vector<Pattern> patterns, std::vector<Expr> arms, bool partial) {
  arms.insert(arms.begin(), std::move(subject));
  auto node = make(ExprKind::Match, std::move(arms));
  node->patterns = std::move(patterns);
  node->partial = partial;
  return node;
}

Expr makeRefCreate(Expr value) { return make(ExprKind::RefCreate, {std::move(value)}); }
Expr makeRefRead(Expr reference) { return make(ExprKind::RefRead, {std::move(reference)}); }

Expr makeRefWrite(Expr reference, Expr value) {
  return make(ExprKind::RefWrite, {std::move(reference), std::move(value)});
}

Expr makeWithUnused(std::vector<Expr> unused, Expr result) {
  if (unused.empty()) return result;
  unused.push_back(std::move(result));
  return make(ExprKind::WithUnused, std::move(unused));
}

std::vector<Expr> variablesOf(const Pattern& pattern) {
  if (pattern.kind == Pattern::Kind::Variable) return {pattern.variable};
  std::vector<Expr> variables;
  for (const Pattern& field : pattern.fields) {
    for (Expr& variable : variablesOf(field)) variables.push_back(std::move(variable));
  }
  return variables;
}

bool isPrimitive(const Expr& node) {
  const Attribute* flag = node->kind == ExprKind::Function ? findAttribute(node->attributes, "Primitive") : nullptr;
  return flag != nullptr && flag->whole != 0;
}

std::string operationName(const ExprNode& node) {
  static constexpr std::array<std::string_view, 16> kWords = {
      "variable", "global", "constructor", "constant", "call", "call",     "tuple",     "field",
      "let",      "if",     "fn",          "match",    "ref",  "ref_read", "ref_write", "scope"};
  if (node.kind == ExprKind::Call) return node.symbol;
  if (node.kind == ExprKind::Apply) {
    const ExprNode& callee = *node.operands[0];
    if (callee.kind == ExprKind::Global) return "@" + callee.symbol;
    if (callee.kind == ExprKind::Constructor) return callee.symbol;
  }
  return std::string(kWords[static_cast<size_t>(node.kind)]);
}

}  // namespace relayscope
