// Two moves of the same elements, as one or none.
//
//     reshape(reshape(%x, newshape=[6, 4]), newshape=[-1])          =>      reshape(%x, newshape=[24])
//     transpose(transpose(%x, axes=[1, 0]), axes=[1, 0])            =>      %x
//     NHWC transposed to NCHW, then transformed to NCHW4c           =>      NHWC transformed to NCHW4c
#include <algorithm>
#include <optional>

#include "core/base/lists.h"
#include "core/facts/layout.h"
#include "core/ops/loops/views.h"
#include "core/passes/simplify/expr/rewrites.h"
#include "core/passes/simplify/forms.h"

namespace relayscope {
namespace {

using Order = std::vector<int64_t>;

bool isReshape(const Expr& node) { return isCall(node, "reshape") || isCall(node, "contrib_reverse_reshape"); }
bool movesAxes(const Expr& node) { return isCall(node, "transpose") || isCall(node, "layout_transform"); }

const std::string& sourceLayout(const Expr& transform) { return attributeOf(transform, "src_layout").text; }
const std::string& targetLayout(const Expr& transform) { return attributeOf(transform, "dst_layout").text; }

std::string permutedLayout(const std::string& layout, const Order& order) {
  const std::vector<std::string_view> axes = axesOf(layout);
  std::string result;
  for (const int64_t axis : order) result += axes[static_cast<size_t>(axis)];
  return result;
}

/// The operand's axis that each of the result's is. A transform that cuts or joins blocks has no such order.
std::optional<Order> orderOf(const Expr& move, size_t rank) {
  if (move->symbol == "transpose") return transposedOrder(*move, rank);
  const std::vector<std::string_view> from = axesOf(sourceLayout(move));
  const std::vector<std::string_view> to = axesOf(targetLayout(move));
  if (!std::ranges::is_permutation(from, to)) return std::nullopt;
  return mapped(to, [&](std::string_view axis) -> int64_t { return std::ranges::find(from, axis) - from.begin(); });
}

/// `rank` is that of the tensor between the two.
Expr composeMoves(const Expr& first, const Expr& second, size_t rank) {
  const Expr& data = first->operands[0];
  const std::optional<Order> before = orderOf(first, rank);
  const std::optional<Order> after = orderOf(second, rank);
  if (before && after) return callOf("transpose", {data}, {{"axes", permuted(*before, *after)}});
  if (!before && !after && targetLayout(first) != sourceLayout(second)) return nullptr;
  const std::string from = before ? permutedLayout(sourceLayout(second), inverseOrder(*before)) : sourceLayout(first);
  const std::string to = after ? permutedLayout(targetLayout(first), *after) : targetLayout(second);
  if (from == to) return data;
  return callOf("layout_transform", {data}, {{"src_layout", from}, {"dst_layout", to}});
}

}  // namespace

Match mergeReshapes(Rewriter& rewriter, const Expr& root) {
  if (!isReshape(root) || !isReshape(root->operands[0])) return {};
  const Expr& first = root->operands[0];
  const Type& type = rewriter.type(root);
  return {{first}, type.isStatic() ? reshapeTo(first->operands[0], type.shape()) : nullptr};
}

Match mergeTransposes(Rewriter& rewriter, const Expr& root) {
  if (!movesAxes(root) || !movesAxes(root->operands[0])) return {};
  const Expr& first = root->operands[0];
  if (!rewriter.type(first).isTensor() || !rewriter.type(root).isTensor()) return {{first}};
  const Expr merged = composeMoves(first, root, rewriter.type(first).shape().size());
  // A last block that was filled up with zeros stays in the result of the pair.
  return {{first}, merged && rewriter.type(merged) == rewriter.type(root) ? merged : nullptr};
}

Match dropNoOpTranspose(Rewriter& rewriter, const Expr& root) {
  if (!movesAxes(root) || !rewriter.type(root).isTensor()) return {};
  const std::optional<Order> order = orderOf(root, rewriter.type(root).shape().size());
  return {.replacement = order && std::ranges::is_sorted(*order) ? root->operands[0] : nullptr};
}

}  // namespace relayscope
