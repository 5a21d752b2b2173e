// The expressions that a caller in another language holds, each under a small integer.
#pragma once

#include <deque>
#include <vector>

#include "core/builder/home.h"

namespace relayscope::builder {

using TermId = uint32_t;

/// A node, with what the builder knows about it. A graph that was taken from a model gets its terms as it is walked.
struct Term {
  Expr expr;
  /// The modules that it or anything below it was taken from.
  Homes homes{};
  /// Of the model's node that it is, or is a rewritten copy of.
  const Home::Known* known = nullptr;
  Deduction deduction{};
  /// Whether inference over all that is below it would tell no more than `deduction`.
  bool settled = false;
  /// The serial that says where it stands among the lines: that of the node whose place it took, or its own.
  uint64_t rank = 0;
  /// For a rewritten copy: the serials of the node that it is a copy of, and of the first in that line of copies.
  uint64_t original = 0;
  uint64_t ancestor = 0;
  /// Callers, and the terms that were built over it.
  uint32_t holders = 0;
  std::vector<TermId> held{};
};

/// A term that a method gives is the caller's to hold(). One node always has one term.
class Arena {
 public:
  const Term& operator[](TermId id) const { return terms_[id]; }
  /// Null for a node of a model that has not been walked to.
  const Term* find(const ExprNode& node) const;

  void hold(TermId id) { ++terms_[id].holders; }
  void release(TermId id);

  /// The term of a node that lies below `parent`, or in one of its homes.
  TermId within(TermId parent, const Expr& node);
  TermId mainOf(std::shared_ptr<const Home> home);

  /// A new node over nodes that have terms. Fails if it is an operator's call or a field that is ill-typed.
  TermId add(Expr node);
  /// The node with other children, and its names. It may be ill-typed, as a step on the way to one that is not.
  TermId rebuild(TermId id, const std::vector<TermId>& children);
  /// Notes that a mutator put `heir` in the place of `replaced`.
  void replace(TermId replaced, TermId heir, bool isCopy);

  Type typeOf(TermId id);

 private:
  TermId insert(Term term);
  /// A term for a new node, but for its deduction.
  Term over(Expr node) const;
  void deduceLocally(Term& term) const;

  std::deque<Term> terms_;
  std::vector<TermId> vacant_;
  ExprMap<TermId> ids_;
};

/// Adds those of `more` that `homes` lacks.
void joinHomes(Homes& homes, const Homes& more);

}  // namespace relayscope::builder
