// SimplifyExpr: small algebraic rewrites, in TVM's order, until none applies. They are in expr/, by kind.
//
//     %0 = reshape(%x, newshape=[6, 4]);
//     %1 = reshape(%0, newshape=[24]);      =>      %0 = reshape(%x, newshape=[24]);
//     %2 = add(%1, 0f);                             multiply(%0, 2f)
//     add(%2, %2)
#include <algorithm>

#include "core/base/lists.h"
#include "core/ir/graph.h"
#include "core/passes/pass.h"
#include "core/passes/simplify/expr/flow.h"
#include "core/passes/simplify/expr/rewrites.h"

namespace relayscope {
namespace {

/// A round halves a run of like calls, so only rewrites nested one around another could use these up.
constexpr int kMostRounds = 32;

constexpr Rewrite* kRewrites[] = {
    concretizeLike,    doubleForSum,   rsqrtForDivision,   dropIdentity,    mergeReshapes,  mergeTransposes,
    dropNoOpTranspose, dropSameCast,   mergeCasts,         scalarForFilled, rescaleAffine,  multiplyBeforeAdd,
    mergeConstants,    orderQuantized, dropCastsAfterClip, dropIdleClip,    factorBinomial,
};

/// From the results back, as in TVM. A call takes part in one match at most, and none is taken from other users.
ExprMap<Expr> findReplacements(Rewriter& rewriter, const Flow& flow, Rewrite* rewrite) {
  ExprMap<Expr> replacements;
  ExprMap<bool> taken;
  for (const Expr& root : flow.callsFromLast()) {
    if (taken.contains(root.get())) continue;
    const Match match = rewrite(rewriter, root);
    const bool isFree = std::ranges::all_of(match.inner, [&](const Expr& inner) {
      const Expr& junction = flow.postDominator(inner);
      return !taken.contains(inner.get()) && (junction == root || std::ranges::count(match.inner, junction) > 0);
    });
    if (!isFree) continue;
    for (const Expr& inner : match.inner) taken[inner.get()] = true;
    if (match.replacement) replacements[root.get()] = match.replacement;
  }
  return replacements;
}

/// A replacement was made over the old nodes. This makes its few new ones again, over those that stand for them now.
Expr transplant(const Expr& node, ExprMap<Expr>& current) {
  if (const auto found = current.find(node.get()); found != current.end()) return found->second;
  std::vector<Expr> operands =
      mapped(node->operands, [&](const Expr& operand) { return transplant(operand, current); });
  return current[node.get()] = copyNode(*node, std::move(operands));
}

void replace(Rewriter& rewriter, const ExprMap<Expr>& replacements) {
  ExprMap<Expr> current;
  rewriter.sweep([&](const Expr& node) {
    const ExprNode* original = rewriter.original().get();
    const auto found = replacements.find(original);
    const Expr result = found == replacements.end() ? node : transplant(found->second, current);
    return current[original] = result;
  });
}

}  // namespace

Module simplifyExpr(const Module& module, const PassContext& /*context*/) {
  Rewriter rewriter(module);
  Flow flow(module);
  bool changed = true;
  for (int round = 0; changed && round < kMostRounds; ++round) {
    changed = false;
    for (Rewrite* rewrite : kRewrites) {
      const ExprMap<Expr> replacements = findReplacements(rewriter, flow, rewrite);
      if (replacements.empty()) continue;
      replace(rewriter, replacements);
      flow = Flow(rewriter.module());
      changed = true;
    }
  }
  return rewriter.module();
}

}  // namespace relayscope
