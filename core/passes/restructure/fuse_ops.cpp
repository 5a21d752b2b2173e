// FuseOps puts each group of operators that can be one kernel into a function of its own.
//
//     %0 = nn.conv2d(%x, %w);          %2 = fn (%p0, %p1, Primitive=1) {
//     %1 = nn.relu(%0);          =>      %0 = nn.conv2d(%p0, %p1);
//     nn.softmax(%1)                     nn.relu(%0)
//                                      };
//                                      %3 = %2(%x, %w);
//                                      %4 = fn (%p0, Primitive=1) { nn.softmax(%p0) };
//                                      %4(%3)
#include <algorithm>
#include <map>

#include "core/base/lists.h"
#include "core/ir/infer.h"
#include "core/model/lineage.h"
#include "core/passes/effects.h"
#include "core/passes/pass.h"
#include "core/passes/restructure/partition.h"
#include "core/passes/rewriter.h"

namespace relayscope {
namespace {

/// What TVM marks as a reshape. It leaves out those that read a second tensor's type, and two others.
bool isMarkedAsReshape(const ExprNode& call) {
  return is(call.op, AxisRule::Reshaped) && is(call.op, Dialect::Relay, Dialect::Dynamic) &&
         !call.op->operands.find(OperandRole::Like) && call.symbol != "vm.reshape_tensor" &&
         call.symbol != "dyn.expand_dims";
}

/// A kernel is compiled without the values of its arguments, so the shape of a `dyn.` call is open in its signature.
void forgetShapeValues(Survey& survey) {
  InferenceRequest request{.goal = InferenceGoal::Describe};
  for (NodeId id = 0; id < survey.size(); ++id) {
    if (!is(survey.expr(id)->op, Dialect::Dynamic)) continue;
    for (const NodeId operand : survey.operands(id)) {
      if (survey.deductions[operand].value) request.given[operand] = {survey.type(operand)};
    }
  }
  if (!request.given.empty()) survey.deductions = inferModule(survey.module, survey.graph, request);
}

class Outliner {
 public:
  Outliner(const Survey& survey, size_t largest)
      : survey_(survey), graph_(survey), roots_(partition(graph_, largest)) {}

  Module run() {
    for (const NodeId id : graph_.order) {
      if (isOutlined(id)) enlist(id);
    }
    return survey_.rebuild(made_, [&](NodeId id, std::vector<Expr> operands) { return make(id, std::move(operands)); });
  }

 private:
  struct Group {
    std::vector<Expr> parameters;
    std::vector<NodeId> arguments;
    std::map<NodeId, Expr> parameterFor;
    /// The call that the others are fused around, such as a convolution. Its layer is charged for the whole.
    const ExprNode* anchor = nullptr;
    bool hasCall = false;
    bool onlyReshapes = true;
  };

  bool isBarrier(NodeId id) const {
    return !graph_.nodes[id].sealed && isCall(survey_.expr(id), "annotation.stop_fusion");
  }

  NodeId pastBarriers(NodeId id) const {
    while (isBarrier(id)) id = survey_.operands(id)[0];
    return id;
  }

  /// Whether it goes into a function. A tuple or a field does not if it is alone.
  bool isOutlined(NodeId id) const {
    if (graph_.nodes[id].sealed || isBarrier(id)) return false;
    const ExprKind kind = survey_.expr(id)->kind;
    return roots_[id] != id || kind == ExprKind::Call ||
           (kind == ExprKind::Field && roots_[survey_.operands(id)[0]] == id);
  }

  void enlist(NodeId id) {
    Group& group = groups_[roots_[id]];
    const ExprNode& node = *survey_.expr(id);
    if (node.kind == ExprKind::Call) {
      if (node.op != nullptr && (group.anchor == nullptr || node.op->fusion > group.anchor->op->fusion))
        group.anchor = &node;
      group.hasCall = true;
      group.onlyReshapes &= isMarkedAsReshape(node);
    }
    for (const NodeId operand : survey_.operands(id)) {
      if (roots_[operand] == roots_[id]) continue;
      Expr& parameter = group.parameterFor[pastBarriers(operand)];
      if (parameter) continue;
      parameter = makeVar(concat("p", group.parameters.size()), survey_.type(operand));
      group.parameters.push_back(parameter);
      group.arguments.push_back(operand);
      group.onlyReshapes &= survey_.type(operand).isTensor();
    }
  }

  Expr make(NodeId id, std::vector<Expr> operands) {
    if (isBarrier(id)) {
      inherit(operands[0], survey_.expr(id));
      return operands[0];
    }
    if (!isOutlined(id)) return survey_.copy(id, std::move(operands));
    Group& group = groups_[roots_[id]];
    for (size_t i = 0; i < operands.size(); ++i) {
      const NodeId operand = survey_.operands(id)[i];
      if (roots_[operand] != roots_[id]) operands[i] = group.parameterFor[pastBarriers(operand)];
    }
    Expr node = survey_.copy(id, std::move(operands));
    return roots_[id] == id ? callOfGroup(group, node, survey_.type(id)) : node;
  }

  Expr callOfGroup(const Group& group, const Expr& body, const Type& result) const {
    Attributes marks = {{"Primitive", Attribute::integer(group.hasCall ? 1 : 0)}};
    if (group.hasCall && group.onlyReshapes) marks.emplace_back("relay.reshape_only", Attribute::integer(1));
    std::vector<Expr> arguments = mapped(group.arguments, [&](NodeId argument) { return made_[argument]; });
    Expr call = makeApply(makeFunction(group.parameters, body, result, {}, std::move(marks)), std::move(arguments));
    // The names stay with the operator, inside.
    call->origin.place = body->origin.place;
    call->origin.sources = body->origin.sources;
    call->origin.layer = call->operands[0]->origin.layer =
        (group.anchor != nullptr ? *group.anchor : *body).origin.layer;
    return call;
  }

  const Survey& survey_;
  Dataflow graph_;
  std::vector<NodeId> roots_;
  std::map<NodeId, Group> groups_;
  std::vector<Expr> made_;
};

}  // namespace

Module fuseOps(const Module& module, const PassContext& context) {
  const Attribute& level = context.option("fuse_opt_level");
  const Attribute& depth = context.option("max_depth");
  if (level.whole < -1) {
    fail(ErrorCode::Argument, "FuseOps: fuse_opt_level must be -1 or more, but is ", level);
  }
  if (depth.whole < 1) fail(ErrorCode::Argument, "FuseOps: max_depth must be 1 or more, but is ", depth);
  const bool fuses = (level.whole == -1 ? context.level : level.whole) > 0;
  Survey survey(withoutUnusedLines(module));
  forgetShapeValues(survey);
  return Outliner(survey, fuses ? static_cast<size_t>(std::min<int64_t>(depth.whole, INT32_MAX)) : 1).run();
}

}  // namespace relayscope
