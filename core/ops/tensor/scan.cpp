// Running sums and products.
#include "core/ops/loops/reduce.h"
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

template <class Step, int kInitial>
Value scan(const Call& call) {
  const DType dtype = call.result().dtype();
  const Tensor input = castTensor(call.tensor(0), dtype).reshaped(call.result().shape());
  const size_t axis = call.has("axis") ? call.axis("axis", input.rank()) : 0;
  return withWideType(dtype, [&]<class T>(T) {
    const auto step = [dtype](T total, T value) { return scalar::narrowed(dtype, Step{}(total, value)); };
    return scanAs<T>(input, axis, kInitial, step, call.has("exclusive") && call.flag("exclusive"));
  });
}

}  // namespace

void addScanOperators(Registry& registry) {
  const char* const attributes = "axis: int = None; dtype: dtype = ''; exclusive: bool = false";
  const Declaration rows[] = {
      {"cumsum", "data", traits::scan(Computation::Sum), attributes, scanRule, scan<decltype(scalar::add), 0>},
      {"cumprod", "data", traits::scan(Computation::Product), attributes, scanRule,
       scan<decltype(scalar::multiply), 1>},
  };
  declare(registry, rows);
}

}  // namespace relayscope
