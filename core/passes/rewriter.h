// Rewriting a module node by node, with types at hand.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "core/ir/expr_builder.h"
#include "core/ir/module.h"

namespace relayscope {

class Rewriter {
 public:
  /// Sees a node over its rewritten operands. Gives an expression with the same value, or null to leave the node.
  using Rule = std::function<Expr(const Expr& node)>;

  explicit Rewriter(Module module);

  /// Applies the rule to every node, from the leaves up, and tells whether it replaced any. A replacement inherits the
  /// node's names. Every node is made anew, so that new lines stand among the old ones where they belong.
  bool sweep(const Rule& rule);

  const Module& module() const { return module_; }

  /// Of a node of module() or, during a sweep, of one that the rule has seen or made. A value is known only for what
  /// is small and depends on constants and shapes alone.
  const Deduction& deduction(const Expr& node);
  const Type& type(const Expr& node) { return deduction(node).type; }

  /// During a sweep: the node of module() that the rule is seeing a copy of.
  const Expr& original() const { return original_; }

 private:
  struct Record : TypedExpr {
    /// Whether more is known of it than of the node whose place it took. Only then can its users be sharper too.
    bool isSharper = false;
  };

  void infer();
  void carryDeduction(const Expr& from, const Expr& to);

  Module module_;
  bool inferred_ = false;
  ExprBuilder<Record> exprs_;
  Expr original_;
};

/// A call of a registered operator.
Expr callOf(std::string_view op, std::vector<Expr> arguments, Attributes attributes);
Expr callOf(std::string_view op, std::vector<Expr> arguments, Settings settings = {});
/// Whether it is a call of that operator, and one that can be run.
bool isCall(const Expr& node, std::string_view op);
/// A call's attribute, or else its default.
const Attribute& attributeOf(const Expr& call, std::string_view name);
/// Whether it is a constant whose elements are there.
bool isConstant(const Expr& node);

}  // namespace relayscope
