// Running sums and products.
#include "core/ops/loops/rules.h"
#include "core/ops/loops/scalar.h"
#include "core/ops/tensor/families.h"

namespace relayscope {
namespace {

/// Without an axis, the scan runs over the flattened input.
Type scanRule(const Call& call) {
  const DType dtype = call.dtypeAttribute("dtype", call.dtype(0));
  if (!call.has("axis")) return Type::tensor(dtype, {elementCount(call.shape(0))});
  call.axis("axis", call.rank(0));
  return Type::tensor(dtype, call.shape(0));
}

template <Wide T, class Step>
Tensor scanAs(const Call& call, T initial, Step step) {
  const DType dtype = call.result().dtype();
  const Shape& shape = call.result().shape();
  const size_t axis = call.has("axis") ? call.axis("axis", shape.size()) : 0;
  const bool exclusive = call.has("exclusive") && call.flag("exclusive");
  const auto inner = static_cast<size_t>(elementCount(shape, axis + 1));
  const auto block = static_cast<size_t>(elementCount(shape, axis));
  std::vector<T> values = elementsOf<T>(castTensor(call.tensor(0), dtype));
  for (size_t first = 0; first < values.size(); first += block) {
    for (size_t lane = 0; lane < inner; ++lane) {
      T running = initial;
      for (size_t i = first + lane; i < first + block; i += inner) {
        const T next = scalar::narrowed(dtype, step(running, values[i]));
        values[i] = exclusive ? running : next;
        running = next;
      }
    }
  }
  return tensorOf(dtype, shape, values);
}

Value cumulativeSum(const Call& call) {
  return withWideType(call.result().dtype(), [&]<class T>(T) { return scanAs<T>(call, 0, scalar::add); });
}

Value cumulativeProduct(const Call& call) {
  return withWideType(call.result().dtype(), [&]<class T>(T) { return scanAs<T>(call, 1, scalar::multiply); });
}

}  // namespace

void addScanOperators(Registry& registry) {
  const char* const attributes = "axis: int = None; dtype: dtype = ''; exclusive: bool = false";
  const Declaration rows[] = {
      {"cumsum", "data", traits::scan(Computation::Sum), Fusion::Opaque, attributes, scanRule, cumulativeSum},
      {"cumprod", "data", traits::scan(Computation::Product), Fusion::Opaque, attributes, scanRule, cumulativeProduct},
  };
  declare(registry, rows);
}

}  // namespace relayscope
