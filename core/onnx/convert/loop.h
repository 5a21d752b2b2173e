// A loop as Relay writes one: a function, bound by a let, that ends by calling itself.
#pragma once

#include "core/onnx/scope.h"

namespace relayscope::onnx {

/// Make one, build the body from its variables in `scope`, and finish it.
class Loop {
 public:
  enum class Extents : uint8_t { Stay, MayChange };

  /// It runs at most `trips` times, and only while its condition holds; either may be omitted.
  Loop(Scope& outer, Term trips, Term condition, const Terms& initial, Extents extents);

  /// An outer value, for use in the body.
  Term hold(Term value) { return captures_.hold(value); }

  /// Gives the last carried values, then each of `rows` stacked over the iterations.
  Terms finish(Term nextCondition, const Terms& nextCarried, const Terms& rows);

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

}  // namespace relayscope::onnx
