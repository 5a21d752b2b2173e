// Padding around a tensor, and between its elements.

#include "core/base/elements.h"
#include "core/ops/loops/pad.h"
#include "core/ops/loops/views.h"
#include "core/ops/tensor/families.h"

namespace relayscope {
namespace {

constexpr const char* kAttributes = "pad_width: int[][]; pad_mode: string = constant";

PadMode padMode(const Call& call) {
  return static_cast<PadMode>(call.choice("pad_mode", {"constant", "edge", "reflect"}));
}

PadMode mirrorMode(const Call& call) {
  return call.choice("mode", {"SYMMETRIC", "REFLECT"}) == 0 ? PadMode::Symmetric : PadMode::Reflect;
}

std::vector<PadWidth> statedWidths(const Call& call) {
  std::vector<PadWidth> widths;
  for (const std::vector<int64_t>& pair : call.integerRows("pad_width")) {
    require(pair.size() == 2, "pad_width must hold pairs, but is ", call.attribute("pad_width"));
    widths.push_back({pair[0], pair[1]});
  }
  return widths;
}

std::vector<PadWidth> widthsIn(const Tensor& pairs) {
  const std::vector<int64_t> values = elementsOf<int64_t>(pairs);
  std::vector<PadWidth> widths;
  for (size_t i = 0; i < values.size(); i += 2) widths.push_back({values[i], values[i + 1]});
  return widths;
}

/// TVM takes the first element of a pad value of any shape.
void requirePadValue(const Call& call, size_t operand) {
  require(elementCount(call.shape(operand)) != 0, "the pad value is empty: its shape is ", call.shape(operand));
}

Type padRule(const Call& call) {
  requirePadValue(call, 1);
  return Type::tensor(call.dtype(0), paddedShape(call.shape(0), statedWidths(call), padMode(call)));
}

Value pad(const Call& call) { return padTensor(call.tensor(0), statedWidths(call), padMode(call), call.tensor(1)); }

Type dynamicPadRule(const Call& call) {
  const Shape pairs{static_cast<int64_t>(call.rank(0)), 2};
  require(shapesAgree(call.shape(1), pairs), "the widths for ", call.shape(0), " must have the shape ", pairs,
          ", but have ", call.shape(1));
  requirePadValue(call, 2);
  const PadMode mode = padMode(call);
  const Tensor* widths = call.known(1);
  if (widths == nullptr) return Type::tensor(call.dtype(0), Shape(call.rank(0), kAnyExtent));
  return Type::tensor(call.dtype(0), paddedShape(call.shape(0), widthsIn(*widths), mode));
}

Value dynamicPad(const Call& call) {
  return padTensor(call.tensor(0), widthsIn(call.tensor(1)), padMode(call), call.tensor(2));
}

Type mirrorPadRule(const Call& call) {
  return Type::tensor(call.dtype(0), paddedShape(call.shape(0), statedWidths(call), mirrorMode(call)));
}

Value mirrorPad(const Call& call) { return padTensor(call.tensor(0), statedWidths(call), mirrorMode(call), {}); }

Type dilateRule(const Call& call) {
  Shape shape = call.shape(0);
  const Shape steps = call.extents("strides", shape.size(), 1);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 0) shape[axis] = (shape[axis] - 1) * steps[axis] + 1;
  }
  return Type::tensor(call.dtype(0), std::move(shape));
}

Value dilate(const Call& call) {
  const Shape steps = call.extents("strides", call.rank(0), 1);
  Tensor result =
      filledWith(scalarOf(call.dtype(0), call.real("dilation_value")), call.dtype(0), call.result().shape());
  Tensor spaced = result;
  for (size_t axis = 0; axis < steps.size(); ++axis)
    spaced = sliceAxis(spaced, axis, {0, call.shape(0)[axis], steps[axis]});
  copyElements(call.tensor(0), spaced);
  return result;
}

}  // namespace

void addPaddingOperators(Registry& registry) {
  const Declaration rows[] = {
      {"nn.pad", "data fill", traits::kPad, kAttributes, padRule, pad},
      {"dyn.nn.pad", "data shape fill", traits::kPad, kAttributes, dynamicPadRule, dynamicPad},
      {"nn.mirror_pad", "data", traits::kPad, "mode: string = SYMMETRIC; pad_width: int[][]", mirrorPadRule, mirrorPad},
      {"nn.dilate", "data", traits::kPad, "strides: int[] = [1, 1]; dilation_value: float = 0", dilateRule, dilate},
  };
  declare(registry, rows);
}

}  // namespace relayscope
