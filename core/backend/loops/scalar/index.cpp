#include "core/backend/loops/scalar/index.h"

#include <algorithm>
#include <cstdlib>

namespace relayscope::loops {
namespace {

int64_t floorOf(int64_t value, int64_t divisor) { return value / divisor - (value % divisor < 0 ? 1 : 0); }

bool isConstant(Scalar index) { return index->op == Op::Constant; }

Scalar asWritten(Op op, Scalar left, Scalar right) {
  return left->pool->intern({.op = op, .dtype = DType::Int32, .isIndex = true, .operands = {left, right}});
}

/// `x // c * c + x % c` is `x`, which is how a reshape's indices become a plain position again.
bool joinDigits(LinearForm& form) {
  for (const auto& entry : form.terms) {
    const auto [term, factor] = entry;  // Copies, since the terms change below.
    if (term->op != Op::FloorRemainder) continue;
    const int64_t divisor = term->operands[1]->value.whole;
    const Scalar quotient = floorDivide(term->operands[0], divisor);
    if (form.factorOf(quotient) != factor * divisor) continue;
    form.add(term, -factor);
    form.add(quotient, -factor * divisor);
    form.add(term->operands[0], factor);
    return true;
  }
  return false;
}

Scalar sumOf(Scalar left, Scalar right, int64_t factor) {
  LinearForm form(left);
  form.add(right, factor);
  while (joinDigits(form)) {
  }
  return form.toScalar();
}

/// Takes out the terms that the divisor divides, and settles the rest by its bounds where they allow.
Scalar divideIndex(Op op, Scalar index, int64_t divisor) {
  ScalarPool& pool = *index->pool;
  const LinearForm form(index);
  LinearForm whole(pool.index(form.offset / divisor));
  LinearForm part(pool.index(form.offset % divisor));
  for (const auto& [term, factor] : form.terms) {
    factor % divisor == 0 ? whole.add(term, factor / divisor) : part.add(term, factor);
  }
  const Scalar rest = part.toScalar();
  const int64_t least = floorOf(rest->low, divisor);
  const bool settled = least == floorOf(rest->high, divisor);
  if (op == Op::FloorRemainder) return settled ? rest + -least * divisor : asWritten(op, rest, pool.index(divisor));
  if (settled) {
    whole.offset += least;
  } else if (rest->op == Op::FloorDivide) {
    whole.add(floorDivide(rest->operands[0], rest->operands[1]->value.whole * divisor), 1);
  } else {
    whole.add(asWritten(op, rest, pool.index(divisor)), 1);
  }
  return whole.toScalar();
}

}  // namespace

void LinearForm::add(Scalar index, int64_t factor) {
  const std::vector<Scalar>& operands = index->operands;
  if (isConstant(index)) {
    offset += index->value.whole * factor;
  } else if (index->op == Op::Add || index->op == Op::Subtract) {
    add(operands[0], factor);
    add(operands[1], index->op == Op::Add ? factor : -factor);
  } else if (index->op == Op::Multiply && isConstant(operands[1])) {
    add(operands[0], factor * operands[1]->value.whole);
  } else {
    const int64_t total = factorOf(index) + factor;
    std::erase_if(terms, [&](const auto& term) { return term.first.is(index); });
    const auto later = std::find_if(terms.begin(), terms.end(), [&](const auto& term) {
      return std::pair(-std::abs(total), index->serial) < std::pair(-std::abs(term.second), term.first->serial);
    });
    if (total != 0) terms.insert(later, {index, total});
  }
}

int64_t LinearForm::factorOf(Scalar term) const {
  for (const auto& [other, factor] : terms) {
    if (other.is(term)) return factor;
  }
  return 0;
}

Scalar LinearForm::toScalar() const {
  const auto isAdded = [](const auto& term) { return term.second > 0; };
  const bool offsetLeads = std::none_of(terms.begin(), terms.end(), isAdded);
  Scalar sum = offsetLeads ? pool->index(offset) : Scalar{};
  for (const bool added : {true, false}) {
    for (const auto& [term, factor] : terms) {
      if ((factor > 0) != added) continue;
      const Scalar multiple =
          std::abs(factor) == 1 ? term : asWritten(Op::Multiply, term, pool->index(std::abs(factor)));
      sum = sum.node == nullptr ? multiple : asWritten(added ? Op::Add : Op::Subtract, sum, multiple);
    }
  }
  if (offsetLeads || offset == 0) return sum;
  return asWritten(offset > 0 ? Op::Add : Op::Subtract, sum, pool->index(std::abs(offset)));
}

void setBounds(Node& node) {
  const auto set = [&node](int64_t low, int64_t high) {
    node.low = low;
    node.high = high;
  };
  if (node.op == Op::Constant) return set(node.value.whole, node.value.whole);
  if (node.op == Op::Variable) return set(0, std::max<int64_t>(node.value.whole - 1, 0));
  const Scalar x = node.operands[0];
  const Scalar y = node.operands[1];
  switch (node.op) {
    case Op::Add:
      return set(checkedAdd(x->low, y->low), checkedAdd(x->high, y->high));
    case Op::Subtract:
      return set(checkedAdd(x->low, -y->high), checkedAdd(x->high, -y->low));
    case Op::Multiply: {
      const auto [low, high] = std::minmax({checkedMultiply(x->low, y->low), checkedMultiply(x->low, y->high),
                                            checkedMultiply(x->high, y->low), checkedMultiply(x->high, y->high)});
      return set(low, high);
    }
    case Op::FloorDivide:
      return set(floorOf(x->low, y->low), floorOf(x->high, y->low));
    case Op::FloorRemainder:
      return set(0, y->low - 1);
    case Op::Minimum:
      return set(std::min(x->low, y->low), std::min(x->high, y->high));
    case Op::Maximum:
      return set(std::max(x->low, y->low), std::max(x->high, y->high));
    default:
      return set(0, 1);
  }
}

Scalar simplifyIndices(Op op, Scalar left, Scalar right) {
  ScalarPool& pool = *left->pool;
  switch (op) {
    case Op::Add:
    case Op::Subtract:
      return sumOf(left, right, op == Op::Add ? 1 : -1);
    case Op::Multiply:
      if (isConstant(left)) std::swap(left, right);
      return isConstant(right) ? sumOf(pool.index(0), left, right->value.whole) : Scalar{};
    case Op::FloorDivide:
    case Op::FloorRemainder:
      return divideIndex(op, left, right->value.whole);
    case Op::And:
      if (isConstant(right)) std::swap(left, right);
      return !isConstant(left) ? Scalar{} : left->value.whole != 0 ? right : left;
    case Op::Minimum:
    case Op::Maximum:
      if (right->high <= left->low) std::swap(left, right);
      return left->high > right->low ? Scalar{} : op == Op::Minimum ? left : right;
    case Op::Less:
      return left->high < right->low || left->low >= right->high ? pool.truth(left->high < right->low) : Scalar{};
    case Op::LessEqual:
      return left->high <= right->low || left->low > right->high ? pool.truth(left->high <= right->low) : Scalar{};
    default:
      return {};
  }
}

Scalar operator+(Scalar index, int64_t offset) { return index + index->pool->index(offset); }
Scalar operator*(Scalar index, int64_t factor) { return index * index->pool->index(factor); }

Scalar floorDivide(Scalar index, int64_t divisor) {
  return divideIndex(Op::FloorDivide, index, std::max<int64_t>(divisor, 1));
}

Scalar floorRemainder(Scalar index, int64_t divisor) {
  return divideIndex(Op::FloorRemainder, index, std::max<int64_t>(divisor, 1));
}

Scalar andWithin(Scalar condition, Scalar index, int64_t first, int64_t end) {
  condition = binary(Op::And, condition, binary(Op::LessEqual, index->pool->index(first), index));
  return binary(Op::And, condition, binary(Op::Less, index, index->pool->index(end)));
}

Scalar flatten(ScalarPool& pool, const Indices& indices, const Shape& shape) {
  Scalar position = pool.index(0);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1) position = position * shape[axis] + indices[axis];
  }
  return position;
}

Indices unflatten(Scalar position, const Shape& shape) {
  Indices indices(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    indices[axis] = floorRemainder(position, shape[axis]);
    position = floorDivide(position, shape[axis]);
  }
  return indices;
}

}  // namespace relayscope::loops
