// Constant folding, for FoldConstant and for the passes that build on it.
#pragma once

#include "core/ir/module.h"

namespace relayscope {

struct Folding {
  bool foldsQnn = false;
  /// Optional. Sees each call over its folded operands, before it is folded itself, and may give another for it.
  Expr (*convert)(const Expr& call) = nullptr;
};

/// Tells whether it replaced anything.
bool foldConstants(Module& module, const Folding& folding);

/// The constant, with its elements, that an expression is or that its `on_device` wraps. Else null.
const Tensor* constantIn(const Expr& expr);

}  // namespace relayscope
