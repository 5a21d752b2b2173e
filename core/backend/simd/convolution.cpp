// Brings a convolution's operands into the form that its methods take, and picks among them.
#include <algorithm>
#include <limits>
#include <optional>

#include "core/backend/simd/convolutions.h"
#include "core/backend/simd/simd.h"
#include "core/backend/simd/window_table.h"
#include "core/base/elements.h"

namespace relayscope::simd {
namespace {

/// In the order in which they are tried.
using Methods = std::vector<std::unique_ptr<ConvolutionMethod>>;

Methods methodsFor(const ConvolutionGeometry& geometry, const Arithmetic& arithmetic) {
  Methods methods;
  const auto add = [&](std::unique_ptr<ConvolutionMethod> method) {
    if (method) methods.push_back(std::move(method));
  };
  const bool floats = &arithmetic == &kFloatArithmetic;
  if (!isTableAffordable(geometry.window, geometry.transposed ? &WindowAxis::input : &WindowAxis::output))
    return methods;
  if (floats) add(makeTransposed(geometry));
  if (geometry.transposed || !methods.empty()) return methods;
  add(makeDepthwise(geometry));
  if (!methods.empty()) return methods;
  add(floats ? makeSquareWinograd(geometry) : makeIntegerWinograd(geometry, 4));
  add(floats ? makeLineWinograd(geometry) : makeIntegerWinograd(geometry, 2));
  add(makeDirect(geometry, arithmetic));
  return methods;
}

std::string_view runFirst(const Methods& methods, const ConvolutionOperands& operands, const Destination& destination) {
  for (const std::unique_ptr<ConvolutionMethod>& method : methods) {
    if (const std::string_view name = method->run(operands, destination); !name.empty()) return name;
  }
  return {};
}

/// Whether integer sums would save more than it costs to find the image's levels and to scale the result.
bool gainsFromLevels(const ConvolutionGeometry& geometry) {
  // In multiply-adds for each element.
  constexpr double kFindingCost = 24;
  constexpr double kScalingCost = 32;
  const auto count = [&](int64_t channels, int64_t WindowAxis::* field) {
    return static_cast<double>(channels) * static_cast<double>(productOf(geometry.window, field));
  };
  const double terms = count(geometry.inputChannels / geometry.groups, &WindowAxis::size);
  return !geometry.transposed && geometry.outputChannels > static_cast<int64_t>(kLanes) &&
         (geometry.groups == 1 || geometry.groups < geometry.inputChannels) &&
         (terms - kScalingCost) * count(geometry.outputChannels, &WindowAxis::output) >
             kFindingCost * count(geometry.inputChannels, &WindowAxis::input);
}

/// A step for each filter, in the place of a bias. Without columns if there are no levels, or their sums may overflow.
Packed packSteps(const Levels& filters) {
  if (!filters.levels || largestSum(filters.levels) > std::numeric_limits<int32_t>::max()) return {0, 0, 0};
  Packed packed(1, 0, filters.steps.size());
  std::copy(filters.steps.begin(), filters.steps.end(), packed.words.data<float>());
  return packed;
}

bool areOutsideDType(const std::vector<int64_t>& zeroPoints, DType dtype) {
  const auto [least, most] = std::minmax_element(zeroPoints.begin(), zeroPoints.end());
  return static_cast<double>(*least) < lowestValue(dtype) || static_cast<double>(*most) > highestValue(dtype);
}

class ConvolutionProducer final : public Producer {
 public:
  ConvolutionProducer(const Call& call, const Arithmetic& arithmetic, bool invariantWeights)
      : convolution_(call),
        quantised_(&arithmetic == &kIntegerArithmetic),
        invariantWeights_(invariantWeights),
        methods_(methodsFor(convolution_, arithmetic)) {
    const std::string& layout = call.text("kernel_layout");
    canonicalLayout_ = layout == "OIW" || layout == "OIHW" || layout == "OIDHW";
    weightsKey_.assign(layout.begin(), layout.end());
    weightsKey_.insert(weightsKey_.end(), {convolution_.groups, convolution_.inputChannels});
  }

  bool hasMethod() const { return !methods_.empty(); }

  std::string_view produce(std::span<const Tensor> operands, const Destination& destination) override {
    const Tensor image = channelsLast(convolution_.canonicalData(operands[0]));
    return quantised_ ? convolveBytes(image, operands, destination) : convolveFloats(image, operands[1], destination);
  }

  Tensor shaped(const Tensor& flat) const override {
    return convolution_.storedOutput(canonicalOfFlat(flat, convolution_.outputShape()));
  }

 private:
  /// Gives the filters. It is called only to pack them, since deferred weights must first be loaded.
  using Filters = std::function<Tensor()>;

  Tensor filtersOf(const Tensor& weights) const {
    return channelsLast(convolution_.canonicalWeights(weights.loaded()));
  }

  /// `details` has all else that the filters depend on.
  WeightSource sourceOf(const Tensor& weights, Filters filters, Buffer::FormKey details) const {
    details.insert(details.end(), weightsKey_.begin(), weightsKey_.end());
    return [this, &weights, filters = std::move(filters), details = std::move(details)](
               Packing kind, size_t variant, const std::function<Packed(const Tensor&)>& pack) {
      Buffer::FormKey key = details;
      key.push_back(static_cast<int64_t>(variant));
      return packedForm(weights, invariantWeights_, kind, std::move(key), [&] { return pack(filters()); });
    };
  }

  std::string_view convolveBytes(const Tensor& image, std::span<const Tensor> operands,
                                 const Destination& destination) const {
    const bool byOutput =
        operands[3].size() == 1 || static_cast<int64_t>(operands[3].size()) == convolution_.outputChannels;
    if (operands[2].size() != 1 || !byOutput || !fitsWords(operands[2]) || !fitsWords(operands[3])) return {};
    const std::vector<int64_t> imagePoint = elementsOf<int64_t>(operands[2]);
    const std::vector<int64_t> points = elementsOf<int64_t>(operands[3]);
    const auto filters = [&] { return lessZeroPoints(filtersOf(operands[1]), points); };
    const bool large = areOutsideDType(imagePoint, image.dtype()) || areOutsideDType(points, operands[1].dtype());
    return runFirst(methods_,
                    {.image = lessZeroPoints(image, imagePoint),
                     .weights = sourceOf(operands[1], filters, points),
                     .hasLargeLevels = large},
                    destination);
  }

  std::string_view convolveFloats(Tensor image, const Tensor& weights, const Destination& destination) {
    Tensor loaded;
    const auto filters = [&] { return loaded ? loaded : loaded = filtersOf(weights); };
    if (gainsFromLevels(convolution_)) {
      image = image.rowMajor();
      const std::string_view name = convolveLevels(image, weights, filters, destination);
      if (!name.empty()) return name;
    }
    const bool stored = canonicalLayout_ && !weights.isDeferred() && weights.isRowMajor();
    return runFirst(methods_, {image, sourceOf(weights, filters, {}), stored ? weights.data<float>() : nullptr},
                    destination);
  }

  /// Nothing unless both operands are dequantised integers.
  std::string_view convolveLevels(const Tensor& image, const Tensor& weights, const Filters& floats,
                                  const Destination& destination) {
    const Levels pixels = findLevels(image, 1);
    if (!pixels.levels) return {};
    std::optional<Levels> found;
    const auto filters = [&] {
      if (!found) found = findLevels(floats(), static_cast<size_t>(convolution_.outputChannels));
      return found->levels;
    };
    const WeightSource source = sourceOf(weights, filters, {kLargestLevel});
    const auto steps = source(Packing::Levels, 0, [&](const Tensor& /*levels*/) { return packSteps(*found); });
    if (steps->columns == 0) return {};
    if (levelMethods_.empty()) levelMethods_ = methodsFor(convolution_, kIntegerArithmetic);
    return runFirst(levelMethods_,
                    {.image = pixels.levels, .weights = source, .steps = {pixels.steps[0], steps->words.data<float>()}},
                    destination);
  }

  Convolution convolution_;
  bool quantised_;
  bool invariantWeights_;
  bool canonicalLayout_;
  Buffer::FormKey weightsKey_;
  Methods methods_;
  /// For floats that turn out to be dequantised integers. They are made when first needed.
  Methods levelMethods_;
};

}  // namespace

bool canIgnorePadding(const Window& window, const Packed& floatWeights) {
  return std::none_of(window.begin(), window.end(), isPadded) || floatWeights.isFinite();
}

std::unique_ptr<Producer> makeConvolution(const Call& call, bool invariantWeights) {
  const Arithmetic* arithmetic = arithmeticFor(call);
  if (arithmetic == nullptr) return nullptr;
  auto producer = std::make_unique<ConvolutionProducer>(call, *arithmetic, invariantWeights);
  return producer->hasMethod() ? std::move(producer) : nullptr;
}

}  // namespace relayscope::simd
