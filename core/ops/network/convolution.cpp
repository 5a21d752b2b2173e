// The convolutions: attributes, shape rule and operators.
#include "core/ops/network/convolution.h"

#include <algorithm>

#include "core/base/limits.h"
#include "core/ops/loops/rules.h"
#include "core/ops/loops/views.h"
#include "core/ops/network/families.h"
#include "core/ops/network/terms.h"

namespace relayscope {
namespace {

bool isTransposed(const Call& call) { return call.op().findSpec("output_padding") != nullptr; }

/// Its canonical order is the default's, OI... or (transposed) IO..., after a G if the layout counts groups apart.
Layout weightLayoutOf(const Call& call) {
  const std::string& text = call.text("kernel_layout");
  const bool grouped = text.find('G') != std::string::npos;
  return {text, concat(grouped ? "G" : "", call.op().findSpec("kernel_layout")->fallback.text)};
}

Layout outputLayoutOf(const Call& call, const Layout& data) {
  return call.has("out_layout") ? Layout(call.text("out_layout"), data.canonicalLetters()) : data;
}

Shape withGroupsMerged(const Layout& layout, Shape shape) {
  if (layout.canonicalLetters()[0] != 'G') return shape;
  shape[1] = multiplyExtents(shape[0], shape[1]);
  shape.erase(shape.begin());
  return shape;
}

int64_t perGroup(int64_t channels, int64_t groups) { return channels == kAnyExtent ? kAnyExtent : channels / groups; }

void spread(WindowAxis& axis) {
  axis.output = kAnyExtent;
  if (axis.input == kAnyExtent || axis.size == kAnyExtent) return;
  axis.output = checkedAdd((axis.input - 1) * axis.stride - axis.before - axis.after, axis.span() + axis.overhang);
  require(axis.output >= 0, "padding of ", axis.before, " and ", axis.after, " takes more than the ",
          axis.output + axis.before + axis.after, " outputs that an axis of extent ", axis.input, " gives");
}

Type convolutionType(const Call& call) {
  // Mixed integers are how quantised models are lowered; any other mixture needs to say what it is computed in.
  if (!call.has("out_dtype") && isFloat(call.dtype(0)) != isFloat(call.dtype(1))) call.commonDType(0, 1);
  return Convolution(call).resultType();
}

Value convolutionKernel(const Call& call) {
  const Convolution convolution(call);
  const Tensor data = convolution.canonicalData(call.tensor(0));
  return convolution.storedOutput(convolve(convolution, data, convolution.canonicalWeights(call.tensor(1)))).rowMajor();
}

void addConvolution(Registry& registry, std::string_view name, size_t rank, bool transposed) {
  declare(registry, {name, "data weight", transposed ? traits::kTransposedConvolution : traits::kConvolution,
                     convolutionAttributes(rank, transposed), convolutionType, convolutionKernel, convolutionWeightType,
                     [](const Call& call, size_t element) { return convolutionTerms(call, element, {}); }});
}

}  // namespace

Shape ConvolutionGeometry::weightShape() const {
  return shapeOf({outputChannels, perGroup(inputChannels, groups)}, window, &WindowAxis::size);
}

Convolution::Convolution(const Call& call) : Convolution(call, call.shape(0), call.shape(1)) {}

Convolution::Convolution(const Call& call, const Shape& data, const Shape& weights)
    : dataLayout_(Layout::of(call, "data_layout")),
      weightLayout_(weightLayoutOf(call)),
      outputLayout_(outputLayoutOf(call, dataLayout_)) {
  const Shape dataShape = dataLayout_.canonicalShape(data);
  const Shape kernelShape = withGroupsMerged(weightLayout_, weightLayout_.canonicalShape(weights));
  batch = dataShape[0];
  inputChannels = dataShape[1];
  groups = call.extent("groups", 1);
  transposed = isTransposed(call);
  dtype = call.dtypeAttribute("out_dtype", call.dtype(0));
  try {
    resolveChannels(call, kernelShape);
    resolveWindow(call, dataShape, kernelShape);
  } catch (const Error& error) {
    if (error.code != ErrorCode::Type) throw;
    fail(error.code, error.message, " (data ", data, " as ", call.text("data_layout"), ", weights ", weights, " as ",
         call.text("kernel_layout"), ")");
  }
}

void Convolution::resolveChannels(const Call& call, const Shape& weights) {
  const int64_t declared = call.has("channels") ? call.extent("channels", kAnyExtent) : kAnyExtent;
  const int64_t acrossGroups = multiplyExtents(weights[1], groups);
  int64_t taken = transposed ? weights[0] : acrossGroups;
  int64_t given = transposed ? acrossGroups : weights[0];
  // Depthwise weights may also be (channels, multiplier, spatial...).
  const bool depthwise = groups > 1 && extentsAgree(inputChannels, groups) && extentsAgree(weights[0], groups);
  if (!transposed && depthwise && declared > groups && extentsAgree(declared, acrossGroups)) std::swap(taken, given);
  require(extentsAgree(inputChannels, taken), "the data has ", inputChannels, " channels, but the weights take ", taken,
          groups > 1 ? concat(" in ", groups, " groups") : "");
  require(extentsAgree(declared, given), "channels is ", declared, ", but the weights give ", given);
  inputChannels = refineExtent(inputChannels, taken);
  outputChannels = refineExtent(declared, given);
  for (const int64_t channels : {inputChannels, outputChannels}) {
    require(channels == kAnyExtent || channels % groups == 0, channels, " channels do not divide into ", groups,
            " groups");
  }
}

void Convolution::resolveWindow(const Call& call, const Shape& data, const Shape& weights) {
  Shape sizes(weights.begin() + 2, weights.end());
  if (call.has("kernel_size")) {
    const Shape declared = call.extents("kernel_size", sizes.size(), kAnyExtent);
    require(shapesAgree(declared, sizes), "kernel_size is ", declared, ", but that of the weights is ", sizes);
    for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = refineExtent(sizes[i], declared[i]);
  }
  window = readWindow(call, data, sizes, "dilation", transposed ? -limits::kExtent : 0);
  if (!transposed) {
    for (WindowAxis& axis : window) axis.slide();
    return;
  }
  // TVM's own tests give one axis two values, of which it reads the first.
  const size_t given = call.integers("output_padding").size();
  const std::vector<int64_t> extra = call.extents("output_padding", std::max(given, window.size()), 0);
  for (size_t i = 0; i < window.size(); ++i) {
    window[i].overhang = extra[i];
    spread(window[i]);
  }
}

Tensor Convolution::canonicalWeights(const Tensor& stored) const {
  Tensor weights = weightLayout_.toCanonical(stored);
  if (transposed) {
    const Shape byGroup = shapeOf({groups, inputChannels / groups, outputChannels / groups}, window, &WindowAxis::size);
    weights = weights.reshaped(byGroup).transposed(orderMovingAxis(byGroup.size(), 2, 1));
  }
  return weights.shape() == weightShape() ? weights : weights.reshaped(weightShape());
}

std::string convolutionAttributes(size_t rank, bool transposed) {
  const auto repeated = [](size_t count, const char* value) {
    return concat("int[] = [", join(std::vector<std::string>(count, value), ", "), "]; ");
  };
  const std::string_view spatial = std::string_view("DHW").substr(3 - rank);
  const std::string_view sizes = "channels: int = None; kernel_size: int[] = None; ";
  return concat(transposed ? sizes : "", "strides: ", repeated(rank, "1"),
                transposed ? concat("output_padding: ", repeated(rank, "0")) : "",
                "padding: ", repeated(rank == 1 && !transposed ? 2 : rank, "0"), "dilation: ", repeated(rank, "1"),
                "groups: int = 1; ", transposed ? "" : sizes, "data_layout: string = NC", spatial,
                "; kernel_layout: string = ", transposed ? "IO" : "OI", spatial,
                "; out_layout: string = ''; out_dtype: dtype = ''");
}

Type convolutionWeightType(const Call& call, size_t operand) {
  if (call.op().operands[operand] != OperandRole::Weight) return {};
  if (!call.type(0).isTensor() || !call.has("channels") || !call.has("kernel_size")) return {};
  const Shape data = Layout::of(call, "data_layout").canonicalShape(call.shape(0));
  const int64_t groups = call.extent("groups", 1);
  int64_t outer = call.extent("channels", kAnyExtent);
  int64_t inner = data[1];
  // TensorFlow's depthwise weights are (spatial..., channels, multiplier).
  const bool multiplied = groups > 1 && inner == groups && call.text("kernel_layout") == "HWOI";
  if (isTransposed(call) || multiplied) std::swap(outer, inner);
  const Layout layout = weightLayoutOf(call);
  Shape shape = layout.canonicalLetters()[0] == 'G' ? Shape{groups, perGroup(outer, groups)} : Shape{outer};
  shape.push_back(perGroup(inner, groups));
  for (const int64_t size : call.extents("kernel_size", data.size() - 2, kAnyExtent)) shape.push_back(size);
  return Type::tensor(call.dtype(0), layout.storedShape(shape));
}

void addConvolutionOperators(Registry& registry) {
  for (size_t rank = 1; rank <= 3; ++rank) {
    addConvolution(registry, concat("nn.conv", rank, "d"), rank, false);
    addConvolution(registry, concat("nn.conv", rank, "d_transpose"), rank, true);
  }
  addConvolution(registry, "nn.contrib_conv2d_NCHWc", 2, false);
  addConvolution(registry, "nn.contrib_depthwise_conv2d_NCHWc", 2, false);
}

}  // namespace relayscope
