// Finds the operands' elements that made one element of a call's result a NaN or an infinity.
#pragma once

#include <span>
#include <vector>

#include "core/backend/backend.h"
#include "core/ir/expr.h"

namespace relayscope {

struct Element {
  /// Which of the tensors in the result, or in the operands, with tuples flattened.
  size_t tensor;
  std::vector<int64_t> index;
  double value;
};

/// For an elementwise operator, every operand's element. Any other is run again on changed operands, so that it needs
/// no rule of its own: the result is up to two elements that are not finite and without which this one would be or, if
/// there are none, those at which it overflows. A finite element is followed only through operators that move it.
std::vector<Element> findContributors(const ExprNode& call, std::span<const Value> operands, const Value& result,
                                      const Element& element, const Backend* backend);

/// What the element would be if the operands held those values in those places.
double outcomeWith(const ExprNode& call, std::span<const Value> operands, const Value& result, const Element& element,
                   std::span<const Element> changes, const Backend* backend);

}  // namespace relayscope
