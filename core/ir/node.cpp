#include "core/ir/node.h"

namespace relayscope {

std::vector<Expr> childrenOf(const ExprNode& node) {
  std::vector<Expr> children = node.operands;
  for (const Pattern& pattern : node.patterns) {
    for (Expr& variable : variablesOf(pattern)) children.push_back(std::move(variable));
  }
  return children;
}

bool isAtom(const ExprNode& node) {
  return node.kind == ExprKind::Var || node.kind == ExprKind::Global || node.kind == ExprKind::Constructor;
}

const Attribute& attributeOf(const ExprNode& call, std::string_view name) {
  static const Attribute none;
  if (const Attribute* given = findAttribute(call.attributes, name)) return *given;
  const AttributeSpec* spec = call.op == nullptr ? nullptr : call.op->findSpec(name);
  return spec == nullptr ? none : spec->fallback;
}

Expr expressionOf(const Value& value) {
  if (value.isTensor()) return makeConstant(value.tensor());
  std::vector<Expr> fields;
  for (const Value& field : value.fields()) fields.push_back(expressionOf(field));
  return makeTuple(std::move(fields));
}

}  // namespace relayscope
