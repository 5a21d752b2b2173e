// let %loop = fn (%i, %state, %rows) { if (%i < n) { %loop(%i + 1, next, append(%rows, row)) } else { results } }
#include "core/import/onnx/convert/loop.h"

#include <algorithm>

namespace relayscope::onnx {
namespace {

/// The type of rows stacked along a new first axis.
Type stackedType(const Type& row) {
  if (!row.isTensor()) return {};
  Shape shape = row.shape();
  shape.insert(shape.begin(), kAnyExtent);
  return Type::tensor(row.dtype(), shape);
}

Deduction deductionOf(const ExprNode& node, const std::vector<Deduction>& operands) {
  switch (node.kind) {
    case ExprKind::Var:
      return {node.annotation};
    case ExprKind::Let:
      return operands[2];
    case ExprKind::If:
      return {generalize(operands[1].type, operands[2].type)};
    default:
      return deduce(node, operands);
  }
}

void append(Terms& terms, const Terms& more) { terms.insert(terms.end(), more.begin(), more.end()); }

}  // namespace

Term emptyStack(Builder& build, const Type& row) {
  Shape shape = row.isTensor() ? stackedType(row).shape() : Shape{0};
  std::replace(shape.begin(), shape.end(), kAnyExtent, int64_t{0});
  return build.call("zeros", {}, attributesOf({{"shape", shape}, {"dtype", row.dtype()}}));
}

Loop::Loop(Scope& outer, Term trips, Term condition, const Terms& initial, Extents extents)
    : scope(outer, &captures_), build_(outer.import().builder), trips_(trips), arguments_{build_.integer(0)} {
  counter = variable("i", Type::tensor(DType::Int64, {}));
  if (condition) {
    this->condition = variable("proceed", Type::tensor(DType::Bool, {}));
    arguments_.push_back(condition);
  }
  for (const Term value : initial) {
    const bool stays = extents == Extents::Stay && value.isTyped();
    carried.push_back(
        variable("state", stays ? Type::tensor(value.dtype(), value.shape()) : withOpenExtents(value.type())));
    carried.back().info().guess =
        value.likelyType().isTuple() ? value.likelyType() : withOpenExtents(value.likelyType());
    carried.back().info().blocked = value.info().blocked;
  }
  append(arguments_, initial);
  constexpr double kStride = 1'000'003;
  scope.iteration = outer.iteration ? hold(outer.iteration) * kStride + counter : counter;
}

Term Loop::variable(const char* name, const Type& type) { return build_.adopt(makeVar(name, type), type); }

Term Loop::test() {
  if (!trips_) return condition;
  const Term below = call("less", {counter, hold(trips_)});
  return condition ? both(below, condition) : below;
}

Type Loop::typeGiven(Term value, const std::vector<Type>& carriedTypes) const {
  std::unordered_map<const ExprNode*, Deduction> deductions;
  for (const Term outer : captures_.variables()) deductions[outer.expr().get()] = outer.info().deduction;
  for (size_t i = 0; i < carried.size(); ++i) deductions[carried[i].expr().get()] = {carriedTypes[i]};
  for (std::vector<const ExprNode*> pending = {value.expr().get()}; !pending.empty();) {
    const ExprNode* node = pending.back();
    if (deductions.contains(node)) {
      pending.pop_back();
      continue;
    }
    if (node->kind == ExprKind::Let) {
      const ExprNode* bound = node->operands[1].get();
      if (!deductions.contains(bound)) {
        pending.push_back(bound);
        continue;
      }
      deductions[node->operands[0].get()] = Deduction(deductions[bound]);
    }
    std::vector<Deduction> operands;
    for (const Expr& operand : node->operands) {
      const auto found = deductions.find(operand.get());
      found == deductions.end() ? pending.push_back(operand.get()) : operands.push_back(found->second);
    }
    if (operands.size() < node->operands.size()) continue;
    try {
      deductions[node] = deductionOf(*node, operands);
    } catch (const Error&) {
      return {};
    }
  }
  return deductions[value.expr().get()].type;
}

Terms Loop::finish(Term nextCondition, const Terms& nextCarried, const Terms& rows, const Terms& noRows) {
  Terms results = carried;
  Terms next = {counter + 1};
  if (condition) next.push_back(nextCondition);
  for (size_t i = 0; i < carried.size(); ++i) {
    if (!typesAgree(carried[i].type(), nextCarried[i].type())) {
      refuse("a value that it carries changes from ", carried[i].type(), " to ", nextCarried[i].type());
    }
  }
  append(next, nextCarried);
  for (const Term row : rows) {
    results.push_back(variable("rows", stackedType(row.type())));
    next.push_back(call("onnx.append", {results.back(), row}));
    if (noRows.empty()) arguments_.push_back(emptyStack(build_, row.likelyType()));
  }
  append(arguments_, noRows);
  Terms parameters = {counter};
  if (condition) parameters.push_back(condition);
  append(parameters, results);

  const Expr self = makeVar("loop");
  const Term last = build_.tuple(results);
  const Expr body = makeIf(test().expr(), makeApply(self, exprsOf(next)), last.expr());
  const Expr function = makeFunction(exprsOf(parameters), body, last.type().isTensorial() ? last.type() : Type());
  append(next, arguments_);
  const Term whole = build_.adopt(makeLet(self, function, makeApply(self, exprsOf(arguments_))), last.type(), next);
  results = fields(captures_.bindAround(whole), results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    const Type& likely = (i < carried.size() ? nextCarried[i] : rows[i - carried.size()]).likelyType();
    results[i].info().guess = i >= carried.size() ? stackedType(likely)
                              : likely.isTuple()  ? likely
                                                  : withOpenExtents(likely);
  }
  return results;
}

}  // namespace relayscope::onnx
