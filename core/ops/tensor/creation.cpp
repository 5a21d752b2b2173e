// Tensors made from a few scalars, or from another tensor's type.
#include <algorithm>
#include <cmath>

#include "core/base/limits.h"
#include "core/ops/loops/rules.h"
#include "core/ops/loops/scalar.h"
#include "core/ops/loops/views.h"
#include "core/ops/tensor/families.h"

namespace relayscope {
namespace {

Type constantType(const Call& call, const std::optional<Shape>& shape) {
  const DType dtype = call.dtypeAttribute("dtype");
  return shape ? Type::tensor(dtype, *shape) : Type();
}

Type constantRule(const Call& call) { return constantType(call, shapeAttribute(call, "shape")); }
Type dynamicConstantRule(const Call& call) { return constantType(call, shapeOperand(call, 0)); }

Value filledResult(const Call& call, const Tensor& value) {
  return filledWith(value, call.result().dtype(), call.result().shape());
}
Value zeros(const Call& call) { return Tensor::zeros(call.result().dtype(), call.result().shape()); }
Value ones(const Call& call) { return filledResult(call, scalarOf(call.result().dtype(), 1.0)); }

Type fullType(const Call& call, const std::optional<Shape>& shape) {
  requireSingle(call, 0, "the fill value");
  return shape ? Type::tensor(call.dtypeAttribute("dtype", call.dtype(0)), *shape) : Type();
}

Type fullRule(const Call& call) { return fullType(call, shapeAttribute(call, "shape")); }
Type dynamicFullRule(const Call& call) { return fullType(call, shapeOperand(call, 1)); }
Value full(const Call& call) { return filledResult(call, call.tensor(0)); }

Type fullLikeRule(const Call& call) {
  requireSingle(call, 1, "the fill value");
  return sameAsFirst(call);
}

Value fullLike(const Call& call) { return filledResult(call, call.tensor(1)); }

Type shapeOfRule(const Call& call) {
  return Type::tensor(call.dtypeAttribute("dtype", DType::Int32), {static_cast<int64_t>(call.rank(0))});
}

Value shapeOf(const Call& call) { return tensorOf(call.result().dtype(), call.result().shape(), call.shape(0)); }

Type sizeRule(const Call& call) {
  call.shape(0);
  return Type::tensor(call.dtypeAttribute("dtype", DType::Int32), {});
}

Value size(const Call& call) { return scalarOf(call.result().dtype(), elementCount(call.shape(0))); }

template <Wide T>
int64_t stepsBetween(T start, T stop, T step) {
  if (step == 0) fail(ErrorCode::Evaluation, "the step cannot be 0");
  const bool falls = scalar::isNegative(step);
  if (falls ? stop >= start : stop <= start) return 0;
  const auto distance =
      static_cast<scalar::Wrapping<T>>(falls ? scalar::subtract(start, stop) : scalar::subtract(stop, start));
  const auto stride = static_cast<scalar::Wrapping<T>>(falls ? scalar::negate(step) : step);
  auto count = distance / stride;
  if constexpr (std::integral<T>) {
    count += distance % stride != 0 ? 1 : 0;
  } else {
    count = std::ceil(count);
  }
  if (!(count <= static_cast<decltype(count)>(limits::kExtent))) {
    fail(ErrorCode::Limit, "a range from ", start, " to ", stop, " by ", step, " is too long for a tensor");
  }
  return static_cast<int64_t>(count);
}

Type arangeRule(const Call& call) {
  call.commonDType(0, 1);
  const DType operands = call.commonDType(1, 2);
  requireSingle(call, 0, "the start");
  requireSingle(call, 1, "the stop");
  requireSingle(call, 2, "the step");
  const DType dtype = call.dtypeAttribute("dtype", operands);
  if (!call.known(0) || !call.known(1) || !call.known(2)) return Type::tensor(dtype, {kAnyExtent});
  const int64_t count = withWideType(operands, [&]<class T>(T) {
    return stepsBetween(elementAt<T>(*call.known(0), 0), elementAt<T>(*call.known(1), 0),
                        elementAt<T>(*call.known(2), 0));
  });
  return Type::tensor(dtype, {count});
}

Value arange(const Call& call) {
  Tensor result = call.allocate();
  withWideType(call.dtype(0), [&]<class T>(T) {
    const T start = elementAt<T>(call.tensor(0), 0);
    const T step = elementAt<T>(call.tensor(2), 0);
    for (size_t i = 0; i < result.size(); ++i) {
      const T value = scalar::add(start, scalar::narrowed(call.dtype(0), scalar::multiply(step, static_cast<T>(i))));
      writeElements<T>(result, i, {&value, 1});
    }
  });
  return result;
}

Type oneHotType(const Call& call, std::optional<int64_t> depth) {
  requireSingle(call, 1, "the on value");
  requireSingle(call, 2, "the off value");
  require(depth.value_or(0) >= 0, "the depth cannot be negative, but is ", depth.value_or(0));
  Shape shape = call.shape(0);
  shape.insert(shape.begin() + insertionAxis(call.integer("axis"), shape.size()), depth.value_or(kAnyExtent));
  return Type::tensor(call.dtypeAttribute("dtype", call.dtype(1)), std::move(shape));
}

Type oneHotRule(const Call& call) { return oneHotType(call, call.integer("depth")); }
Type dynamicOneHotRule(const Call& call) { return oneHotType(call, knownInteger(call, 3, "the depth")); }

/// An index that is outside the depth, or not whole, turns nothing on.
Value oneHot(const Call& call) {
  const Shape& shape = call.result().shape();
  Tensor result = filledWith(call.tensor(2), call.result().dtype(), shape);
  const Tensor on = castTensor(call.tensor(1), result.dtype());
  const size_t axis = call.axis("axis", shape.size());
  const auto depth = static_cast<size_t>(shape[axis]);
  const auto inner = static_cast<size_t>(elementCount(shape, axis + 1));
  for (size_t i = 0; i < call.tensor(0).size(); ++i) {
    const auto index = elementAt<double>(call.tensor(0), i);
    if (!(index >= 0 && index < static_cast<double>(depth) && index == std::floor(index))) continue;
    const size_t offset = (i / inner * depth + static_cast<size_t>(index)) * inner + i % inner;
    std::copy_n(on.data(), on.byteSize(), result.data() + offset * on.byteSize());
  }
  return result;
}

}  // namespace

void addCreationOperators(Registry& registry) {
  const char* const made = "shape: int[]; dtype: dtype = ''";
  const char* const hot = "depth: int = 1; axis: int = -1; dtype: dtype = ''";
  const Declaration rows[] = {
      {"zeros", "", traits::kFill, made, constantRule, zeros},
      {"ones", "", traits::kFill, made, constantRule, ones},
      {"full", "fill", traits::kFill, made, fullRule, full},
      {"dyn.zeros", "shape", traits::kFill, made, dynamicConstantRule, zeros},
      {"dyn.ones", "shape", traits::kFill, made, dynamicConstantRule, ones},
      {"dyn.full", "fill shape", traits::kFill, made, dynamicFullRule, full},
      {"zeros_like", "like", traits::kFill.with(Reads::Types), "", sameAsFirst, zeros},
      {"ones_like", "like", traits::kFill.with(Reads::Types), "", sameAsFirst, ones},
      {"full_like", "like fill", traits::kFill.with(Reads::Views), "", fullLikeRule, fullLike},
      {"shape_of", "like", traits::kFromTypes, "dtype: dtype = ''", shapeOfRule, shapeOf},
      {"vm.shape_of", "like", traits::kFromTypes, "dtype: dtype = ''", shapeOfRule, shapeOf},
      {"ndarray_size", "like", traits::kFromTypes.with(Fusion::Injective), "dtype: dtype = ''", sizeRule, size},
      {"arange", "shape shape shape", traits::opaque(Family::Creation),
       "start: any; stop: any; step: any; dtype: dtype", arangeRule, arange},
      {"one_hot", "indices fill fill", traits::opaque(Family::Creation).with(Fusion::OutputFusable), hot, oneHotRule,
       oneHot},
      {"dyn.one_hot", "indices fill fill shape", traits::opaque(Family::Creation).with(Fusion::OutputFusable), hot,
       dynamicOneHotRule, oneHot},
  };
  declare(registry, rows);
}

}  // namespace relayscope
