#include "core/passes/restructure/dataflow.h"

#include <algorithm>

namespace relayscope {
namespace {

std::vector<NodeId> postOrder(const Survey& survey) {
  std::vector<NodeId> order;
  std::vector<uint32_t> entered(survey.size());
  std::vector<bool> seen(survey.size());
  for (std::vector<NodeId> path = survey.graph.functions; !path.empty();) {
    const NodeId id = path.back();
    seen[id] = true;
    if (entered[id] == survey.operands(id).size()) {
      order.push_back(id);
      path.pop_back();
    } else if (const NodeId operand = survey.operands(id)[entered[id]++]; !seen[operand]) {
      path.push_back(operand);
    }
  }
  return order;
}

/// The scopes inside functions that are fused already, or are meant for another compiler.
std::vector<bool> sealedScopes(const Survey& survey) {
  std::vector<bool> sealed;
  for (const IndexedGraph::Scope& scope : survey.graph.scopes) {
    const Expr& owner = survey.expr(scope.owner);
    const bool inherited = scope.parent == kNoId ? survey.isExempt(scope.owner) : sealed[scope.parent];
    sealed.push_back(inherited || isMarked(owner, "Primitive") || isMarked(owner, "Compiler"));
  }
  return sealed;
}

/// Code generators write these as literals.
bool isLiteral(const Type& type) {
  if (!type.isTensor() || !type.shape().empty()) return false;
  const DType dtype = type.dtype();
  return dtype == DType::Float32 || dtype == DType::Float64 || dtype == DType::Int32 || dtype == DType::Int64 ||
         dtype == DType::Bool;
}

/// The shape of such a result is computed from values, which must therefore be there before its kernel starts.
bool isShapedByValues(const ExprNode& call, const Type& result) {
  return is(call.op, Dialect::Dynamic) || (call.symbol == "broadcast_to" && !result.isStatic());
}

Access accessOf(const Survey& survey, NodeId id) {
  const ExprNode& node = *survey.expr(id);
  switch (node.kind) {
    case ExprKind::Constant:
      return isLiteral(survey.type(id)) ? Access::Elementwise : Access::Opaque;
    case ExprKind::Call:
      return isShapedByValues(node, survey.type(id)) ? Access::Opaque : static_cast<Access>(node.op->fusion);
    case ExprKind::Tuple:
      return Access::Tuple;
    case ExprKind::Field: {
      const Type& tuple = survey.type(survey.operands(id)[0]);
      const bool flat = std::all_of(tuple.parts().begin(), tuple.parts().end(), std::mem_fn(&Type::isTensor));
      return tuple.isTuple() && flat ? Access::Injective : Access::Opaque;
    }
    default:
      return Access::Opaque;
  }
}

/// How a node of that access reads one operand.
Access accessTo(const Type& operand, const Type& result, Access access) {
  if (access == Access::Tuple) return operand.isTensor() ? Access::Injective : Access::Opaque;
  const bool spreadsNothing = operand.isTensor() && result.isTensor() && operand.shape() == result.shape();
  return access == Access::Broadcast && spreadsNothing ? Access::Elementwise : access;
}

/// Calls that become no kernel.
bool isNoKernel(const ExprNode& node) {
  if (node.kind != ExprKind::Call) return false;
  return node.op == nullptr || node.symbol == "on_device" || node.symbol == "qnn.conv2d_transpose";
}

}  // namespace

Dataflow::Dataflow(const Survey& survey) : nodes(survey.size()), order(postOrder(survey)) {
  const std::vector<bool> sealed = sealedScopes(survey);
  for (const NodeId id : order) {
    Node& node = nodes[id];
    const ScopeId scope = survey.graph.nodes[id].scope;
    node.sealed = scope == kNoId || sealed[scope] || isNoKernel(*survey.expr(id));
    if (!node.sealed) node.access = accessOf(survey, id);
    for (const NodeId operand : survey.operands(id)) {
      const Access access = accessTo(survey.type(operand), survey.type(id), node.access);
      if (access == Access::Opaque) {
        nodes[operand].escapes = true;
      } else {
        nodes[operand].users.push_back({id, access});
      }
    }
  }
}

}  // namespace relayscope
