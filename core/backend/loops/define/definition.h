// Defining an operator in TE. Types are static, and have passed the operator's shape rule.
#pragma once

#include <span>

#include "core/backend/loops/scalar/arithmetic.h"
#include "core/backend/loops/scalar/index.h"
#include "core/backend/loops/te/compute.h"
#include "core/ir/call.h"
#include "core/ops/network/layout.h"

namespace relayscope::loops {

/// One call that is being defined.
struct Definition {
  const std::string& name() const { return call.op().name; }
  /// T_relu for nn.relu.
  std::string stageName() const { return "T_" + name().substr(name().rfind('.') + 1); }
  template <class Trait>
  bool is(Trait trait) const {
    return relayscope::is(&call.op(), trait);
  }
  const Array& input(size_t operand) const { return *operands[operand][0]; }
  /// Of a result that is a tensor.
  const Shape& shape() const { return call.result().shape(); }
  DType dtype() const { return call.result().dtype(); }

  /// PREFIX0, PREFIX1...
  Indices axes(const Shape& extents, const char* prefix = "ax") const;
  /// These add a stage, and give its tensor.
  const Array& compute(const std::string& name, Indices axes, Scalar body) const;
  /// Starts from 0, 1 or the farthest finite value unless there is an `initial`.
  const Array& reduce(const std::string& name, Indices axes, Indices reduced, Op reducer, Scalar body,
                      Scalar initial = {}) const;
  /// The array itself if it has that dtype already.
  const Array& converted(const Array& array, DType dtype) const;
  /// What the plain kernel makes of another first operand.
  Value probe(const Tensor& first) const;

  Compute& target;
  ScalarPool& pool;
  NodeId node;
  const Attributes& attributes;
  const Call& call;
  std::vector<Arrays> operands;
};

/// Gives the result's tensors, or none if this use of the operator has no definition.
using Definer = Arrays (*)(const Definition&);

struct Row {
  /// With spaces between them.
  const char* operators;
  Definer define;
};

std::span<const Row> elementwiseRows();
std::span<const Row> movementRows();
std::span<const Row> paddingRows();
std::span<const Row> reductionRows();
std::span<const Row> normalizationRows();
std::span<const Row> productRows();
std::span<const Row> poolRows();

/// Null for an external operator.
Definer findDefiner(const std::string& name);

/// The element that broadcasting puts at `indices`.
Scalar loadBroadcast(const Array& array, const Indices& indices);
Scalar loadFirst(const Array& array);
Indices joined(Indices front, const Indices& back);

/// Between a layout's own indices and those of its canonical order.
Indices storedIndices(const Layout& layout, const Indices& canonical);
Indices canonicalIndices(const Layout& layout, const Indices& stored);
/// The layout in which stored and canonical indices are the same.
Layout canonicalOf(const Layout& layout);
/// The array in another layout, with zeros in the rest of a last block.
const Array& relaid(const Definition& definition, const Array& array, const Layout& from, const Layout& to);

/// Halves are worked on as float32.
DType workingType(DType dtype);
/// The same, but float64 for so many terms that float32 would lose them.
DType sumType(DType dtype, const Indices& reduced);

/// The array with `before` and `after` more elements on each axis, all `value`. The array itself if there are none.
const Array& padded(const Definition& definition, const char* name, const Array& array, const Shape& before,
                    const Shape& after, Scalar value);

}  // namespace relayscope::loops
