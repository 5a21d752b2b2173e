// TE: a kernel as stages, each of which says what one element of a tensor is, and nothing of the order of the work.
#pragma once

#include <memory>

#include "core/backend/loops/scalar/print.h"
#include "core/backend/loops/scalar/scalar.h"
#include "core/ir/expr.h"

namespace relayscope::loops {

/// The tensors of a value, with tuples flattened.
using Arrays = std::vector<const Array*>;

/// An operator without a definition, which its plain kernel computes.
struct ExternalCall {
  const ExprNode* call;
  std::vector<Type> operandTypes;
  Type resultType;
  Arrays inputs;
  Arrays outputs;
};

struct Stage {
  bool reduces() const { return initial.node != nullptr; }

  /// The Relay nodes whose work it does. The first defined it.
  std::vector<NodeId> nodes{};
  /// With this, the rest is unused.
  std::shared_ptr<const ExternalCall> external{};

  const Array* output = nullptr;
  Indices axes{};
  Scalar body{};
  /// A reduction starts from `initial`, and takes in `body` by `reducer` at each point of `reducedAxes`.
  Indices reducedAxes{};
  Op reducer = Op::Add;
  Scalar initial{};
};

struct Compute {
  std::shared_ptr<ScalarPool> pool = std::make_shared<ScalarPool>();
  /// The placeholders, and among them the literals.
  Arrays inputs;
  Arrays outputs;
  /// Each reads only inputs and earlier stages.
  std::vector<Stage> stages;
  /// Whether the stages depend on the elements of an input, such as a shape, and not only on its type.
  bool dependsOnValues = false;
};

/// The extents of loop variables.
Shape extentsOf(const Indices& variables);
/// What the stage reads, once for each place at which it does.
Arrays readsOf(const Stage& stage);
Arrays writesOf(const Stage& stage);

/// Drops the stages that no output needs.
void removeUnusedStages(Compute& compute);
/// Writes stages that do not reduce into their readers, where that repeats little work.
Compute inlineStages(Compute compute);

Listing printCompute(const Compute& compute);
/// `p0, p1`, with literals written out.
std::string listArrays(const Arrays& arrays, Notation notation);

}  // namespace relayscope::loops
