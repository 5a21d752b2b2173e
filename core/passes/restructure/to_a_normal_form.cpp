// ToANormalForm binds every intermediate value with a let, which fixes the order of evaluation. The line %0 becomes
// the variable %v0, and still answers to %0.
//
//     %0 = add(%x, 1f);                let %v1 = 1f;
//     multiply(%0, %0)           =>    let %v0 = add(%x, %v1);
//                                      let %v2 = multiply(%v0, %v0);
//                                      %v2
#include "core/ir/graph.h"
#include "core/ir/node.h"
#include "core/model/lineage.h"
#include "core/passes/ancestry.h"
#include "core/passes/effects.h"
#include "core/passes/pass.h"
#include "core/passes/rewriter.h"

namespace relayscope {
namespace {

/// A list of bindings. Each function's body, branch and let opens one, inside that in which it stands.
using Block = Ancestry::Member;

/// The operands from this position on lie in blocks that the node opens: one for each branch, else one for all.
size_t firstInnerOperand(const ExprNode& node) {
  if (node.kind == ExprKind::If || node.kind == ExprKind::Match) return 1;
  return node.kind == ExprKind::Function || node.kind == ExprKind::Let ? 0 : node.operands.size();
}

class Normalizer {
 public:
  Normalizer(const Survey& survey, uint64_t firstNumber)
      : survey_(survey), nodes_(survey.size()), nextNumber_(firstNumber) {}

  Module run() {
    assignBlocks();
    orderEffects();
    Module result = survey_.module;
    for (size_t i = 0; i < result.functions.size(); ++i) {
      const NodeId function = survey_.graph.functions[i];
      if (!isMarked(survey_.expr(function), "Compiler")) result.functions[i].function = normalize(function);
    }
    return result;
  }

 private:
  struct Node {
    /// The innermost that holds all its uses.
    Block block = kNoId;
    Block firstOpened = kNoId;
    /// The effect that comes just before this one.
    NodeId after = kNoId;
    /// What stands for it, once it is bound.
    Expr atom;
    /// For a variable whose let has not been passed yet.
    bool awaited = false;
  };

  /// Without a variable, it stands for all the bindings of a let's block.
  struct Binding {
    Expr variable{};
    Expr value{};
    Block spliced = kNoId;
  };

  struct Visit {
    NodeId id;
    /// The variable that a let of the source wants it bound to.
    Expr variable{};
    size_t step = 0;
  };

  void assignBlocks() {
    Ancestry tree;
    Block newest = Ancestry::kTop;
    for (NodeId id = survey_.size(); id-- > 0;) {
      Node& node = nodes_[id];
      const ExprNode& expr = *survey_.expr(id);
      if (node.block == kNoId) node.block = Ancestry::kTop;
      const size_t firstInner = firstInnerOperand(expr);
      node.firstOpened = newest + 1;
      for (size_t i = 0; i < expr.operands.size(); ++i) {
        if (i == firstInner || (i > firstInner && firstInner > 0)) newest = tree.add(node.block);
        const Block user = i < firstInner ? node.block : newest;
        Block& block = nodes_[survey_.operands(id)[i]].block;
        uint8_t unweighted = 0;
        block = block == kNoId ? user : tree.meet(block, user, unweighted);
      }
    }
    blocks_.resize(newest + 1);
  }

  /// TVM goes by the operands alone. Effects keep the order of their lines here, which is how they are run.
  void orderEffects() {
    const std::vector<bool> pinned = findPinned(survey_);
    for (const IndexedGraph::Scope& scope : survey_.graph.scopes) {
      NodeId previous = kNoId;
      for (const auto [id, binds] : scope.statements) {
        const ExprKind kind = survey_.expr(id)->kind;
        if (binds) previous = kNoId;
        if (binds || !pinned[id] || kind == ExprKind::Call || kind == ExprKind::Tuple || kind == ExprKind::Field)
          continue;
        nodes_[id].after = previous;
        previous = id;
      }
    }
  }

  /// The operands in the order in which TVM binds them, then the effect to wait for; kNoId after that.
  NodeId prerequisite(NodeId id, size_t step) const {
    const std::vector<NodeId>& operands = survey_.operands(id);
    const Expr& expr = survey_.expr(id);
    if (isPrimitive(expr)) return kNoId;
    const size_t skipped = expr->kind == ExprKind::Function ? operands.size() - 1 : expr->kind == ExprKind::Let ? 1 : 0;
    const size_t position = step + skipped;
    if (position >= operands.size()) return position == operands.size() ? nodes_[id].after : kNoId;
    if (expr->kind == ExprKind::If || expr->kind == ExprKind::RefWrite) return operands.rbegin()[step];
    return operands[expr->kind == ExprKind::Apply ? (position + 1) % operands.size() : position];
  }

  Expr normalize(NodeId function) {
    std::vector<Visit> path = {{function}};
    while (true) {
      const NodeId id = path.back().id;
      const size_t step = path.back().step++;
      const NodeId next = nodes_[id].atom ? kNoId : prerequisite(id, step);
      const bool isLet = survey_.expr(id)->kind == ExprKind::Let;
      if (isLet && step < 2) nodes_[survey_.operands(id)[0]].awaited = step == 0 && next != kNoId;
      if (next != kNoId) {
        path.push_back({next, isLet && step == 0 ? survey_.expr(id)->operands[0] : nullptr});
        continue;
      }
      if (id == function) return rebuilt(id);
      const Expr variable = std::move(path.back().variable);
      path.pop_back();
      finish(id, variable, nodes_[path.back().id].firstOpened);
    }
  }

  /// `variable`, if there is one, belongs to the let that opened `letBlock`.
  void finish(NodeId id, const Expr& variable, Block letBlock) {
    Node& node = nodes_[id];
    const Expr& expr = survey_.expr(id);
    if (node.awaited && variable) {
      bind(letBlock, variable, expr);
    } else if (node.atom) {
      if (variable) bind(node.block, variable, node.atom);
    } else if (isAtom(*expr)) {
      node.atom = variable ? bind(node.block, variable, expr) : expr;
    } else if (expr->kind == ExprKind::WithUnused) {
      node.atom = nodes_[survey_.operands(id).back()].atom;
    } else if (expr->kind == ExprKind::Let) {
      blocks_[node.block].push_back({.spliced = node.firstOpened});
      const Expr name = variable ? variable : newVariable(expr->origin);
      inherit(name, expr);
      node.atom = bind(node.block, name, nodes_[survey_.operands(id).back()].atom);
    } else {
      const Expr value = rebuilt(id);
      node.atom = bind(node.block, variable ? variable : newVariable(value->origin), value);
    }
  }

  Expr bind(Block block, const Expr& variable, const Expr& value) {
    blocks_[block].push_back({variable, value});
    return variable;
  }

  /// It takes the line's name over, since a value with a name of its own would be printed apart from its let.
  Expr newVariable(Origin& origin) {
    const bool named = !origin.names.empty() && origin.names[0].starts_with('%');
    Expr variable = makeVar(named ? origin.names[0].substr(1) : concat(nextNumber_++));
    if (named) origin.names.erase(origin.names.begin());
    variable->origin.numbersTaken = nextNumber_;
    return variable;
  }

  Expr rebuilt(NodeId id) {
    const Expr& expr = survey_.expr(id);
    if (isPrimitive(expr)) return expr;
    std::vector<Expr> operands = expr->operands;
    const size_t firstInner = expr->kind == ExprKind::Function ? operands.size() - 1 : firstInnerOperand(*expr);
    for (size_t i = expr->kind == ExprKind::Function ? firstInner : 0; i < operands.size(); ++i) {
      operands[i] = nodes_[survey_.operands(id)[i]].atom;
      if (i >= firstInner)
        operands[i] = close(nodes_[id].firstOpened + static_cast<Block>(i - firstInner), operands[i]);
    }
    return copyNode(*expr, std::move(operands));
  }

  /// The block's bindings as lets around `result`.
  Expr close(Block block, Expr result) {
    for (std::vector<Binding> pending = std::move(blocks_[block]); !pending.empty();) {
      const Binding last = std::move(pending.back());
      pending.pop_back();
      if (last.variable) {
        result = makeLet(last.variable, last.value, std::move(result));
      } else {
        pending.insert(pending.end(), blocks_[last.spliced].begin(), blocks_[last.spliced].end());
      }
    }
    return result;
  }

  const Survey& survey_;
  std::vector<Node> nodes_;
  std::vector<std::vector<Binding>> blocks_;
  uint64_t nextNumber_;
};

}  // namespace

Module toANormalForm(const Module& module, const PassContext&) {
  const Survey survey(withoutUnusedLines(module));
  return Normalizer(survey, firstFreeNumber(module)).run();
}

}  // namespace relayscope
