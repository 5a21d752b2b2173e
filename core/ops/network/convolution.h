// The resolved geometry of a convolution, for its shape rule and for every kernel that runs it.
#pragma once

#include "core/ops/network/layout.h"
#include "core/ops/network/window.h"

namespace relayscope {

/// A convolution on canonical tensors: data (N, C, spatial...), weights (O, C / groups, spatial...) and an output
/// (N, O, spatial...). Extents may be kAnyExtent at load.
struct ConvolutionGeometry {
  int64_t batch = 1;
  int64_t inputChannels = 1;
  int64_t outputChannels = 1;
  int64_t groups = 1;
  /// If so, tap `t` of input `i` adds to output `i * stride - before + t * dilation`. The weights are not flipped.
  bool transposed = false;
  /// An axis's `input` is always the data's extent, and `output` the result's.
  Window window;
  /// The result's.
  DType dtype = DType::Float32;

  Shape outputShape() const { return shapeOf({batch, outputChannels}, window, &WindowAxis::output); }
  Shape weightShape() const;
};

/// The geometry and layouts of any operator with a convolution's attributes: nn.conv1d to nn.conv3d, their transposes,
/// the NCHWc pair, qnn.conv2d and qnn.conv2d_transpose.
class Convolution : public ConvolutionGeometry {
 public:
  /// For data and weights that are operands 0 and 1. Makes every check of the shape rule.
  explicit Convolution(const Call& call);
  /// For operands that lie elsewhere. The shapes are as stored.
  Convolution(const Call& call, const Shape& data, const Shape& weights);

  Type resultType() const { return Type::tensor(dtype, outputLayout_.storedShape(outputShape())); }

  /// These take any strides, and give views unless the layout is blocked or the weights must be regrouped.
  Tensor canonicalData(const Tensor& stored) const { return dataLayout_.toCanonical(stored); }
  Tensor canonicalWeights(const Tensor& stored) const;
  Tensor storedOutput(const Tensor& canonical) const { return outputLayout_.fromCanonical(canonical); }

  const Layout& dataLayout() const { return dataLayout_; }
  const Layout& weightLayout() const { return weightLayout_; }
  const Layout& outputLayout() const { return outputLayout_; }

 private:
  void resolveChannels(const Call& call, const Shape& weights);
  void resolveWindow(const Call& call, const Shape& data, const Shape& weights);

  Layout dataLayout_;
  Layout weightLayout_;
  Layout outputLayout_;
};

/// The attributes of a convolution over `rank` spatial axes.
std::string convolutionAttributes(size_t rank, bool transposed = false);

/// The `operandType` of a convolution: its weights as stored, going by `channels`, `kernel_size` and the data.
Type convolutionWeightType(const Call& call, size_t operand);

/// The plain kernel, on canonical tensors with any strides. The result is canonical and row-major.
Tensor convolve(const ConvolutionGeometry& geometry, const Tensor& data, const Tensor& weights);

}  // namespace relayscope
