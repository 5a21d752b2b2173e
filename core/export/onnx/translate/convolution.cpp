// Convolutions and matrix products, of floats and of integers with or without zero points.
#include "core/ops/network/convolution.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/lists.h"
#include "core/export/onnx/translate/rule.h"
#include "core/export/onnx/translate/window.h"
#include "core/ops/network/products.h"

namespace relayscope::to_onnx {
namespace {

/// An operand, and its zero points shaped to be broadcast to it. They are null for a plain operator.
struct Factor {
  Wire values;
  Wire zeroPoints;
};

/// Whether ConvInteger and MatMulInteger take it.
bool isInBytes(const Factor& factor) {
  const DType dtype = factor.values.dtype();
  if (!isInteger(dtype) || bytesPerElement(dtype) != 1) return false;
  if (!factor.zeroPoints) return true;
  const Wire zero = toInt64(factor.zeroPoints);
  return zero.rank() == 0 && isAll((zero < lowestValue(dtype)) | (zero > highestValue(dtype)), 0);
}

/// Only for unsigned bytes are onnxruntime's kernels complete, and exact on every processor.
Factor asUnsigned(const Factor& factor) {
  const double offset = -lowestValue(factor.values.dtype());
  const auto moved = [&](Wire x) { return cast(offset == 0 ? x : cast(x, DType::Int32) + offset, DType::UInt8); };
  return {moved(factor.values), moved(factor.zeroPoints ? factor.zeroPoints : integerLike(factor.values, 0))};
}

Wire inBytes(const char* op, const Factor& left, const Factor& right, const Shape& shape) {
  const Factor first = asUnsigned(left);
  const Factor second = asUnsigned(right);
  return node(op, {first.values, second.values, first.zeroPoints, second.zeroPoints}, shape, DType::Int32);
}

bool fitsBytes(const Factor& left, const Factor& right, DType result) {
  return isInteger(result) && bytesPerElement(result) <= 4 && isInBytes(left) && isInBytes(right);
}

/// Without its zero points, in the dtype that it is multiplied in. Integers wrap to the same in any wider one.
Wire centered(const Factor& factor, DType result) {
  if (isFloat(result)) return cast(factor.values, result);
  const DType dtype = bytesPerElement(result) == 8 || result == DType::Bool ? DType::Int64 : DType::Int32;
  const Wire values = cast(isInteger(factor.values.dtype()) ? factor.values : cast(factor.values, result), dtype);
  return factor.zeroPoints && !isAll(factor.zeroPoints, 0) ? values - cast(factor.zeroPoints, dtype) : values;
}

/// (O, C / groups, spatial...), or if it is transposed (C, O / groups, spatial...), as in ONNX.
Wire weightsOf(const Site& c, const Convolution& convolution) {
  Wire weights = toCanonical(c[1], convolution.weightLayout());
  if (weights.rank() > convolution.window.size() + 2) weights = regroup(weights, 0, 2, {volume(weights, 0, 2)});
  // Depthwise weights may be (channels, multiplier, spatial...).
  const int64_t outputs = convolution.outputChannels;
  if (convolution.transposed || convolution.groups == 1 || outputs == kAnyExtent || weights.shape()[0] == outputs)
    return weights;
  return regroup(weights, 0, 2, {list(weights, outputs), volume(weights, 0, 2) / outputs});
}

Wire weightZeroPoints(const Site& c, const Convolution& convolution, Wire weights) {
  if (c.count() == 2) return {};
  const Wire points = flatten(c[3]);
  if (points.shape()[0] == 1) return asScalar(points);
  const Wire count = extent(points, 0);
  const Wire rows = positionsAlong(weights, 0);
  if (!convolution.transposed) return gather(points, 0, rows / (extent(weights, 0) / count));
  const Wire group = rows / (extent(weights, 0) / convolution.groups);
  const Wire output = group * extent(weights, 1) + positionsAlong(weights, 1);
  return gather(points, 0, output - output / count * count);
}

/// Engines convolve no integers but bytes, so the windows are gathered and multiplied.
Wire convolveByWindows(const Convolution& convolution, Wire data, Wire weights) {
  const Wire groups = list(data, convolution.groups);
  const size_t rank = convolution.window.size();
  for (size_t i = rank; i-- > 0;) {
    const WindowAxis& axis = convolution.window[i];
    if (axis.size == kAnyExtent) refuse("in integers with an open kernel");
    data = windowsAlong(data, 2 + i, axis);
  }
  const Wire left = regroup(data, 1, 2, {groups, extent(data, 1) / groups});
  const Wire right = regroup(weights, 0, 1, {groups, extent(weights, 0) / groups});
  const Shape shape =
      shapeOf({convolution.batch, convolution.groups, right.shape()[1]}, convolution.window, &WindowAxis::output);
  constexpr const char* kEquations[] = {"ngcxi,goci->ngox", "ngcxiyj,gocij->ngoxy", "ngcxiyjzk,gocijk->ngoxyz"};
  return regroup(node("Einsum", {left, right}, shape).withText("equation", kEquations[rank - 1]), 1, 3,
                 {extent(weights, 0)});
}

/// The same as a plain convolution of spaced-out data with mirrored weights.
Wire convolveTransposedByWindows(Convolution convolution, Wire data, Wire weights) {
  const Wire groups = list(data, convolution.groups);
  weights = moveAxis(regroup(weights, 0, 1, {groups, extent(weights, 0) / groups}), 2, 1);
  weights = regroup(weights, 0, 2, {volume(weights, 0, 2)});
  for (size_t i = 0; i < convolution.window.size(); ++i) {
    WindowAxis& axis = convolution.window[i];
    weights = slice(weights, 2 + i, -1, INT64_MIN, -1);
    data = spaceOut(data, 2 + i, std::exchange(axis.stride, 1));
    axis.before = axis.span() - 1 - axis.before;
    axis.after = axis.span() - 1 - axis.after + axis.overhang;
  }
  return convolveByWindows(convolution, data, weights);
}

Wire convolveTransposed(const Convolution& convolution, Wire data, Wire weights) {
  // What ONNX's attributes cannot hold is padded or cropped afterwards.
  Window window = convolution.window;
  Ints margins(2 * data.rank());
  Shape shape = convolution.outputShape();
  for (size_t i = 0; i < window.size(); ++i) {
    WindowAxis& axis = window[i];
    if (std::min(axis.before, axis.after) >= 0 && axis.overhang < axis.stride) continue;
    margins[2 + i] = -std::exchange(axis.before, 0);
    margins[data.rank() + 2 + i] = std::exchange(axis.overhang, 0) - std::exchange(axis.after, 0);
    if (shape[2 + i] != kAnyExtent) shape[2 + i] -= margins[2 + i] + margins[data.rank() + 2 + i];
  }
  const Wire result =
      withWindow(node("ConvTranspose", {data, weights}, shape), window).with("group", convolution.groups);
  return pad(result.with("output_padding", shapeOf({}, window, &WindowAxis::overhang)), margins);
}

Wire convolve(const Site& c) {
  const Convolution convolution(c);
  const Wire data = toCanonical(c[0], convolution.dataLayout());
  const Wire weights = weightsOf(c, convolution);
  const Factor left = {data, c.count() > 2 ? alongAxis(c[2], 1, data.rank()) : Wire()};
  const Factor right = {weights, weightZeroPoints(c, convolution, weights)};
  const DType dtype = convolution.dtype;
  Wire result;
  if (convolution.transposed) {
    result = isFloat(dtype) ? convolveTransposed(convolution, centered(left, dtype), centered(right, dtype))
                            : convolveTransposedByWindows(convolution, centered(left, dtype), centered(right, dtype));
  } else if (isFloat(dtype) || fitsBytes(left, right, dtype)) {
    const Shape shape = convolution.outputShape();
    result = isFloat(dtype) ? node("Conv", {centered(left, dtype), centered(right, dtype)}, shape)
                            : inBytes("ConvInteger", left, right, shape);
    withWindow(result, convolution.window).with("group", convolution.groups);
  } else {
    result = convolveByWindows(convolution, centered(left, dtype), centered(right, dtype));
  }
  return fromCanonical(result, convolution.outputLayout());
}

Wire swapLastTwo(Wire x, bool swaps) { return swaps ? moveAxis(x, x.rank() - 1, x.rank() - 2) : x; }

Wire multiply(const Site& c) {
  const Product product(c);
  const DType dtype = product.dtype;
  const Wire weights = product.packing() ? toCanonical(c[1], *product.packing()) : c[1];
  if (isFloat(dtype) && c.rank(0) == 2 && (product.transposesLeft() || product.transposesRight())) {
    return c.give("Gemm", {cast(c[0], dtype), cast(weights, dtype)})
        .withAny("transA", product.transposesLeft())
        .withAny("transB", product.transposesRight());
  }
  const Factor left = {swapLastTwo(c[0], product.transposesLeft()), c.count() > 2 ? asScalar(c[2]) : Wire()};
  const Factor right = {swapLastTwo(weights, product.transposesRight()),
                        c.count() > 2 ? alongAxis(c[3], 0, 1) : Wire()};
  if (fitsBytes(left, right, dtype)) return inBytes("MatMulInteger", left, right, c.resultShape());
  return c.give("MatMul", {centered(left, dtype), centered(right, dtype)});
}

/// ONNX wants every ellipsis to stand for as many axes, and a letter to have one extent.
void broadcastFactors(std::string_view equation, Wires& factors) {
  std::vector<std::string> terms(1);
  for (const char letter : equation.substr(0, equation.find('-'))) {
    if (letter == ',') {
      terms.emplace_back();
    } else {
      terms.back() += letter;
    }
  }
  const auto ellipsisAxes = [&](size_t i) { return factors[i].rank() + 3 - terms[i].size(); };
  size_t most = 0;
  for (size_t i = 0; i < terms.size(); ++i) {
    if (terms[i].find('.') != std::string::npos) most = std::max(most, ellipsisAxes(i));
  }
  std::array<Wire, 128> lengths;
  for (size_t i = 0; i < terms.size(); ++i) {
    if (const size_t place = terms[i].find('.'); place != std::string::npos) {
      factors[i] = unsqueeze(factors[i], numbers(place, place + most - ellipsisAxes(i)));
      terms[i].replace(place, 3, most, '.');
    }
    for (size_t axis = 0; axis < terms[i].size(); ++axis) {
      if (terms[i][axis] != '.' && factors[i].shape()[axis] != 1) lengths[terms[i][axis]] = extent(factors[i], axis);
    }
  }
  for (size_t i = 0; i < terms.size(); ++i) {
    for (size_t axis = 0; axis < terms[i].size(); ++axis) {
      const Wire length = lengths[terms[i][axis]];
      if (length && factors[i].shape()[axis] == 1) factors[i] = gather(factors[i], axis, positions(length) * 0);
    }
  }
}

Wire einsum(const Site& c) {
  const DType dtype = c.resultDType();
  const DType working = dtype == DType::BFloat16 ? DType::Float32 : isFloat(dtype) ? dtype : DType::Int64;
  Wires factors = mapped(c[0]->fields, [&](Wire field) { return cast(field, working); });
  std::string equation = c.text("equation");
  std::erase(equation, ' ');
  broadcastFactors(equation, factors);
  return c.sketch.addOutput(c.sketch.draft("Einsum", factors), Type::tensor(working, c.resultShape()))
      .withText("equation", equation);
}

constexpr Rule kRules[] = {
    {"nn.conv1d nn.conv2d nn.conv3d nn.conv1d_transpose nn.conv2d_transpose nn.conv3d_transpose "
     "nn.contrib_conv2d_NCHWc "
     "nn.contrib_depthwise_conv2d_NCHWc qnn.conv2d qnn.conv2d_transpose",
     convolve},
    {"nn.dense nn.matmul nn.batch_matmul nn.contrib_dense_pack qnn.dense qnn.contrib_dense_pack qnn.batch_matmul",
     multiply},
    {"einsum", einsum},
};

}  // namespace

Rules convolutionRules() { return kRules; }

}  // namespace relayscope::to_onnx
