#include "core/backend/loops/te/compute.h"

#include <algorithm>

namespace relayscope::loops {

Shape extentsOf(const Indices& variables) {
  Shape extents;
  for (const Scalar variable : variables) extents.push_back(variable->value.whole);
  return extents;
}

Arrays readsOf(const Stage& stage) {
  if (stage.external) return stage.external->inputs;
  Arrays arrays;
  for (const Scalar read : findAll(stage.body, Op::Load)) arrays.push_back(read->array);
  return arrays;
}

Arrays writesOf(const Stage& stage) { return stage.external ? stage.external->outputs : Arrays{stage.output}; }

void removeUnusedStages(Compute& compute) {
  std::vector<bool> used(compute.pool->arrays().size());
  const auto isUsed = [&](const Array* array) -> bool { return used[array->slot]; };
  for (const Array* output : compute.outputs) used[output->slot] = true;
  for (size_t i = compute.stages.size(); i-- > 0;) {
    Stage& stage = compute.stages[i];
    const Arrays written = writesOf(stage);
    if (std::none_of(written.begin(), written.end(), isUsed)) {
      stage.nodes.clear();
      continue;
    }
    for (const Array* read : readsOf(stage)) used[read->slot] = true;
  }
  std::erase_if(compute.stages, [](const Stage& stage) { return stage.nodes.empty(); });
}

}  // namespace relayscope::loops
