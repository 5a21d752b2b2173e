// CanonicalizeOps: a bias is an ordinary broadcast addition.
//
//     nn.bias_add(%x, %b)      =>      %0 = expand_dims(%b, axis=1, num_newaxis=2);
//                                      add(%x, %0)
#include "core/passes/pass.h"
#include "core/passes/simplify/forms.h"
#include "core/passes/simplify/surroundings.h"

namespace relayscope {
namespace {

Expr canonicalize(Rewriter& rewriter, const Expr& node) {
  if (!isCall(node, "nn.bias_add")) return nullptr;
  const Type data = rewriter.type(node->operands[0]);
  if (!data.isTensor()) return nullptr;
  const size_t rank = data.shape().size();
  return binaryCall("add", node->operands[0], alongAxis(node->operands[1], axisOf(node, rank), rank));
}

}  // namespace

Module canonicalizeOps(const Module& module, const PassContext& /*context*/) {
  return rewriteFunctions(module, canonicalize);
}

}  // namespace relayscope
