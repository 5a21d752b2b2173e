// DefuseOps undoes FuseOps: a function that is called where it stands is replaced by its body.
//
//     %1 = fn (%p0, Primitive=1) {
//       %0 = exp(%p0);                 =>      %0 = exp(%x);
//       negative(%0)                           negative(%0)
//     };
//     %1(%x)
#include <algorithm>
#include <map>

#include "core/base/limits.h"
#include "core/base/lists.h"
#include "core/ir/graph.h"
#include "core/model/lineage.h"
#include "core/passes/effects.h"
#include "core/passes/pass.h"

namespace relayscope {
namespace {

/// Functions that each call the one before twice would double the program again and again.
constexpr size_t kExtraCopies = 1'000'000;

/// Without the names that only fusion gave rise to: one made up for the function's result, and the call's own number.
void takePlaceOfCall(const Expr& result, const Expr& call) {
  std::erase_if(result->origin.names, [](const std::string& name) { return !name.starts_with('%'); });
  const std::vector<SourceNode>& sources = call->origin.sources;
  const auto isNew = [&](const std::string& name) { return std::ranges::count(sources, name, &SourceNode::name) == 0; };
  const bool namedAlready = std::ranges::any_of(result->origin.names, std::not_fn(isNew));
  if (namedAlready) std::erase_if(call->origin.names, isNew);
  inherit(result, call);
}

class Inliner {
 public:
  explicit Inliner(const Survey& survey)
      : survey_(survey), pinned_(findPinned(survey)), needed_(survey.size()), made_(survey.size()) {}

  Module run() {
    std::vector<NodeId> functionOf;
    for (const IndexedGraph::Scope& scope : survey_.graph.scopes) {
      const bool isBody = survey_.expr(scope.owner)->kind == ExprKind::Function;
      functionOf.push_back(isBody ? scope.owner : functionOf[scope.parent]);
    }
    for (NodeId id = 0; id < survey_.size(); ++id) {
      const ScopeId scope = survey_.graph.nodes[id].scope;
      if (scope != kNoId) contents_[functionOf[scope]].push_back(id);
      for (const NodeId operand : std::span(survey_.operands(id)).subspan(isInlined(id) ? 1 : 0))
        needed_[operand] = true;
    }
    Module result = survey_.module;
    for (size_t i = 0; i < result.functions.size(); ++i) {
      make(survey_.graph.functions[i], 0);
      result.functions[i].function = made_[survey_.graph.functions[i]];
    }
    return result;
  }

 private:
  /// A call with effects stays, since the lines of its body would be evaluated only when and if they were needed.
  bool isInlined(NodeId id) const {
    const ExprNode& node = *survey_.expr(id);
    if (node.kind != ExprKind::Apply || pinned_[id] || survey_.isExempt(id)) return false;
    const ExprNode& callee = *node.operands[0];
    return callee.kind == ExprKind::Function && callee.typeParameters.empty();
  }

  /// `arguments`, if there are any, stand for the parameters.
  void makeContents(NodeId function, std::span<const NodeId> arguments, size_t depth) {
    if (depth > 2 * limits::kNesting) fail(ErrorCode::Limit, "DefuseOps: calls are nested too deeply to inline");
    std::map<NodeId, Expr> bound;
    for (size_t i = 0; i < arguments.size(); ++i) bound[survey_.operands(function)[i]] = made_[arguments[i]];
    for (const NodeId id : contents_[function]) {
      if (const auto argument = bound.find(id); argument != bound.end()) {
        made_[id] = argument->second;
      } else if (needed_[id] || survey_.expr(id)->kind != ExprKind::Function) {
        make(id, depth);
      }
    }
  }

  void make(NodeId id, size_t depth) {
    const Expr& node = survey_.expr(id);
    const std::vector<NodeId>& operands = survey_.operands(id);
    if (made_[id]) disown(made_[id]->origin, node->origin);
    if (isInlined(id)) {
      makeContents(operands[0], std::span(operands).subspan(1), depth + 1);
      made_[id] = made_[survey_.operands(operands[0]).back()];
      return takePlaceOfCall(made_[id], node);
    }
    if (node->kind == ExprKind::Function) makeContents(id, {}, depth + 1);
    const std::shared_ptr<ExprNode> copy =
        copyNode(*node, mapped(operands, [&](NodeId operand) { return made_[operand]; }));
    for (size_t arm = 0; arm < copy->patterns.size(); ++arm) {
      std::span<const NodeId> variables = survey_.graph.scopes[survey_.graph.nodes[id].inner[arm]].variables;
      renewVariables(copy->patterns[arm], variables);
    }
    made_[id] = copy;
  }

  void renewVariables(Pattern& pattern, std::span<const NodeId>& variables) const {
    if (pattern.variable) {
      pattern.variable = made_[variables[0]];
      variables = variables.subspan(1);
    }
    for (Pattern& field : pattern.fields) renewVariables(field, variables);
  }

  /// A name inside a function gives its last value, so it goes to the last copy. An earlier one keeps its call's.
  void disown(Origin& earlier, const Origin& inner) {
    if (++copies_ > kExtraCopies) fail(ErrorCode::Limit, "DefuseOps would add more than ", kExtraCopies, " nodes");
    for (const auto list : {&Origin::names, &Origin::tensors}) {
      for (const std::string& name : inner.*list) std::erase(earlier.*list, name);
    }
    for (const LayerRef& layer : inner.resultOf) std::erase(earlier.resultOf, layer);
    if (earlier.span == inner.span) earlier.span.clear();
    for (SourceNode& source : earlier.sources) {
      source.holdsValue &= !std::ranges::binary_search(inner.sources, source.serial, {}, &SourceNode::serial);
    }
  }

  const Survey& survey_;
  std::vector<bool> pinned_;
  /// By something other than a call that is inlined.
  std::vector<bool> needed_;
  /// Each function's own nodes, without those of the functions in it.
  std::map<NodeId, std::vector<NodeId>> contents_;
  std::vector<Expr> made_;
  size_t copies_ = 0;
};

}  // namespace

Module defuseOps(const Module& module, const PassContext&) { return Inliner(Survey(withoutUnusedLines(module))).run(); }

}  // namespace relayscope
