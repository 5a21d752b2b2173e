// Operands that give only a shape, and tensors filled with one value.
//
//     reshape_like(%x, %y)                 =>      reshape(%x, newshape=[6, 4])
//     add(%x, zeros_like(%x))              =>      %x
//     maximum(%x, full(3f, shape=[8]))     =>      maximum(%x, 3f)
#include <algorithm>

#include "core/base/elements.h"
#include "core/passes/simplify/expr/rewrites.h"
#include "core/passes/simplify/forms.h"

namespace relayscope {
namespace {

/// Whether it is a call of `op` or of its `_like` form.
bool fills(const Expr& node, std::string_view op) {
  return is(node->op, Computation::Fill) && (node->symbol == op || node->symbol == concat(op, "_like"));
}

bool readsTypeOfOperand(const Expr& node) { return node->op != nullptr && node->op->operands.find(OperandRole::Like); }

/// Whether `root` has the type of `data` in every run. A `?` of the filler may hide an extent that `data` is spread
/// over.
bool keepsType(Rewriter& rewriter, const Expr& root, const Expr& data, const Expr& filler) {
  const Type type = rewriter.type(data);
  if (!type.isTensor() || type != rewriter.type(root) || !rewriter.type(filler).isTensor()) return false;
  if (readsTypeOfOperand(filler) && filler->operands[0] == data) return true;
  const Shape& shape = rewriter.type(filler).shape();
  return shape.size() <= type.shape().size() &&
         std::equal(shape.rbegin(), shape.rend(), type.shape().rbegin(),
                    [](int64_t filled, int64_t own) { return filled == 1 || own != kAnyExtent; });
}

bool broadcastsBoth(const Expr& call) {
  return is(call->op, AxisRule::Elementwise) && call->operands.size() == 2 &&
         call->op->operands[1] == OperandRole::Data;
}

bool isFilled(const Expr& node) {
  return fills(node, "zeros") || fills(node, "ones") || (fills(node, "full") && isConstant(node->operands.back()));
}

Expr fillValue(const Expr& filler, DType dtype) {
  if (!fills(filler, "full")) return scalarConstant(dtype, fills(filler, "ones") ? 1 : 0);
  const Expr& value = filler->operands.back();
  if (value->annotation == Type::tensor(dtype, {})) return value;
  return makeConstant(castTensor(value->value, dtype).reshaped({}));
}

Expr withShapeStated(const Expr& call, const Type& type) {
  const std::string_view op = call->symbol;
  const Expr& data = call->operands[0];
  if (op == "cast_like") return castTo(data, type.dtype());
  if (!type.isStatic()) return nullptr;
  if (op == "reshape_like") return reshapeTo(data, type.shape());
  Attributes attributes = {{"shape", Attribute::integers(type.shape())}};
  if (op == "broadcast_to_like") return callOf("broadcast_to", {data}, attributes);
  if (op == "collapse_sum_like") {
    const Tensor shape = tensorOf(DType::Int32, {static_cast<int64_t>(type.shape().size())}, type.shape());
    return callOf("collapse_sum_to", {data, makeConstant(shape)}, attributes);
  }
  attributes.emplace_back("dtype", Attribute::string(toString(type.dtype())));
  if (op == "full_like") return callOf("full", {call->operands[1]}, attributes);
  if (op == "zeros_like") return callOf("zeros", {}, attributes);
  return op == "ones_like" ? callOf("ones", {}, attributes) : nullptr;
}

}  // namespace

Match concretizeLike(Rewriter& rewriter, const Expr& root) {
  if (!readsTypeOfOperand(root) || !rewriter.type(root).isTensor()) return {};
  return {.replacement = withShapeStated(root, rewriter.type(root))};
}

Match dropIdentity(Rewriter& rewriter, const Expr& root) {
  const bool additive = root->symbol == "add" || root->symbol == "subtract";
  if (!additive && root->symbol != "multiply" && root->symbol != "divide") return {};
  const bool commutes = root->symbol == "add" || root->symbol == "multiply";
  for (size_t side = 0; side < (commutes ? 2U : 1U); ++side) {
    const Expr& data = root->operands[side];
    const Expr& other = root->operands[1 - side];
    Match match;
    if (fills(other, additive ? "zeros" : "ones")) {
      match.inner = {other};
    } else if (other->kind != ExprKind::Constant) {
      continue;
    } else if (!other->value || other->value.size() != 1 || elementAt<double>(other->value, 0) != (additive ? 0 : 1)) {
      return match;
    }
    if (keepsType(rewriter, root, data, other)) match.replacement = data;
    return match;
  }
  return {};
}

Match scalarForFilled(Rewriter& rewriter, const Expr& root) {
  if (!broadcastsBoth(root)) return {};
  std::vector<Expr> operands = root->operands;
  const size_t side = isFilled(operands[0]) ? 0 : 1;
  const Expr& filler = root->operands[side];
  if (!isFilled(filler)) return {};
  if (!keepsType(rewriter, root, operands[1 - side], filler)) return {{filler}};
  operands[side] = fillValue(filler, rewriter.type(filler).dtype());
  return {{filler}, callOf(root->symbol, std::move(operands), root->attributes)};
}

}  // namespace relayscope
