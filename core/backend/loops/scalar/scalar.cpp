#include "core/backend/loops/scalar/scalar.h"

#include <algorithm>

#include "core/backend/loops/scalar/arithmetic.h"
#include "core/backend/loops/scalar/index.h"
#include "core/base/message.h"
#include "core/ops/loops/scalar.h"

namespace relayscope::loops {
namespace {

/// The node over other operands, simplified again.
Scalar rebuild(Scalar node, std::vector<Scalar> operands) {
  if (node->op >= Op::Add) return binary(node->op, operands[0], operands[1]);
  if (node->op == Op::IfThenElse) return ifThenElse(operands[0], operands[1], operands[2]);
  Node copy = *node.node;
  copy.operands = std::move(operands);
  return node->pool->intern(std::move(copy));
}

Scalar rewriteOnce(Scalar node, const Rewriting& rewriting, std::map<const Node*, Scalar>& done) {
  if (const auto found = done.find(node.node); found != done.end()) return found->second;
  std::vector<Scalar> operands = node->operands;
  bool changed = false;
  for (Scalar& operand : operands) {
    const Scalar before = std::exchange(operand, rewriteOnce(operand, rewriting, done));
    changed = changed || !before.is(operand);
  }
  const Scalar rebuilt = changed ? rebuild(node, std::move(operands)) : node;
  return done[node.node] = node->op == Op::Variable || node->op == Op::Load ? rewriting(rebuilt) : rebuilt;
}

}  // namespace

Scalar ScalarPool::intern(Node node) {
  std::string key{static_cast<char>(node.op), static_cast<char>(node.dtype), static_cast<char>(node.isIndex)};
  const auto append = [&key](int64_t bits) { key.append(reinterpret_cast<const char*>(&bits), sizeof bits); };
  append(node.array != nullptr ? static_cast<int64_t>(node.array->slot) : node.value.whole);
  node.size = 1;
  for (const Scalar operand : node.operands) {
    append(static_cast<int64_t>(operand->serial));
    node.size += operand->size;
  }
  key += node.name;
  node.pool = this;
  node.serial = nodes_.size();
  if (node.isIndex) setBounds(node);
  return {&nodes_.try_emplace(std::move(key), std::move(node)).first->second};
}

Scalar ScalarPool::index(int64_t value) { return intern({Op::Constant, DType::Int32, true, {value}}); }
Scalar ScalarPool::truth(bool value) { return intern({Op::Constant, DType::Bool, true, {value ? 1 : 0}}); }

Scalar ScalarPool::variable(std::string name, int64_t extent) {
  return intern({Op::Variable, DType::Int32, true, {extent}, std::move(name)});
}

Scalar ScalarPool::number(DType dtype, double value) {
  const Cell cell = withWideType(dtype, [&]<class T>(T) { return cellOf(scalar::saturated<T>(dtype, value)); });
  return intern({Op::Constant, dtype, false, cell});
}

Scalar ScalarPool::element(const Tensor& tensor, size_t position) {
  return intern({Op::Constant, tensor.dtype(), false, readCell(tensor, position)});
}

Array& ScalarPool::addArray(const std::string& name, DType dtype, Shape shape) {
  checkShape(shape);
  std::string unique = name;
  for (size_t& uses = nameUses_[name]; nameUses_[unique]++ > 0;) unique = concat(name, uses);
  return arrays_.emplace_back(Array{this, arrays_.size(), std::move(unique), dtype, std::move(shape)});
}

Scalar binary(Op op, Scalar left, Scalar right) {
  const bool ofIndices = left->isIndex && right->isIndex;
  if (const Scalar simpler = ofIndices ? simplifyIndices(op, left, right) : Scalar{}; simpler.node != nullptr) {
    return simpler;
  }
  return left->pool->intern({.op = op,
                             .dtype = op >= Op::Equal ? DType::Bool : left->dtype,
                             .isIndex = ofIndices,
                             .operands = {left, right}});
}

Scalar ifThenElse(Scalar condition, Scalar then, Scalar otherwise) {
  if (condition->op == Op::Constant) return condition->value.whole != 0 ? then : otherwise;
  return then->pool->intern({.op = Op::IfThenElse, .dtype = then->dtype, .operands = {condition, then, otherwise}});
}

Scalar cast(Scalar value, DType dtype) {
  if (value->dtype == dtype) return value;
  if (value->op == Op::Constant) {
    return value->pool->intern({Op::Constant, dtype, false, castCell(value->value, value->dtype, dtype)});
  }
  return value->pool->intern({.op = Op::Cast, .dtype = dtype, .operands = {value}});
}

Scalar load(const Array& array, Indices indices) {
  if (array.literal) return array.pool->element(array.literal, 0);
  return array.pool->intern({.op = Op::Load, .dtype = array.dtype, .array = &array, .operands = std::move(indices)});
}

Scalar like(Scalar other, double value) { return other->pool->number(other->dtype, value); }

Scalar operator+(Scalar left, Scalar right) { return binary(Op::Add, left, right); }
Scalar operator-(Scalar left, Scalar right) { return binary(Op::Subtract, left, right); }
Scalar operator*(Scalar left, Scalar right) { return binary(Op::Multiply, left, right); }
Scalar operator/(Scalar left, Scalar right) { return binary(Op::Divide, left, right); }

Scalar rewrite(Scalar root, const Rewriting& rewriting) {
  std::map<const Node*, Scalar> done;
  return rewriteOnce(root, rewriting, done);
}

Scalar substitute(Scalar root, const Indices& variables, const Indices& values) {
  return rewrite(root, [&](Scalar node) {
    for (size_t i = 0; i < variables.size(); ++i) {
      if (node.is(variables[i])) return values[i];
    }
    return node;
  });
}

std::vector<Scalar> findAll(Scalar root, Op op) {
  std::vector<Scalar> found;
  rewrite(root, [&](Scalar node) {
    if (node->op == op) found.push_back(node);
    return node;
  });
  return found;
}

}  // namespace relayscope::loops
