#include "core/ops/loops/scatter.h"

#include <algorithm>

#include "core/ops/loops/indexing.h"
#include "core/ops/loops/rules.h"
#include "core/ops/loops/scalar.h"
#include "core/ops/loops/views.h"

namespace relayscope {
namespace {

template <Wide T>
T merged(T old, T update, Merge merge, DType dtype) {
  switch (merge) {
    case Merge::Add:
      return scalar::add(old, update);
    case Merge::Multiply:
      return scalar::multiply(old, update);
    case Merge::Minimum:
      return scalar::minimum(old, update);
    case Merge::Maximum:
      return scalar::maximum(old, update);
    default:
      return scalar::narrowed(dtype, scalar::add(old, update)) / 2;
  }
}

template <Wide T>
void mergeBlock(const Tensor& result, size_t target, const Tensor& updates, size_t source, size_t length, Merge merge) {
  for (size_t i = 0; i < length; ++i) {
    const T value = merged(elementAt<T>(result, target + i), elementAt<T>(updates, source + i), merge, result.dtype());
    writeElements<T>(result, target + i, {&value, 1});
  }
}

bool takesCoordinates(const Call& call) { return call.op().name == "scatter_nd"; }

}  // namespace

Tensor scatterBlocks(const Tensor& data, const Tensor& updates, std::span<const int64_t> blocks, Merge merge) {
  Tensor result = copyOf(data);
  if (updates.size() == 0) return result;
  const size_t length = updates.size() / blocks.size();
  const size_t bytes = updates.byteSize() / blocks.size();
  for (size_t i = 0; i < blocks.size(); ++i) {
    const auto block = static_cast<size_t>(blocks[i]);
    if (merge == Merge::Replace) {
      std::copy_n(updates.data() + i * bytes, bytes, result.data() + block * bytes);
    } else {
      withWideType(data.dtype(),
                   [&]<class T>(T) { mergeBlock<T>(result, block * length, updates, i * length, length, merge); });
    }
  }
  return result;
}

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
