// Sorting, and what builds on it: the largest elements, binary search and distinct values.

#include "core/base/elements.h"
#include "core/ops/loops/indexing.h"
#include "core/ops/loops/order.h"
#include "core/ops/loops/rules.h"
#include "core/ops/tensor/families.h"

namespace relayscope {
namespace {

size_t sortAxis(const Call& call) { return call.axis("axis", call.rank(0)); }
DType indexDType(const Call& call) { return call.dtypeAttribute("dtype", DType::Int32); }

Tensor positionsFor(const Call& call, const Shape& result) {
  return sortedPositions(call.tensor(0), sortAxis(call), result[sortAxis(call)], !call.flag("is_ascend"));
}

Tensor valuesAt(const Call& call, const Tensor& positions) {
  return gatherBlocks(Tensor::uninitialized(call.dtype(0), positions.shape()), call.tensor(0),
                      offsetsAlongAxis(call.shape(0), sortAxis(call), positions, IndexMode::Strict));
}

Type argsortRule(const Call& call) { return Type::tensor(indexDType(call), sameAlongAxis(call).shape()); }
Value sort(const Call& call) { return valuesAt(call, positionsFor(call, call.shape(0))); }
Value argsort(const Call& call) { return castTensor(positionsFor(call, call.shape(0)), indexDType(call)); }

enum class Wanted : uint8_t { Both, Values, Indices };

Wanted wanted(const Call& call) { return static_cast<Wanted>(call.choice("ret_type", {"both", "values", "indices"})); }

/// A count below 1 means all.
Type topType(const Call& call, std::optional<int64_t> count) {
  Shape shape = call.shape(0);
  int64_t& extent = shape[sortAxis(call)];
  require(extent == kAnyExtent || count.value_or(0) <= extent, "k is ", count.value_or(0), ", more than axis ",
          sortAxis(call), " of ", call.shape(0), " holds");
  if (!count || *count > 0) extent = count.value_or(kAnyExtent);
  const Type values = Type::tensor(call.dtype(0), shape);
  const Type indices = Type::tensor(indexDType(call), shape);
  return wanted(call) == Wanted::Both     ? Type::tuple({values, indices})
         : wanted(call) == Wanted::Values ? values
                                          : indices;
}

Type topRule(const Call& call) { return topType(call, call.integer("k")); }
Type dynamicTopRule(const Call& call) { return topType(call, knownInteger(call, 1, "k")); }

Value top(const Call& call) {
  const Type& result = call.result();
  const Tensor positions = positionsFor(call, result.isTuple() ? result.parts()[0].shape() : result.shape());
  if (wanted(call) == Wanted::Values) return valuesAt(call, positions);
  const Tensor indices = castTensor(positions, indexDType(call));
  return wanted(call) == Wanted::Indices ? indices : Value::tuple(std::vector{valuesAt(call, positions), indices});
}

Type searchRule(const Call& call) {
  const Shape& sorted = call.shape(0);
  const Shape& values = call.shape(1);
  const auto rows = [](const Shape& shape) { return axesOf(shape, 0, shape.size() - 1); };
  require(sorted.size() == 1 || (!sorted.empty() && shapesAgree(rows(sorted), rows(values))), "the sorted sequences ",
          sorted, " must be one vector, or agree with the values ", values, " on all axes but the last");
  return Type::tensor(indexDType(call), values);
}

Value searchSorted(const Call& call) {
  const DType common = call.dtype(0) == call.dtype(1) ? call.dtype(0) : DType::Float64;
  const std::vector<uint64_t> sorted = orderKeys(castTensor(call.tensor(0), common));
  const std::vector<uint64_t> values = orderKeys(castTensor(call.tensor(1), common));
  const auto length = static_cast<size_t>(call.shape(0).back());
  const size_t perRow = call.rank(0) == 1 ? values.size() : static_cast<size_t>(call.shape(1).back());
  const bool right = call.flag("right");
  std::vector<int64_t> positions(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    // By hand, because std::lower_bound is undefined on a sequence that turns out not to be sorted.
    const uint64_t* row = sorted.data() + i / perRow * length;
    size_t low = 0;
    for (size_t high = length; low < high;) {
      const size_t middle = low + (high - low) / 2;
      if (right ? row[middle] <= values[i] : row[middle] < values[i]) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    positions[i] = static_cast<int64_t>(low);
  }
  return tensorOf(indexDType(call), call.shape(1), positions);
}

/// The values, their first positions, each element's place among them, their number, and optionally their counts.
Type uniqueRule(const Call& call) {
  const Type positions = Type::tensor(DType::Int32, call.shape(0, 1));
  std::vector<Type> fields{call.type(0), positions, positions, Type::tensor(DType::Int32, {1})};
  if (call.flag("return_counts")) fields.push_back(positions);
  return Type::tuple(std::move(fields));
}

/// For each element of a vector, the position of the first one that equals it. `order` sorts the vector.
std::vector<size_t> firstOccurrences(const Tensor& data, const std::vector<int64_t>& order) {
  const std::vector<uint64_t> keys = orderKeys(data);
  std::vector<size_t> firsts(keys.size());
  for (size_t i = 0, first = 0; i < order.size(); ++i) {
    const auto position = static_cast<size_t>(order[i]);
    if (i == 0 || keys[position] != keys[first]) first = position;
    firsts[position] = first;
  }
  return firsts;
}

/// The results are as long as the input. What follows the distinct values is 0, but for positions, where it is the
/// length.
Value unique(const Call& call) {
  const Tensor& data = call.tensor(0);
  const Shape& shape = data.shape();
  const std::vector<int64_t> order = elementsOf<int64_t>(sortedPositions(data, 0, shape[0], false));
  const std::vector<size_t> firsts = firstOccurrences(data, order);
  const bool sorted = call.flag("sorted");
  std::vector<int64_t> positions;
  std::vector<int64_t> places(data.size());
  std::vector<int64_t> counts(data.size());
  for (size_t i = 0; i < data.size(); ++i) {
    const size_t position = sorted ? static_cast<size_t>(order[i]) : i;
    const bool isNew = firsts[position] == position;
    places[position] = isNew ? std::ssize(positions) : places[firsts[position]];
    if (isNew) positions.push_back(static_cast<int64_t>(position));
    ++counts[static_cast<size_t>(places[position])];
  }
  const int64_t distinct = std::ssize(positions);
  const Tensor values = Tensor::zeros(data.dtype(), shape);
  gatherBlocks(values.view({distinct}, {1}), data, positions);
  positions.resize(data.size(), shape[0]);
  std::vector<Tensor> fields{values, tensorOf(DType::Int32, shape, positions), tensorOf(DType::Int32, shape, places),
                             tensorOf<int64_t>(DType::Int32, {1}, {distinct})};
  if (call.flag("return_counts")) fields.push_back(tensorOf(DType::Int32, shape, counts));
  return Value::tuple(fields);
}

}  // namespace

void addSortingOperators(Registry& registry) {
  const char* const whole = "axis: int = -1; is_ascend: bool = true; dtype: dtype = ''";
  const char* const part =
      "k: int; axis: int = -1; ret_type: string = both; is_ascend: bool = false; dtype: dtype = ''";
  const Declaration rows[] = {
      {"sort", "data", traits::kSort, whole, sameAlongAxis, sort},
      {"argsort", "data", traits::kSort, whole, argsortRule, argsort},
      {"topk", "data", traits::kSort, part, topRule, top},
      {"dyn.topk", "data shape", traits::kSort, part, dynamicTopRule, top},
      {"searchsorted", "data data", traits::kSort.with(AxisRule::Other), "right: bool = false; dtype: dtype = int32",
       searchRule, searchSorted},
      {"unique", "data", traits::opaque(Family::Sorting), "sorted: bool = true; return_counts: bool = false",
       uniqueRule, unique},
  };
  declare(registry, rows);
}

}  // namespace relayscope
