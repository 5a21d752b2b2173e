// Checks of values during the run, such as of ONNX's indices, which are never out of range; and its Unique.
#include "core/ops/loops/indexing.h"

#include <algorithm>

#include "core/ops/loops/scalar.h"
#include "core/ops/loops/views.h"
#include "core/ops/onnx/families.h"

namespace relayscope {
namespace {

using Ints = std::vector<int64_t>;

/// (indices, data): positions on the data's `axis`. With `coordinates`, the last axis of the indices runs over the
/// data's axes from `axis` on. Without `negative`, none may count from the end.
Type indicesRule(const Call& call) {
  requireIntegers(call, 0, "the indices");
  const size_t axis = call.axis("axis", call.rank(1));
  if (call.flag("coordinates")) {
    require(call.rank(0) > 0 && call.shape(0).back() <= static_cast<int64_t>(call.rank(1) - axis), "indices of shape ",
            call.shape(0), " have more coordinates than the data ", call.shape(1), " has axes");
  }
  return Type::tensor(DType::Int64, call.shape(0));
}

Value checkIndices(const Call& call) {
  const int64_t* extents = call.shape(1).data() + call.axis("axis", call.rank(1));
  const size_t period = call.flag("coordinates") ? static_cast<size_t>(call.shape(0).back()) : 1;
  const bool negative = call.flag("negative");
  Tensor result = call.allocate();
  const std::span indices(result.data<int64_t>(), result.size());
  readElements<int64_t>(call.tensor(0).rowMajor(), 0, indices);
  for (size_t i = 0; i < indices.size(); ++i) {
    const int64_t extent = extents[i % period];
    if (indices[i] < (negative ? -extent : 0) || indices[i] >= extent) {
      fail(ErrorCode::Evaluation, "the index ", indices[i], " at ", positionOf(result.shape(), i),
           " is out of range for an axis of extent ", extent);
    }
    if (indices[i] < 0) indices[i] += extent;
  }
  return result;
}

/// (data, condition): the data unchanged, if the condition holds throughout.
Value requireAll(const Call& call) {
  const Ints holds = elementsOf<int64_t>(call.tensor(1).rowMajor());
  if (std::find(holds.begin(), holds.end(), 0) != holds.end()) fail(ErrorCode::Evaluation, call.text("reason"));
  return call.value(0);
}

Type requireRule(const Call& call) {
  require(call.dtype(1) == DType::Bool, "the condition must be bool, not ", call.dtype(1));
  return sameAsFirst(call);
}

/// The distinct elements or slices; where each first occurs; which of them each element is; how often each occurs.
Type uniqueRule(const Call& call) {
  const bool flat = !call.has("axis");
  const size_t axis = flat ? 0 : call.axis("axis", call.rank(0));
  const Shape shape = flat ? Shape{elementCount(call.shape(0))} : call.shape(0);
  const Type list = Type::tensor(DType::Int64, {kAnyExtent});
  return Type::tuple({Type::tensor(call.dtype(0), withExtent(shape, axis, kAnyExtent)), list,
                      Type::tensor(DType::Int64, {shape[axis]}), list});
}

/// For each slice along the first axis, the first one equal to it; and those firsts in ascending order.
template <Wide T>
Ints firstEquals(const Tensor& slices, Ints& ascending) {
  const std::vector<T> values = elementsOf<T>(slices);
  const int64_t length = elementCount(slices.shape(), 1);
  const auto before = [&](int64_t left, int64_t right) {
    const T* first = values.data() + left * length;
    const T* second = values.data() + right * length;
    return std::lexicographical_compare(first, first + length, second, second + length, scalar::sortsBefore);
  };
  std::map<int64_t, int64_t, std::function<bool(int64_t, int64_t)>> seen(before);
  Ints firsts;
  for (int64_t i = 0; i < slices.shape()[0]; ++i) firsts.push_back(seen.emplace(i, i).first->second);
  for (const auto& entry : seen) ascending.push_back(entry.first);
  return firsts;
}

Value unique(const Call& call) {
  const size_t axis = call.has("axis") ? call.axis("axis", call.rank(0)) : 0;
  const Tensor data = call.has("axis") ? call.tensor(0) : call.tensor(0).reshaped({elementCount(call.shape(0))});
  const Tensor slices = data.transposed(orderMovingAxis(data.rank(), axis, 0)).rowMajor();
  Ints kept;
  Ints inverse = withWideType(data.dtype(), [&]<class T>(T) { return firstEquals<T>(slices, kept); });
  if (!call.flag("sorted")) std::sort(kept.begin(), kept.end());
  Ints rankOf(inverse.size());
  for (size_t i = 0; i < kept.size(); ++i) rankOf[static_cast<size_t>(kept[i])] = static_cast<int64_t>(i);
  Ints counts(kept.size());
  for (int64_t& entry : inverse) {
    entry = rankOf[static_cast<size_t>(entry)];
    ++counts[static_cast<size_t>(entry)];
  }
  const Tensor distinct = Tensor::uninitialized(data.dtype(), withExtent(data.shape(), axis, std::ssize(kept)));
  if (distinct.size() > 0) takeAlongAxis(distinct, data, axis, kept);
  const auto list = [](const Ints& values) { return tensorOf(DType::Int64, {std::ssize(values)}, values); };
  return Value::tuple(std::vector<Tensor>{distinct, list(kept), list(inverse), list(counts)});
}

constexpr Declaration kOperators[] = {
    {"onnx.indices", "indices like", traits::kIndices.with(CostRule::Free).with(Reads::Views),
     "axis: int = 0; coordinates: bool = false; negative: bool = true", indicesRule, checkIndices},
    {"onnx.require", "data setting", traits::kIdentity, "reason: string", requireRule, requireAll},
    {"onnx.unique", "data", traits::opaque(Family::Sorting), "axis: int = None; sorted: bool = true", uniqueRule,
     unique},
};

}  // namespace

OnnxFamily onnxIndexingOperators() { return kOperators; }

}  // namespace relayscope
