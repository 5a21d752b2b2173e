// A loop as Relay writes one: a function, bound by a let, that ends by calling itself.
#pragma once

#include "core/import/onnx/scope.h"

namespace relayscope::onnx {

/// Make one, build the body from its variables in `scope`, and finish it.
class Loop {
 public:
  enum class Extents : uint8_t { Stay, MayChange };

  /// It runs at most `trips` times, and only while its condition holds; either may be omitted.
  Loop(Scope& outer, Term trips, Term condition, const Terms& initial, Extents extents);

  /// An outer value, for use in the body.
  Term hold(Term value) { return captures_.hold(value); }

  /// The type that a value of the body would have if the variables for the carried values had those types.
  Type typeGiven(Term value, const std::vector<Type>& carriedTypes) const;

  /// Gives the last carried values, then each of `rows` stacked over the iterations. `noRows` has what each stack is if
  /// there are none, unless the rows' types are to tell.
  Terms finish(Term nextCondition, const Terms& nextCarried, const Terms& rows, const Terms& noRows = {});

  Scope scope;
  /// Scalars. There is a condition only if the loop was given one.
  Term counter;
  Term condition;
  Terms carried;

 private:
  Term variable(const char* name, const Type& type);
  Term test();

  Captures captures_;
  Builder& build_;
  Term trips_;
  Terms arguments_;
};

/// A stack of no rows of that type, with 0 for each open extent.
Term emptyStack(Builder& build, const Type& row);

}  // namespace relayscope::onnx
