// Slicing, padding and broadcasting by amounts that are operands, and the batches of ONNX's MatMul.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/limits.h"
#include "core/ops/loops/pad.h"
#include "core/ops/loops/reduce.h"
#include "core/ops/loops/scalar.h"
#include "core/ops/loops/views.h"
#include "core/ops/onnx/families.h"

namespace relayscope {
namespace {

using Ints = std::vector<int64_t>;

Type openType(const Call& call, size_t rank) { return Type::tensor(call.dtype(0), Shape(rank, kAnyExtent)); }

/// The axes of the first operand that another lists, or the first `count` if it is left out. Nothing if not known yet.
std::optional<std::vector<size_t>> listedAxes(const Call& call, size_t operand, std::optional<size_t> count) {
  std::optional<Ints> listed;
  if (isGiven(call, operand)) {
    listed = knownList(call, operand);
  } else if (count) {
    std::iota(listed.emplace(*count).begin(), listed->end(), 0);
  }
  if (!listed) return std::nullopt;
  std::vector<size_t> axes;
  for (const int64_t axis : *listed) {
    const size_t found = normalizeAxis(axis, call.rank(0));
    require(std::find(axes.begin(), axes.end(), found) == axes.end(), "axis ", found, " is listed twice");
    axes.push_back(found);
  }
  return axes;
}

Type openOnAxes(const Call& call, const std::optional<std::vector<size_t>>& axes) {
  if (!axes) return openType(call, call.rank(0));
  Shape shape = call.shape(0);
  for (const size_t axis : *axes) shape[axis] = kAnyExtent;
  return Type::tensor(call.dtype(0), shape);
}

/// (data, axes), the axes being those of the result.
Type unsqueezeRule(const Call& call) {
  const std::optional<size_t> count = listLength(call, 1);
  const std::optional<Ints> axes = knownList(call, 1);
  if (!count) return {};
  const size_t rank = call.rank(0) + *count;
  if (!axes) return openType(call, rank);
  const AxisSet added = axisSetOf(*axes, rank);
  require(std::count(added.begin(), added.end(), true) == std::ssize(*axes), "an axis is listed twice");
  Shape shape = call.shape(0);
  for (size_t axis = 0; axis < rank; ++axis) {
    if (added[axis]) shape.insert(shape.begin() + axis, 1);
  }
  return Type::tensor(call.dtype(0), shape);
}

/// (data, shape). Unlike broadcast_to, an extent of 1 in the shape yields to the data's.
Type expandRule(const Call& call) {
  const std::optional<Shape> shape = shapeOperand(call, 1);
  return shape ? Type::tensor(call.dtype(0), broadcastTogether(call.shape(0), *shape)) : Type();
}

Value expand(const Call& call) { return broadcastView(call.tensor(0), call.result().shape()).rowMajor(); }

/// (data, starts, ends, axes, steps). One range for each listed axis, or nothing if they are not known yet.
std::optional<std::vector<Range>> sliceRanges(const Call& call, const std::vector<size_t>& axes) {
  const std::optional<Ints> starts = knownList(call, 1);
  const std::optional<Ints> ends = knownList(call, 2);
  const std::optional<Ints> steps = isGiven(call, 4) ? knownList(call, 4) : Ints(axes.size(), 1);
  if (!starts || !ends || !steps) return std::nullopt;
  require(starts->size() == axes.size() && ends->size() == axes.size() && steps->size() == axes.size(),
          "starts, ends, axes and steps must be equally long");
  std::vector<Range> ranges;
  for (size_t i = 0; i < axes.size(); ++i) {
    require((*steps)[i] != 0, "a step cannot be 0");
    const int64_t extent = call.shape(0)[axes[i]];
    // Unlike Python, ONNX moves a start that lies before the axis onto it, even when stepping backwards.
    const int64_t start = std::max((*starts)[i], -extent);
    ranges.push_back(extent == kAnyExtent ? Range{0, kAnyExtent} : sliceRange(extent, start, (*ends)[i], (*steps)[i]));
  }
  return ranges;
}

Type sliceRule(const Call& call) {
  const auto axes = listedAxes(call, 3, listLength(call, 1));
  const auto ranges = axes ? sliceRanges(call, *axes) : std::nullopt;
  if (!ranges) return openOnAxes(call, axes);
  Shape shape = call.shape(0);
  for (size_t i = 0; i < axes->size(); ++i) shape[(*axes)[i]] = (*ranges)[i].count;
  return Type::tensor(call.dtype(0), shape);
}

Value slice(const Call& call) {
  const std::vector<size_t> axes = *listedAxes(call, 3, listLength(call, 1));
  const std::vector<Range> ranges = *sliceRanges(call, axes);
  Tensor result = call.tensor(0);
  for (size_t i = 0; i < axes.size(); ++i) result = sliceAxis(result, axes[i], ranges[i]);
  return result;
}

/// The sizes of `count` pieces of `chunk`, of which the last take what is left.
Ints evenSizes(int64_t extent, int64_t chunk, int64_t count) {
  if (count > static_cast<int64_t>(limits::kTypeParts)) fail(ErrorCode::Limit, count, " parts are too many");
  Ints sizes(static_cast<size_t>(count), kAnyExtent);
  for (int64_t i = 0; i < count && extent != kAnyExtent; ++i) {
    sizes[static_cast<size_t>(i)] = std::clamp<int64_t>(extent - i * chunk, 0, chunk);
  }
  return sizes;
}

/// (data, sizes): a list of sizes, a scalar size for all but the last part, or else `count` parts of about one size.
std::optional<Ints> splitSizes(const Call& call, int64_t extent) {
  if (!isGiven(call, 1)) {
    const int64_t count = call.extent("count", 1);
    return evenSizes(extent, (extent + count - 1) / count, count);
  }
  requireIntegers(call, 1, "the sizes");
  const Tensor* known = call.known(1);
  if (call.rank(1) == 0) {
    if (known == nullptr || extent == kAnyExtent) return std::nullopt;
    const int64_t chunk = std::min(elementAt<int64_t>(*known, 0), limits::kExtent);
    require(chunk > 0, "the size of a part must be positive, but is ", chunk);
    return evenSizes(extent, chunk, (extent + chunk - 1) / chunk);
  }
  const int64_t count = call.shape(1, 1)[0];
  if (known == nullptr) return count == kAnyExtent ? std::nullopt : std::optional(evenSizes(kAnyExtent, 0, count));
  Ints sizes = elementsOf<int64_t>(known->rowMajor());
  int64_t total = 0;
  for (const int64_t size : sizes) {
    require(size >= 0, "the size of a part cannot be ", size);
    total = checkedAdd(total, size);
  }
  require(extentsAgree(total, extent), "the sizes ", sizes, " must add up to the extent ", extent);
  return sizes;
}

Type splitRule(const Call& call) {
  const size_t axis = call.axis("axis", call.rank(0));
  const std::optional<Ints> sizes = splitSizes(call, call.shape(0)[axis]);
  if (!sizes) return {};
  std::vector<Type> parts;
  for (const int64_t size : *sizes) {
    Shape shape = withExtent(call.shape(0), axis, size);
    if (!call.flag("keepdims")) {
      require(extentsAgree(size, 1), "without keepdims each part must have the size 1, not ", size);
      shape.erase(shape.begin() + axis);
    }
    parts.push_back(Type::tensor(call.dtype(0), shape));
  }
  return Type::tuple(parts);
}

Value split(const Call& call) {
  const size_t axis = call.axis("axis", call.rank(0));
  const Ints sizes = *splitSizes(call, call.shape(0)[axis]);
  std::vector<Tensor> parts;
  int64_t first = 0;
  for (const int64_t size : sizes) {
    const Shape& shape = call.result().parts()[parts.size()].shape();
    parts.push_back(sliceAxis(call.tensor(0), axis, {first, size}).reshaped(shape));
    first += size;
  }
  return Value::tuple(parts);
}

PadMode padMode(const Call& call) {
  constexpr PadMode kModes[] = {PadMode::Constant, PadMode::Edge, PadMode::Reflect, PadMode::Wrap};
  return kModes[call.choice("mode", {"constant", "edge", "reflect", "wrap"})];
}

/// (data, pads, value, axes), with all the amounts before, then all those after. Negative ones crop.
std::vector<PadWidth> padWidths(const Call& call, const std::vector<size_t>& axes) {
  const Ints pads = elementsOf<int64_t>(*call.known(1));
  require(pads.size() == 2 * axes.size(), "there must be ", 2 * axes.size(), " pads, but there are ", pads.size());
  std::vector<PadWidth> widths(call.rank(0));
  for (size_t i = 0; i < axes.size(); ++i) widths[axes[i]] = {pads[i], pads[i + axes.size()]};
  return widths;
}

Type padRule(const Call& call) {
  requireIntegers(call, 1, "the pads");
  requireSingle(call, 2, "the value");
  const auto axes = listedAxes(call, 3, call.rank(0));
  if (!axes || call.known(1) == nullptr) return openOnAxes(call, axes);
  return Type::tensor(call.dtype(0), paddedShape(call.shape(0), padWidths(call, *axes), padMode(call)));
}

/// Crops first, so that what is cropped is never reflected or wrapped into the result.
Value pad(const Call& call) {
  std::vector<PadWidth> widths = padWidths(call, *listedAxes(call, 3, call.rank(0)));
  Tensor data = call.tensor(0);
  for (size_t axis = 0; axis < widths.size(); ++axis) {
    const PadWidth crop = {std::min<int64_t>(widths[axis].before, 0), std::min<int64_t>(widths[axis].after, 0)};
    const int64_t left = data.shape()[axis] + crop.before + crop.after;
    if (left <= 0) continue;
    data = sliceAxis(data, axis, {-crop.before, left});
    widths[axis] = {widths[axis].before - crop.before, widths[axis].after - crop.after};
  }
  return padTensor(data.rowMajor(), widths, padMode(call), call.tensor(2));
}

/// The batch axes of two stacks of matrices, broadcast together.
Shape batchAxes(const Call& call, size_t left, size_t right) {
  const auto leading = [&](size_t operand) {
    require(call.rank(operand) >= 2, "argument ", operand + 1, " must hold matrices, but its shape is ",
            call.shape(operand));
    return axesOf(call.shape(operand), 0, call.rank(operand) - 2);
  };
  return broadcastTogether(leading(left), leading(right));
}

Shape matrixAxes(const Call& call) { return axesOf(call.shape(0), call.rank(0) - 2); }

/// (matrices, other): the first with its batch axes broadcast against the second's and merged, for nn.batch_matmul.
Type foldBatchRule(const Call& call) {
  const Shape batch = batchAxes(call, 0, 1);
  checkShape(batch);
  return Type::tensor(call.dtype(0), joinShapes({elementCount(batch)}, matrixAxes(call)));
}

Value foldBatch(const Call& call) {
  const Shape whole = joinShapes(batchAxes(call, 0, 1), matrixAxes(call));
  return broadcastView(call.tensor(0), whole).reshaped(call.result().shape());
}

/// (products, left, right): the products with the batch axes of their factors.
Type unfoldBatchRule(const Call& call) {
  const Shape batch = batchAxes(call, 1, 2);
  checkShape(batch);
  requireShape(call, 0, {elementCount(batch), kAnyExtent, kAnyExtent}, "the products");
  return Type::tensor(call.dtype(0), joinShapes(batch, axesOf(call.shape(0, 3), 1)));
}

/// (start, limit, step), counted exactly for integers and in double otherwise.
Type rangeRule(const Call& call) {
  const DType dtype = call.commonDType(0, 1);
  call.commonDType(0, 2);
  for (size_t operand = 0; operand < 3; ++operand) requireSingle(call, operand, "each argument");
  if (call.known(0) == nullptr || call.known(1) == nullptr || call.known(2) == nullptr) {
    return Type::tensor(dtype, {kAnyExtent});
  }
  const auto real = [&](size_t operand) { return elementAt<double>(*call.known(operand), 0); };
  const auto whole = [&](size_t operand) { return elementAt<int64_t>(*call.known(operand), 0); };
  require(real(2) != 0, "the step cannot be 0");
  const bool exact = !isFloat(dtype) && std::abs(real(1) - real(0)) < 0x1p52;
  const double distance = exact ? static_cast<double>(scalar::subtract(whole(1), whole(0))) : real(1) - real(0);
  const double steps =
      isFloat(dtype) ? roundTo(std::max(dtype, DType::Float32), distance) / real(2) : distance / real(2);
  return Type::tensor(dtype, {extentFrom(steps < 0 ? 0 : std::ceil(steps))});
}

Value range(const Call& call) {
  Tensor result = call.allocate();
  withWideType(result.dtype(), [&]<class T>(T) {
    const T start = elementAt<T>(call.tensor(0), 0);
    const T step = elementAt<T>(call.tensor(2), 0);
    for (size_t i = 0; i < result.size(); ++i) {
      const T value = scalar::add(start, scalar::multiply(static_cast<T>(i), step));
      writeElements<T>(result, i, {&value, 1});
    }
  });
  return result;
}

constexpr Declaration kOperators[] = {
    {"onnx.unsqueeze", "data shape", traits::kReshape, "", unsqueezeRule, reshapeToResult},
    {"onnx.expand", "data shape", traits::kBroadcast.with(Fusion::Injective).with(Reads::Elements), "", expandRule,
     expand},
    {"onnx.slice", "data shape shape shape? shape?", traits::kSlice, "", sliceRule, slice},
    {"onnx.split", "data shape?", traits::kMoveAlongAxes, "axis: int = 0; count: int = None; keepdims: bool = true",
     splitRule, split},
    {"onnx.pad", "data shape fill shape?", traits::kPad.with(Reads::Elements), "mode: string = constant", padRule, pad},
    {"onnx.fold_batch", "data like", traits::kRearrange, "", foldBatchRule, foldBatch},
    {"onnx.unfold_batch", "data like like", traits::kReshape, "", unfoldBatchRule, reshapeToResult},
    {"onnx.range", "shape shape shape", traits::opaque(Family::Creation), "", rangeRule, range},
};

}  // namespace

OnnxFamily onnxShapeOperators() { return kOperators; }

}  // namespace relayscope
