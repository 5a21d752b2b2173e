// The expressions that a caller in another language holds, each under a small integer.
#pragma once

#include <vector>

#include "core/builder/source_module.h"
#include "core/ir/expr_builder.h"

namespace relayscope::builder {

using ExprId = uint32_t;

/// A node, with what the builder knows about it. The nodes of a model get theirs as they are walked to.
struct HeldExpr : TypedExpr {
  ExprId id = 0;
  /// The modules that it or anything below it was taken from.
  SourceModules sources{};
  /// Of the model's node that it is, or is a rewritten copy of.
  const SourceModule::Known* known = nullptr;
  /// Whether inference over all that is below it would tell no more than `deduction`.
  bool settled = false;
  /// The serial that says where it stands among the lines: that of the node whose place it took, or its own.
  uint64_t rank = 0;
  /// For a rewritten copy: the serials of the node that it is a copy of, and of the first in that line of copies.
  uint64_t original = 0;
  uint64_t ancestor = 0;
  /// Callers, and the nodes that were built over it.
  uint32_t holders = 0;
  std::vector<ExprId> held{};
};

/// An id that a method gives is the caller's to hold(). One node always has one id.
class Arena {
 public:
  Arena();

  const HeldExpr& operator[](ExprId id) const { return *byId_[id]; }
  /// Null for a node of a model that has not been walked to.
  const HeldExpr* find(const ExprNode& node) const { return exprs_.find(node); }

  void hold(ExprId id) { ++byId_[id]->holders; }
  void release(ExprId id);

  /// The id of a node that lies below `parent`, or in one of its modules.
  ExprId within(ExprId parent, const Expr& node);
  ExprId mainOf(const std::shared_ptr<const SourceModule>& source);

  /// A new node over nodes that have ids. Fails if it is an operator's call or a field that is ill-typed.
  ExprId add(const Expr& node);
  /// The node with other children, and its names. It may be ill-typed, as a step on the way to one that is not.
  ExprId rebuild(ExprId id, const std::vector<ExprId>& children);
  /// Notes that a mutator put `heir` in the place of `replaced`.
  void replace(ExprId replaced, ExprId heir, bool isCopy);

  Type typeOf(ExprId id);

 private:
  ExprId giveId(HeldExpr& record);
  ExprId addFrom(const SourceModules& sources, const Expr& node);
  /// Makes a new node's record hold its children.
  ExprId link(HeldExpr& record);

  ExprBuilder<HeldExpr> exprs_;
  std::vector<HeldExpr*> byId_;
  std::vector<ExprId> vacant_;
};

/// Adds those of `more` that `sources` lacks.
void joinSources(SourceModules& sources, const SourceModules& more);

}  // namespace relayscope::builder
