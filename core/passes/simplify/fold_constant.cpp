// FoldConstant: what depends only on constants and known shapes is computed now.
//
//     let %two = add(1f, 1f);
//     if (True) {                      =>      multiply(%x, 2f)
//       multiply(%x, %two)
//     } else { %x }
#include "core/passes/simplify/fold_constant.h"

#include <algorithm>

#include "core/base/elements.h"
#include "core/ir/graph.h"
#include "core/model/lineage.h"
#include "core/passes/pass.h"
#include "core/passes/simplify/evaluate.h"
#include "core/passes/simplify/forms.h"
#include "core/passes/simplify/surroundings.h"

namespace relayscope {
namespace {

/// What all the constants of one folding may take, so that a run still finds memory.
constexpr int64_t kMostFoldedBytes = int64_t{1536} << 20;

Expr withoutDevice(const Expr& expr) { return isCall(expr, "on_device") ? expr->operands[0] : expr; }

/// Of a constant or a tuple of such. Anything else has none, nor has a weight that stays in its file: what is folded
/// from those would not fit the memory either.
Value valueOf(const Expr& expr) {
  if (const Tensor* tensor = constantIn(expr)) return tensor->isDeferred() ? Value() : Value(*tensor);
  if (withoutDevice(expr)->kind != ExprKind::Tuple) return {};
  std::vector<Value> fields;
  for (const Expr& field : withoutDevice(expr)->operands) {
    fields.push_back(valueOf(field));
    if (!fields.back()) return {};
  }
  return Value::tuple(std::move(fields));
}

bool readsShape(const Expr& call) {
  return call->symbol == "shape_of" || call->symbol == "vm.shape_of" || call->symbol == "ndarray_size";
}

/// Quantised calls are kept for back ends that look for them, and devices' marks say where to compute.
bool isComputational(const Expr& call, bool foldsQnn) {
  const std::string& op = call->symbol;
  if (is(call->op, Dialect::Qnn)) {
    return op == "qnn.avg_pool2d" || is(call->op, QuantizationRule::Simulates) ||
           (foldsQnn && op != "qnn.conv2d_transpose");
  }
  return op != "on_device" && op != "device_copy" && op != "vm.reshape_tensor";
}

Expr foldField(const Expr& field) {
  const Expr& operand = field->operands[0];
  const Expr tuple = withoutDevice(operand);
  if (tuple->kind != ExprKind::Tuple) return nullptr;
  const Expr& chosen = tuple->operands[field->index];
  const bool placed = tuple != operand && chosen->kind != ExprKind::Var;
  return placed ? callOf("on_device", {chosen}, operand->attributes) : chosen;
}

/// A sweep of its own, since a variable waits for its let's value and a result is released after its last use.
class Folder {
 public:
  Folder(const Module& module, const Folding& folding) : typed_(module), surroundings_(module), folding_(folding) {}

  bool run(Module& module) {
    const std::vector<Expr> nodes = nodesInOrder(module);
    writers_ = findWriters(module, nodes);
    for (const Expr& node : nodes) {
      for (const Expr& operand : node->operands) ++state(operand).uses;
      if (node->kind != ExprKind::Let || node->operands[1]->kind == ExprKind::Function) continue;
      state(node->operands[0]).letValue = node->operands[1];
    }
    for (const Expr& node : nodes) {
      if (node->kind != ExprKind::Var) resolve(node);
    }
    for (GlobalFunction& global : module.functions) global.function = state(global.function).result;
    return changed_;
  }

 private:
  struct State {
    Expr letValue;
    Expr result;
    size_t uses = 0;
    bool resolved = false;
  };

  State& state(const Expr& node) { return states_[node.get()]; }

  /// Nodes come operands first, but a let's body may have been made before its value.
  void resolve(const Expr& root) {
    for (std::vector<Expr> pending = {root}; !pending.empty();) {
      const Expr node = pending.back();
      State& own = state(node);
      const size_t before = pending.size();
      if (!own.resolved) {
        if (own.letValue && !state(own.letValue).resolved) pending.push_back(own.letValue);
        for (const Expr& operand : node->operands) {
          if (!state(operand).resolved) pending.push_back(operand);
        }
      }
      if (pending.size() > before) continue;
      if (!own.resolved) own.result = node->kind == ExprKind::Var ? foldVariable(node) : rebuild(node);
      own.resolved = true;
      pending.pop_back();
    }
  }

  Expr foldVariable(const Expr& variable) {
    const Expr& bound = state(variable).letValue;
    if (!bound || surroundings_.isOffLimits(variable)) return variable;
    const Expr& value = state(bound).result;
    if (withoutDevice(value)->kind != ExprKind::Constant) return variable;
    inherit(value, variable);
    return value;
  }

  Expr rebuild(const Expr& original) {
    std::vector<Expr> operands;
    for (const Expr& operand : original->operands) {
      State& used = state(operand);
      operands.push_back(--used.uses == 0 ? std::move(used.result) : used.result);
    }
    Expr node = copyNode(*original, std::move(operands));
    Expr folded = surroundings_.isOffLimits(original) ? nullptr : fold(node, original);
    if (!folded) return node;
    changed_ = true;
    inherit(folded, node);
    return folded;
  }

  Expr fold(const Expr& node, const Expr& original) {
    if (node->kind == ExprKind::If) return foldIf(node, original);
    if (node->kind == ExprKind::Let) return foldLet(node, original);
    if (writers_.contains(original.get())) return nullptr;
    if (node->kind == ExprKind::Field) return foldField(node);
    if (node->op == nullptr) return nullptr;
    const Expr converted = folding_.convert == nullptr ? nullptr : folding_.convert(node);
    const Expr folded =
        surroundings_.isInPrimitive(original) ? nullptr : foldCall(converted ? converted : node, original);
    return folded ? folded : converted;
  }

  /// Lines that nothing uses can stand only at the end of a scope, so they go with it. Null if one may write.
  Expr resultOfScope(Expr body, const Expr& owner) const {
    if (body->kind == ExprKind::WithUnused && writers_.contains(owner.get())) return nullptr;
    while (body->kind == ExprKind::WithUnused) body = Expr(body->body());
    return body;
  }

  Expr foldIf(const Expr& branch, const Expr& original) const {
    const Tensor* condition = constantIn(branch->operands[0]);
    if (condition == nullptr) return nullptr;
    return resultOfScope(branch->operands[elementAt<double>(*condition, 0) != 0 ? 1 : 2], original);
  }

  Expr foldLet(const Expr& let, const Expr& original) const {
    if (let->operands[0]->kind == ExprKind::Var) return nullptr;
    const Expr result = resultOfScope(let->body(), original);
    return result ? result : copyNode(*let, {original->operands[0], let->operands[1], let->body()});
  }

  Expr foldCall(const Expr& call, const Expr& original) {
    // `zeros` and `ones` are smaller than their values.
    if (call->operands.empty() || isStateful(call) || !isComputational(call, folding_.foldsQnn)) return nullptr;
    std::vector<Deduction> operands;
    int64_t mostBytes = kMostFoldedGrowth;
    for (const Expr& operand : call->operands) {
      const Value value = valueOf(operand);
      if (!value && !readsShape(call)) return nullptr;
      operands.push_back(value ? Deduction::of(value) : Deduction{typed_.type(original->operands[0])});
      if (!operands.back().type.isStatic()) return nullptr;
      mostBytes += bytesOf(operands.back().type);
    }
    return evaluateCall(call, operands, std::min(mostBytes, kMostFoldedBytes - (Buffer::liveBytes() - liveBefore_)));
  }

  /// Asked only for shapes, so that most modules need no inference.
  Rewriter typed_;
  Surroundings surroundings_;
  Folding folding_;
  ExprMap<State> states_;
  ExprMap<bool> writers_;
  int64_t liveBefore_ = Buffer::liveBytes();
  bool changed_ = false;
};

}  // namespace

const Tensor* constantIn(const Expr& expr) {
  return isConstant(withoutDevice(expr)) ? &withoutDevice(expr)->value : nullptr;
}

bool foldConstants(Module& module, const Folding& folding) { return Folder(module, folding).run(module); }

Module foldConstant(const Module& module, const PassContext& context) {
  Module folded = module;
  foldConstants(folded, {.foldsQnn = context.option("fold_qnn").whole != 0});
  return folded;
}

}  // namespace relayscope
