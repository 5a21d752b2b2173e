// What an operator says of itself, so that nothing has to go by its name. core/ops/traits.h has the combinations in
// use.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace relayscope {

/// The kind of operator, as a user would name it. A quantised or ONNX variant is in the family of the plain one.
enum class Family : uint8_t {
  Convolution,
  /// Matrix products, einsum and sparse products.
  Product,
  Recurrence,
  Pooling,
  Normalization,
  Softmax,
  Activation,
  /// On each element by itself.
  Arithmetic,
  /// Comparisons, tests, and operations on truth values and bits.
  Logic,
  Reduction,
  /// Running sums and products.
  Scan,
  Sorting,
  /// Gives the data back, perhaps in another dtype.
  Identity,
  /// Reshapes, transposes, slices, joins, pads and repeats.
  Movement,
  /// Gathers, scatters, and what makes or checks indices.
  Indexing,
  Creation,
  Random,
  Resampling,
  /// Changes between real numbers and integers, or between scales.
  Quantization,
  Detection,
  /// On ONNX's sequences of tensors.
  Sequence,
  /// Losses, gradients, Fourier transforms and the like.
  Other,
};

/// How an element of the result comes from those that it depends on. `max`, `maximum` and a max pool share one.
enum class Computation : uint8_t {
  /// Every element of the data is in the result, unchanged.
  Copy,
  /// Some are, so it reads no more of the data than it writes.
  Pick,
  Pad,
  Join,
  Scatter,
  Select,
  Cast,
  /// One value throughout.
  Fill,
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  Power,
  Negate,
  Abs,
  Round,
  Sqrt,
  Rsqrt,
  Exp,
  Log,
  /// Any other function that is not defined everywhere: `asin` beyond 1, `sin` at infinity.
  LimitedDomain,
  Erf,
  Sigmoid,
  Tanh,
  /// ReLU and clips.
  Clamp,
  /// Negative values are multiplied by a slope.
  Leak,
  Compare,
  Sum,
  Product,
  Mean,
  Variance,
  Maximum,
  Minimum,
  LogSumExp,
  /// Sorts, or finds the place of an extreme.
  Order,
  SumOfProducts,
  Softmax,
  LogSoftmax,
  /// Takes a mean away and divides by a standard deviation.
  Standardize,
  DivideByNorm,
  Interpolate,
  /// Applies scales and zero points.
  Rescale,
  /// None of these, so two such operators need not be alike.
  Other,
};

/// How the axes of the result, or of its first field, follow from those of the data.
enum class AxisRule : uint8_t {
  /// An element depends on the data operands' elements at its own index, after broadcasting.
  Elementwise,
  /// The same, and the other operands lie along the attribute `axis`.
  PerChannel,
  /// If the result has the data's rank, each axis means what it did. Elements may move or mix along any of them.
  Kept,
  /// Each channel of each image stays apart. The layout is in an attribute, or else has the channels second.
  Spatial,
  /// The channels are new. The attributes give the layouts.
  Convolved,
  /// The last axis is new, as in a matrix product.
  Contracted,
  /// Some axes go, or keep an extent of 1.
  Reduced,
  /// In the order of the attribute `axes`.
  Permuted,
  /// From the attribute `src_layout` to `dst_layout`.
  Relaid,
  /// The elements keep their row-major order.
  Reshaped,
  Other,
};

/// How its arithmetic is counted.
enum class CostRule : uint8_t {
  Free,
  /// One operation for each element of the result, of the data, or of each window of `pool_size`.
  PerResult,
  PerOperand,
  PerWindow,
  Softmax,
  /// A normalisation that is given its mean and variance, and one that works them out.
  GivenStatistics,
  OwnStatistics,
  /// These count multiply-adds.
  Convolution,
  TransposedConvolution,
  Winograd,
  Product,
  Einsum,
  Recurrence,
  Unknown,
};

/// What it does with integers that stand for real numbers. The operands' roles say where the scales are.
enum class QuantizationRule : uint8_t {
  /// Nothing is known of the result's scale.
  None,
  /// The result has the scale and zero point of the first operand.
  Keeps,
  Quantizes,
  Dequantizes,
  /// From the scales of its operands to that of its result, with rounding.
  Requantizes,
  /// Exact sums, whose scale is the data's times the weight's and whose zero point is 0.
  Accumulates,
  /// Rounds to a scale that no operand states.
  Rounds,
  /// Quantisation is imitated in floats.
  Simulates,
};

/// There is no default, so an operator that leaves a trait out does not compile.
struct Traits {
  constexpr Traits(Family itsFamily, Computation itsComputation, AxisRule itsAxes, CostRule itsCost,
                   QuantizationRule itsQuantization)
      : family(itsFamily), computation(itsComputation), axes(itsAxes), cost(itsCost), quantization(itsQuantization) {}

  constexpr Traits with(Family other) const { return {other, computation, axes, cost, quantization}; }
  constexpr Traits with(AxisRule other) const { return {family, computation, other, cost, quantization}; }
  constexpr Traits with(CostRule other) const { return {family, computation, axes, other, quantization}; }
  constexpr Traits with(QuantizationRule other) const { return {family, computation, axes, cost, other}; }

  Family family;
  Computation computation;
  AxisRule axes;
  CostRule cost;
  QuantizationRule quantization;
};

enum class OperandRole : uint8_t {
  Data,
  /// The second factor of a convolution or product, even where it is computed.
  Weight,
  Bias,
  /// A normalisation's gamma.
  Gain,
  Slope,
  Mean,
  Variance,
  /// The nth of each belongs to the nth operand.
  Scale,
  ZeroPoint,
  ResultScale,
  ResultZeroPoint,
  Indices,
  /// Extents, axes, bounds or factors whose values shape the result.
  Shape,
  /// Only its type matters.
  Like,
  Condition,
  /// The value for padding or filling.
  Fill,
  /// A threshold, a key, a length or the like.
  Setting,
};

inline constexpr std::array<std::string_view, 17> kOperandRoleNames = {"data",
                                                                       "weight",
                                                                       "bias",
                                                                       "gain",
                                                                       "slope",
                                                                       "mean",
                                                                       "variance",
                                                                       "scale",
                                                                       "zero-point",
                                                                       "result-scale",
                                                                       "result-zero-point",
                                                                       "indices",
                                                                       "shape",
                                                                       "like",
                                                                       "condition",
                                                                       "fill",
                                                                       "setting"};

/// The role of each operand. A tuple counts as one.
class OperandRoles {
 public:
  /// From words such as "data shape shape?", where `?` marks those that may be left out. A wrong word does not compile.
  consteval OperandRoles(const char* declaration) {
    for (std::string_view rest = declaration; !rest.empty();) {
      std::string_view word = rest.substr(0, rest.find(' '));
      rest.remove_prefix(std::min(rest.size(), word.size() + 1));
      if (word.ends_with('?')) {
        word.remove_suffix(1);
        ++optional_;
      }
      uint8_t role = 0;
      while (kOperandRoleNames.at(role) != word) ++role;
      roles_.at(size_++) = static_cast<OperandRole>(role);
    }
  }

  size_t size() const { return size_; }
  /// How many of the last may be left out.
  size_t optional() const { return optional_; }
  const OperandRole* begin() const { return roles_.data(); }
  const OperandRole* end() const { return roles_.data() + size_; }
  OperandRole operator[](size_t position) const { return roles_[position]; }

  /// The position of the first operand with that role, after `skipped` others.
  std::optional<size_t> find(OperandRole role, size_t skipped = 0) const {
    for (size_t position = 0; position < size_; ++position) {
      if (roles_[position] == role && skipped-- == 0) return position;
    }
    return std::nullopt;
  }

 private:
  std::array<OperandRole, 8> roles_{};
  uint8_t size_ = 0;
  uint8_t optional_ = 0;
};

/// The namespace that an operator is declared in: `dyn.`, `qnn.`, `onnx.` or any other.
enum class Dialect : uint8_t { Relay, Dynamic, Qnn, Onnx };

}  // namespace relayscope
