// How one Relay operator is written. The rules are in a file for each family.
#pragma once

#include <span>
#include <string_view>

#include "core/export/onnx/translate/arrange.h"
#include "core/ir/call.h"

namespace relayscope::to_onnx {

/// A call that its shape rule has passed, with the values that hold its operands.
class Site : public Call {
 public:
  Site(const Call& call, const ExprNode& expr, Sketch& sketch, const Wires& operands)
      : Call(call), expr(expr), sketch(sketch), operands(operands) {}

  /// Null for an optional operand that is left out.
  Wire operator[](size_t operand) const;
  /// As in Call, but a pointer takes less code to pass. An attribute that the operator lacks counts as not given.
  bool flag(const char* name) const;
  bool has(const char* name) const;
  int64_t integer(const char* name) const;
  Ints integers(const char* name) const;
  double real(const char* name) const;
  bool says(const char* name, const char* text) const;
  /// The attribute `axis`, of the first operand.
  size_t axis() const;
  using Call::axis;

  DType resultDType() const { return result().dtype(); }
  const Shape& resultShape() const { return result().shape(); }
  /// What the kernel gives for another first operand, the rest being known.
  Wire evaluatedOn(const Tensor& first) const;
  /// A node whose output has the result's shape, and the dtype of its first input.
  Wire give(const char* op, Inputs inputs) const;

  const ExprNode& expr;
  Sketch& sketch;
  const Wires& operands;
  /// The position of the operator among those of its rule.
  int variant = 0;
};

struct Rule {
  /// With spaces between them.
  const char* operators;
  /// It may give a wider dtype than the result's, which is then cast.
  Wire (*write)(const Site&);
};

using Rules = std::span<const Rule>;

Rules convolutionRules();
Rules creationRules();
Rules detectionRules();
Rules elementwiseRules();
Rules indexingRules();
Rules movementRules();
Rules normalizationRules();
Rules poolingRules();
Rules quantizationRules();
Rules rearrangementRules();
Rules reductionRules();
Rules resamplingRules();
Rules sequenceRules();
Rules slicingRules();

/// Null if the operator has no rule.
Wire applyRule(Site& site);

/// For a use of an operator that ONNX cannot express. `what` completes "cannot be written ...".
[[noreturn]] void refuse(const char* what);

}  // namespace relayscope::to_onnx
