// Inlining, which saves a tensor and a pass over memory:
//
//   T_add(i) = (conv[i] + p2[i])
//   T_relu(i) = max(T_add[i], 0f)      becomes      T_relu(i) = max((conv[i] + p2[i]), 0f)
#include <algorithm>
#include <cmath>

#include "core/backend/loops/te/compute.h"

namespace relayscope::loops {
namespace {

/// These keep lines readable, and bound the depth of every expression.
constexpr double kLargestInlined = 100;
constexpr size_t kMostNodes = 64;

struct Use {
  double reads = 0;
  bool isReduced = false;
  bool isStored = false;
};

double countOf(const Indices& axes) {
  double count = 1;
  for (const int64_t extent : extentsOf(axes)) count *= static_cast<double>(extent);
  return count;
}

std::vector<Use> usesIn(const Compute& compute) {
  std::vector<Use> uses(compute.pool->arrays().size());
  for (const Array* output : compute.outputs) uses[output->slot].isStored = true;
  for (const Stage& stage : compute.stages) {
    for (const Array* read : readsOf(stage)) {
      Use& use = uses[read->slot];
      // A concatenation reads only one of its parts for each element.
      const bool chooses = !stage.external && !stage.reduces() && stage.body->op == Op::IfThenElse;
      const double reads = countOf(stage.axes) * countOf(stage.reducedAxes);
      use.reads += chooses ? std::min(reads, static_cast<double>(elementCount(read->shape))) : reads;
      use.isReduced = use.isReduced || stage.reduces();
      use.isStored = use.isStored || stage.external;
    }
  }
  return uses;
}

bool isWorthInlining(const Stage& stage, const Use& use) {
  if (stage.reduces() || use.isStored || stage.body->size > kLargestInlined || stage.nodes.size() > kMostNodes) {
    return false;
  }
  if (use.isReduced) return use.reads <= countOf(stage.axes);
  return stage.body->op == Op::Load || stage.body->op == Op::Constant || use.reads <= 2 * countOf(stage.axes);
}

}  // namespace

Compute inlineStages(Compute compute) {
  const std::vector<Use> uses = usesIn(compute);
  std::vector<const Stage*> inlined(uses.size());
  for (Stage& stage : compute.stages) {
    if (stage.external) continue;
    stage.body = rewrite(stage.body, [&](Scalar node) {
      const Stage* producer = node->op == Op::Load ? inlined[node->array->slot] : nullptr;
      if (producer == nullptr) return node;
      for (const NodeId id : producer->nodes) {
        if (std::find(stage.nodes.begin(), stage.nodes.end(), id) == stage.nodes.end()) stage.nodes.push_back(id);
      }
      return substitute(producer->body, producer->axes, node->operands);
    });
    if (isWorthInlining(stage, uses[stage.output->slot])) inlined[stage.output->slot] = &stage;
  }
  removeUnusedStages(compute);
  return compute;
}

}  // namespace relayscope::loops
