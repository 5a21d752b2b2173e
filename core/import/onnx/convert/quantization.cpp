// Quantised operators. Products run on qnn.dense and qnn.conv2d, and all rounding is ONNX's.
#include "core/import/onnx/convert/checks.h"
#include "core/import/onnx/convert/converters.h"
#include "core/import/onnx/read/tensors.h"

namespace relayscope::onnx {
namespace {

bool isSingle(Term parameter) { return parameter.isStatic() && elementCount(parameter.shape()) == 1; }

Term scalarIfSingle(Term parameter) { return isSingle(parameter) ? asScalar(parameter) : parameter; }

/// A scale or zero point for the whole tensor, for an axis or for blocks along it, made to broadcast to `data`.
Term spread(Term parameter, Term data, int64_t axis, int64_t block = 0) {
  // A list of data has no axis 1, the default, and so is quantised as a whole.
  if (isSingle(parameter) || (block == 0 && axis == 1 && data.rank() == 1)) return asScalar(parameter);
  if (block == 0) {
    expectShape(parameter, {data.extent(axis)}, "a scale or zero point for an axis");
    return alongAxis(parameter, data.axis(axis), data.rank());
  }
  Shape blocks = data.shape();
  int64_t& count = blocks[static_cast<size_t>(data.axis(axis))];
  count = blocksIn(count, block);
  expectShape(parameter, blocks, "a scale or zero point for blocks");
  return repeatBlocks(parameter, data, axis, block);
}

Term quantizeLinear(Node& node) {
  const Term data = node.input(0);
  const int64_t axis = node.integer("axis", 1);
  const int64_t block = node.extent("block_size", 0, 0);
  const int64_t stated = node.integer("output_dtype", 0);
  const std::optional<DType> dtype = stated == 0 ? DType::UInt8 : storedDTypeOf(stated);
  if (!dtype) refuse("output_dtype is ", elementTypeName(stated));
  if (node.dtype("precision", DType::Float32) != DType::Float32) refuse("its precision is not float32");
  node.ignore({"saturate"});  // It is for 8-bit floats alone.
  const Term zero = node.optional(2) ? node.input(2) : node.build().number(*dtype, 0);
  require(stated == 0 || zero.dtype() == *dtype, "output_dtype is ", elementTypeName(stated),
          ", but the zero point is ", zero.dtype());
  Term result =
      call("onnx.quantize", {data, spread(node.input(1), data, axis, block), spread(zero, data, axis, block)});
  const int64_t narrow = isFourBit(stated) ? stated : zero.info().foreignType;
  if (narrow == 0) return result;
  const double least = zero.dtype() == DType::Int8 ? -8 : 0;
  result = call("clip", {result}, {{"a_min", least}, {"a_max", least + 15}});
  result.info().foreignType = narrow;
  return result;
}

Term dequantize(Term data, Term scale, Term zero, int64_t axis = -1) {
  return call("qnn.dequantize", {data, scalarIfSingle(cast(scale, DType::Float32)), zero},
              {{"out_dtype", DType::Float32}, {"axis", axis}});
}

Term dequantizeLinear(Node& node) {
  const Term data = node.input(0);
  const Term scale = node.input(1);
  const Term zero = zeroPointAt(node, 2);
  const int64_t axis = node.integer("axis", 1);
  const int64_t block = node.extent("block_size", 0, 0);
  const DType dtype = node.dtype("output_dtype", scale.dtype());
  if (block == 0) return cast(dequantize(data, scale, zero, isSingle(scale) ? -1 : axis), dtype);
  const Term levels = cast(cast(data, DType::Int32) - spread(zero, data, axis, block), DType::Float32);
  return cast(levels * cast(spread(scale, data, axis, block), DType::Float32), dtype);
}

/// An integer sum in units of `scale`, in those of the scale at `index` and with the zero point after it.
Term requantize(Node& node, Term sums, Term scale, size_t index) {
  const Term values = cast(sums, DType::Float32) * (scale / scaleAt(node, index));
  return call("onnx.quantize", {values, scalarLike(values, 1), scalarIfSingle(node.input(index + 1))});
}

Term linearMatMul(Node& node) {
  const Term sums = integerProduct(node.input(0), node.input(3), zeroPointAt(node, 2), zeroPointAt(node, 5));
  const Term rowScale = scaleAt(node, 1);
  return requantize(node, sums, (rowScale.rank() == 1 ? unsqueeze(rowScale, 1) : rowScale) * scaleAt(node, 4), 6);
}

Term linearConv(Node& node) {
  Term sums = convolve(node, node.input(0), node.input(3), zeroPointAt(node, 2), zeroPointAt(node, 5));
  if (node.optional(8)) sums = call("nn.bias_add", {sums, node.input(8)});
  return requantize(node, sums, scaleAt(node, 1) * spread(scaleAt(node, 4), sums, 1), 6);
}

Term dynamicQuantizeMatMul(Node& node) {
  const Terms left = dynamicQuantize(node.input(0));
  const Term sums = integerProduct(left[0], node.input(1), cast(left[2], DType::Int32), zeroPointAt(node, 3));
  return plusOptional(cast(sums, DType::Float32) * (left[1] * scaleAt(node, 2)), node.optional(4));
}

Term matMulIntegerToFloat(Node& node) {
  const Term sums = integerProduct(node.input(0), node.input(1), zeroPointAt(node, 4), zeroPointAt(node, 5));
  return plusOptional(cast(sums, DType::Float32) * (scaleAt(node, 2) * scaleAt(node, 3)), node.optional(6));
}

Term quantizedGemm(Node& node) {
  const Term left = node.flag("transA") ? transpose(node.input(0), {1, 0}) : node.input(0);
  const Term right = node.flag("transB") ? transpose(node.input(3), {1, 0}) : node.input(3);
  const Term sums =
      plusOptional(integerProduct(left, right, zeroPointAt(node, 2), zeroPointAt(node, 5)), node.optional(6));
  const Term scale = scaled(scaleAt(node, 1), node.real("alpha", 1)) * scaleAt(node, 4);
  return node.optional(7) ? requantize(node, sums, scale, 7) : cast(sums, DType::Float32) * scale;
}

// The QLinear operators of com.microsoft work on real values, between triples of data, scale and zero point.

Term realsAt(Node& node, size_t index) {
  return dequantize(node.input(index), node.input(index + 1), zeroPointAt(node, index + 2));
}

Term quantizeBy(Node& node, Term reals, size_t scaleIndex, size_t dataIndex = 0) {
  const Term zero = node.optional(scaleIndex + 1);
  return call("onnx.quantize",
              {reals, scaleAt(node, scaleIndex), zero ? asScalar(zero) : scalarLike(node.input(dataIndex), 0)});
}

Term linearBinary(Node& node, const char* op) {
  const Term left = realsAt(node, 0);
  return quantizeBy(node, call(op, {left, realsAt(node, 3)}), 6);
}

Term linearPool(Node& node) {
  const bool channelsLast = node.flag("channels_last");
  const Term data = channelsLast ? moveAxis(realsAt(node, 0), -1, 1) : realsAt(node, 0);
  const Term means = node.opType() == "QLinearAveragePool" ? averagePool(node, data) : globalAveragePool(data);
  return quantizeBy(node, channelsLast ? moveAxis(means, 1, -1) : means, 3);
}

Term linearConcat(Node& node) {
  Terms parts = {realsAt(node, 2)};
  for (size_t index = 5; node.optional(index); index += 3) parts.push_back(realsAt(node, index));
  return quantizeBy(node, concatenate(parts, node.integer("axis")), 0, 2);
}

Term linearSoftmax(Node& node) {
  const Term data = realsAt(node, 0);
  const int64_t axis = data.axis(node.integer("axis", -1));
  if (node.integer("opset") >= 13 || axis == data.rank() - 1) {
    return quantizeBy(node, call("nn.softmax", {data}, {{"axis", axis}}), 3);
  }
  // Before opset 13 the axis and all after it are taken together.
  const Term rows = reshapeTo(data, listOf({extentsOf(data, 0, axis), node.build().integer(-1)}));
  return quantizeBy(node, call("reshape_like", {call("nn.softmax", {rows}), data}), 3);
}

Term linearWhere(Node& node) {
  const Term chosen = realsAt(node, 1);
  return quantizeBy(node, where(node.input(0), chosen, realsAt(node, 4)), 7, 1);
}

Term linearLeakyRelu(Node& node) {
  return quantizeBy(node, call("nn.leaky_relu", {realsAt(node, 0)}, {{"alpha", node.real("alpha", 0.01F)}}), 3);
}

constexpr Converter kConverters[] = {
    {"ConvInteger",
     [](Node& node) {
       return convolve(node, node.input(0), node.input(1), zeroPointAt(node, 2), zeroPointAt(node, 3));
     }},
    {"DequantizeLinear", dequantizeLinear},
    {"DynamicQuantizeLinear", [](Node& node) { return dynamicQuantize(node.input(0)); }},
    {"MatMulInteger",
     [](Node& node) {
       return integerProduct(node.input(0), node.input(1), zeroPointAt(node, 2), zeroPointAt(node, 3));
     }},
    {"QLinearConv", linearConv},
    {"QLinearMatMul", linearMatMul},
    {"QuantizeLinear", quantizeLinear},
    {"com.microsoft.DequantizeLinear", dequantizeLinear},
    {"com.microsoft.DynamicQuantizeMatMul", dynamicQuantizeMatMul, kWidened},
    {"com.microsoft.MatMulIntegerToFloat", matMulIntegerToFloat, kWidened},
    {"com.microsoft.QGemm", quantizedGemm},
    {"com.microsoft.QLinearAdd", linearBinary, "add"},
    {"com.microsoft.QLinearAveragePool", linearPool},
    {"com.microsoft.QLinearConcat", linearConcat},
    {"com.microsoft.QLinearGlobalAveragePool", linearPool},
    {"com.microsoft.QLinearLeakyRelu", linearLeakyRelu},
    {"com.microsoft.QLinearMul", linearBinary, "multiply"},
    {"com.microsoft.QLinearSigmoid",
     [](Node& node) { return quantizeBy(node, call("sigmoid", {realsAt(node, 0)}), 3); }},
    {"com.microsoft.QLinearSoftmax", linearSoftmax},
    {"com.microsoft.QLinearWhere", linearWhere},
    {"com.microsoft.QuantizeLinear", quantizeLinear},
};

}  // namespace

Term zeroPointAt(Node& node, size_t index) {
  const Term given = node.optional(index);
  return given ? cast(scalarIfSingle(given), DType::Int32) : node.build().number(DType::Int32, 0);
}

Term integerProduct(Term left, Term right, Term leftZero, Term rightZero) {
  if (right.rank() != 2 || leftZero.rank() > 0 || rightZero.rank() > 1) {
    const Term rowZeros = leftZero.rank() == 1 ? unsqueeze(leftZero, 1) : leftZero;
    return matMul(cast(left, DType::Int32) - rowZeros, cast(right, DType::Int32) - rightZero);
  }
  const Term one = left.builder().number(DType::Float32, 1);
  return call("qnn.dense", {left, transpose(right, {1, 0}), leftZero, rightZero, one, one},
              {{"units", countAttribute(right.extent(1))}, {"out_dtype", DType::Int32}});
}

Terms dynamicQuantize(Term data) { return fields(call("onnx.dynamic_quantize", {data}), 3); }

int64_t blocksIn(int64_t extent, int64_t block) { return extent == kAnyExtent ? extent : (extent + block - 1) / block; }

Term repeatBlocks(Term parameter, Term data, int64_t axis, int64_t block) {
  return gather(parameter, countTo(extentOf(data, axis)) / static_cast<double>(block), axis);
}

Term scaleAt(Node& node, size_t index) { return scalarIfSingle(cast(node.input(index), DType::Float32)); }

Converters quantizationConverters() { return kConverters; }

}  // namespace relayscope::onnx
