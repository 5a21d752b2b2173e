// Strided slices, read and written.
#include <algorithm>

#include "core/ops/loops/reduce.h"
#include "core/ops/loops/rules.h"
#include "core/ops/loops/views.h"
#include "core/ops/tensor/families.h"

namespace relayscope {
namespace {

constexpr const char* kAttributes = "begin: int[]; end: int[]; strides: int[]; slice_mode: string = end; axes: int[]";

/// An entry for each sliced axis. Entries may be None, and lists may stop short.
using Bounds = std::vector<std::optional<int64_t>>;

struct Slice {
  Bounds begin;
  Bounds end;
  Bounds strides;
  std::vector<size_t> axes{};
  /// Whether `end` holds lengths.
  bool bySize = false;
};

std::optional<int64_t> entry(const Bounds& bounds, size_t i) { return i < bounds.size() ? bounds[i] : std::nullopt; }

std::vector<size_t> leadingAxes(const Call& call, size_t count) {
  require(count <= call.rank(0), "cannot slice ", count, " axes of ", call.shape(0));
  std::vector<size_t> axes(count);
  for (size_t axis = 0; axis < count; ++axis) axes[axis] = axis;
  return axes;
}

bool slicesBySize(const Call& call) { return call.choice("slice_mode", {"end", "size"}) == 1; }

Slice sliceFromAttributes(const Call& call) {
  const auto bounds = [&](std::string_view name) {
    Bounds values;
    for (const Attribute& item : call.attribute(name).items) {
      values.push_back(item.isNone() ? std::nullopt : std::optional(item.whole));
    }
    return values;
  };
  Slice slice{bounds("begin"), bounds("end"), bounds("strides"), {}, slicesBySize(call)};
  if (!call.has("axes")) {
    const size_t count = std::max({slice.begin.size(), slice.end.size(), std::min(slice.strides.size(), call.rank(0))});
    slice.axes = leadingAxes(call, count);
    return slice;
  }
  for (const int64_t given : call.integers("axes")) {
    const size_t axis = normalizeAxis(given, call.rank(0));
    require(std::count(slice.axes.begin(), slice.axes.end(), axis) == 0, "axes names axis ", axis, " twice");
    slice.axes.push_back(axis);
  }
  require(slice.begin.size() == slice.axes.size() && slice.end.size() == slice.axes.size(),
          "begin and end must each have a value for each of the axes ", call.attribute("axes"), ", but are ",
          call.attribute("begin"), " and ", call.attribute("end"));
  return slice;
}

/// From three operands, of which `first` is `begin`. Nothing if they are not all known yet.
std::optional<Slice> sliceFromOperands(const Call& call, size_t first, bool bySize) {
  std::array<Bounds, 3> lists;
  for (size_t i = 0; i < lists.size(); ++i) {
    const std::optional<std::vector<int64_t>> values = knownList(call, first + i);
    if (!values) return std::nullopt;
    lists[i].assign(values->begin(), values->end());
  }
  const size_t count = std::max({lists[0].size(), lists[1].size(), std::min(lists[2].size(), call.rank(0))});
  return Slice{lists[0], lists[1], lists[2], leadingAxes(call, count), bySize};
}

/// The range on the slice's `i`th axis. Its count is kAnyExtent if the extent is.
Range rangeOf(const Slice& slice, size_t i, int64_t extent) {
  const int64_t step = slice.bySize ? 1 : entry(slice.strides, i).value_or(1);
  require(step != 0, "a stride cannot be 0, but that of axis ", slice.axes[i], " is");
  if (extent == kAnyExtent) return {0, kAnyExtent};
  const int64_t begin = entry(slice.begin, i).value_or(step > 0 ? 0 : INT64_MAX);
  // Unlike Python, TVM stops a backward slice without an end before the first element.
  if (!slice.bySize) return sliceRange(extent, begin, entry(slice.end, i).value_or(step > 0 ? INT64_MAX : 0), step);
  Range rest = sliceRange(extent, begin, INT64_MAX, 1);
  const int64_t size = entry(slice.end, i).value_or(-1);
  if (size >= 0) rest.count = std::min(rest.count, size);
  return rest;
}

Shape slicedShape(Shape shape, const Slice& slice) {
  for (size_t i = 0; i < slice.axes.size(); ++i) shape[slice.axes[i]] = rangeOf(slice, i, shape[slice.axes[i]]).count;
  return shape;
}

Tensor slicedView(Tensor tensor, const Slice& slice) {
  for (size_t i = 0; i < slice.axes.size(); ++i) {
    tensor = sliceAxis(tensor, slice.axes[i], rangeOf(slice, i, tensor.shape()[slice.axes[i]]));
  }
  return tensor;
}

Type sliceRule(const Call& call) {
  return Type::tensor(call.dtype(0), slicedShape(call.shape(0), sliceFromAttributes(call)));
}
Value stridedSlice(const Call& call) { return slicedView(call.tensor(0), sliceFromAttributes(call)); }

Type dynamicSliceRule(const Call& call) {
  Shape shape = call.shape(0);
  if (const std::optional<Slice> slice = sliceFromOperands(call, 1, slicesBySize(call))) {
    return Type::tensor(call.dtype(0), slicedShape(shape, *slice));
  }
  for (size_t operand = 1; operand < call.count(); ++operand) {
    std::fill_n(shape.begin(), std::min(listLength(call, operand).value_or(SIZE_MAX), shape.size()), kAnyExtent);
  }
  return Type::tensor(call.dtype(0), std::move(shape));
}

Value dynamicSlice(const Call& call) {
  return slicedView(call.tensor(0), *sliceFromOperands(call, 1, slicesBySize(call)));
}

Type sliceLikeRule(const Call& call) {
  Shape shape = call.shape(0);
  const Shape& like = call.shape(1);
  const bool named = call.has("axes");
  const AxisSet cut = named ? axisSetOf(call.integers("axes"), shape.size()) : AxisSet(shape.size(), true);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!cut[axis] || (!named && axis >= like.size())) continue;
    require(axis < like.size() && (shape[axis] == kAnyExtent || like[axis] <= shape[axis]), "cannot cut axis ", axis,
            " of ", call.shape(0), " down to that of ", like);
    shape[axis] = like[axis];
  }
  return Type::tensor(call.dtype(0), std::move(shape));
}

Value sliceLike(const Call& call) { return call.tensor(0).view(call.result().shape(), call.tensor(0).strides()); }

Type stridedSetRule(const Call& call) {
  call.commonDType(0, 1);
  call.shape(1, call.rank(0));
  for (size_t operand = 2; operand < call.count(); ++operand) listLength(call, operand);
  return call.type(0);
}

Value stridedSet(const Call& call) {
  Slice slice = *sliceFromOperands(call, 2, false);
  // Here a missing end does reach the first element.
  for (size_t i = slice.end.size(); i < slice.axes.size(); ++i) {
    slice.end.emplace_back(entry(slice.strides, i).value_or(1) < 0 ? INT64_MIN : INT64_MAX);
  }
  Tensor result = copyOf(call.tensor(0));
  const Tensor target = slicedView(result, slice);
  const Tensor& values = call.tensor(1);
  if (!fitsWithin(target.shape(), values.shape())) {
    fail(ErrorCode::Evaluation, "the slice has the shape ", target.shape(), ", but the values only ", values.shape());
  }
  copyElements(values.view(target.shape(), values.strides()), target);
  return result;
}

}  // namespace

void addSliceOperators(Registry& registry) {
  const Declaration rows[] = {
      {"strided_slice", "data", traits::kSlice, kAttributes, sliceRule, stridedSlice},
      {"dyn.strided_slice", "data shape shape shape", traits::kSlice, kAttributes, dynamicSliceRule, dynamicSlice},
      {"slice_like", "data like", traits::kSlice, "axes: int[]", sliceLikeRule, sliceLike},
      {"strided_set", "data data indices indices indices",
       traits::kScatter.with(CostRule::Free).with(Fusion::Injective).with(Reads::Views), "", stridedSetRule,
       stridedSet},
  };
  declare(registry, rows);
}

}  // namespace relayscope
