// The rewrites of SimplifyExpr. Each is one of TVM's, except that it declines where TVM's would change the values by
// more than rounding.
#pragma once

#include "core/passes/rewriter.h"

namespace relayscope {

struct Match {
  /// The calls that the pattern covers, besides its root.
  std::vector<Expr> inner{};
  /// Over nodes of the rewriter's module. A match without one changes nothing, but keeps its calls from other matches.
  Expr replacement{};
};

/// Sees a call of a registered operator, with all its operands as they are in the rewriter's module.
using Rewrite = Match(Rewriter& rewriter, const Expr& root);

// fillers.cpp
Rewrite concretizeLike, dropIdentity, scalarForFilled;
// arithmetic.cpp
Rewrite doubleForSum, rsqrtForDivision, rescaleAffine, multiplyBeforeAdd, mergeConstants;
// binomial.cpp
Rewrite factorBinomial;
// movement.cpp
Rewrite mergeReshapes, mergeTransposes, dropNoOpTranspose;
// casts.cpp
Rewrite dropSameCast, mergeCasts, dropCastsAfterClip, dropIdleClip;
// quantized.cpp
Rewrite orderQuantized;

}  // namespace relayscope
