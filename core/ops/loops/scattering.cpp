#include "core/ops/loops/scattering.h"

#include "core/ops/loops/indexing.h"
#include "core/ops/loops/rules.h"

namespace relayscope {
namespace {

bool takesCoordinates(const Call& call) { return call.op().name == "scatter_nd"; }

}  // namespace

Merge mergeOf(const Call& call) {
  const char* attribute = takesCoordinates(call) ? "mode" : "reduction";
  return static_cast<Merge>(call.choice(attribute, {"update", "add", "mul", "min", "max", "mean"}));
}

Scattering scatteringOf(const Call& call) {
  const Tensor& indices = call.tensor(1);
  const Tensor& updates = call.tensor(2);
  if (!takesCoordinates(call)) {
    return {updates.view(indices.shape(), updates.strides()).rowMajor(),
            offsetsAlongAxis(call.shape(0), call.axis("axis", call.rank(0)), indices, IndexMode::FromEnd),
            mergeOf(call)};
  }
  if (updates.size() == 0) return {updates, {}, mergeOf(call)};
  return {updates,
          offsetsOfCoordinates(call.shape(0), 0, unstack(indices), axesOf(indices.shape(), 1), IndexMode::Strict),
          mergeOf(call)};
}

}  // namespace relayscope
