// Which parts of a value can be shown to a user, without the value.
#pragma once

#include <span>
#include <vector>

#include "core/ir/expr.h"

namespace relayscope {

class ValueOutline {
 public:
  ValueOutline() = default;
  explicit ValueOutline(const Value& value);
  /// For a call that gives a tensor, or a tuple of such.
  explicit ValueOutline(const ExprNode& node)
      : isShowable_(true), length_(node.kind == ExprKind::Tuple ? node.operands.size() : 0) {}

  /// Whether that path of fields exists, and leads to something that holds no function or reference.
  bool shows(std::span<const uint32_t> path) const;

 private:
  bool isShowable_ = false;
  /// Of a tuple.
  size_t length_ = 0;
  /// Empty if they are all tensors.
  std::vector<ValueOutline> fields_;
};

}  // namespace relayscope
