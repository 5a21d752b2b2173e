// Brings a convolution's operands into the form that its methods take, and picks among them.
#include <algorithm>

#include "core/backend/simd/convolutions.h"
#include "core/backend/simd/window_table.h"
#include "core/base/elements.h"

namespace relayscope::simd {
namespace {

class ConvolutionProducer final : public Producer {
 public:
  ConvolutionProducer(const Call& call, const Arithmetic& arithmetic, bool invariantWeights)
      : convolution_(call), quantised_(&arithmetic == &kIntegerArithmetic), invariantWeights_(invariantWeights) {
    for (const char letter : call.text("kernel_layout")) weightsKey_.push_back(letter);
    weightsKey_.insert(weightsKey_.end(), {convolution_.groups, convolution_.inputChannels});
    if (!isTableAffordable(convolution_.window, convolution_.transposed ? &WindowAxis::input : &WindowAxis::output))
      return;
    if (convolution_.transposed) {
      if (!quantised_) add(makeTransposed(convolution_));
      return;
    }
    add(makeDepthwise(convolution_, arithmetic));
    if (!methods_.empty()) return;
    ConvolutionGeometry inWords = convolution_;
    paired_ = quantised_;
    if (paired_) inWords.inputChannels = (inWords.inputChannels / inWords.groups + 1) / 2 * inWords.groups;
    if (!quantised_) add(makeWinograd(inWords));
    add(makeDirect(inWords, arithmetic));
  }

  bool hasMethod() const { return !methods_.empty(); }

  std::string_view produce(std::span<const Tensor> operands, const Destination& destination) override {
    Tensor image = channelsLast(convolution_.canonicalData(operands[0]));
    Buffer::FormKey key = weightsKey_;
    if (quantised_) {
      const bool byOutput =
          operands[3].size() == 1 || static_cast<int64_t>(operands[3].size()) == convolution_.outputChannels;
      if (operands[2].size() != 1 || !byOutput || !fitsWords(operands[2]) || !fitsWords(operands[3])) return {};
      image = imageInWords(image, operands[2]);
      for (const int64_t point : elementsOf<int64_t>(operands[3])) key.push_back(point);
    }
    const WeightSource weights = [&](Packing kind, const std::function<Packed(const Tensor&)>& pack) {
      return packedForm(operands[1], invariantWeights_, kind, key, [&] {
        const Tensor filters = channelsLast(convolution_.canonicalWeights(operands[1]));
        return pack(quantised_ ? integerWords(filters, operands[3], 0, paired_) : filters);
      });
    };
    for (const std::unique_ptr<ConvolutionMethod>& method : methods_) {
      if (const std::string_view name = method->run(image, weights, destination); !name.empty()) return name;
    }
    return {};
  }

  Tensor shaped(const Tensor& flat) const override {
    return convolution_.storedOutput(canonicalOfFlat(flat, convolution_.outputShape()));
  }

 private:
  void add(std::unique_ptr<ConvolutionMethod> method) {
    if (method) methods_.push_back(std::move(method));
  }

  /// No word may hold channels of two groups.
  Tensor imageInWords(const Tensor& image, const Tensor& zeroPoint) const {
    const int64_t width = convolution_.inputChannels / convolution_.groups;
    const Tensor words =
        integerWords(image.reshaped({static_cast<int64_t>(image.size()) / width, width}), zeroPoint, 0, paired_);
    Shape shape = image.shape();
    shape.back() = words.shape()[1] * convolution_.groups;
    return words.reshaped(shape);
  }

  Convolution convolution_;
  bool quantised_;
  bool paired_ = false;
  bool invariantWeights_;
  Buffer::FormKey weightsKey_;
  /// In the order in which they are tried.
  std::vector<std::unique_ptr<ConvolutionMethod>> methods_;
};

}  // namespace

bool canMultiplyPadding(const ConvolutionGeometry& geometry, const Arithmetic& arithmetic, const Packed& weights) {
  const auto isPadded = [](const WindowAxis& axis) { return axis.before > 0 || axis.after > 0; };
  return &arithmetic == &kIntegerArithmetic || std::none_of(geometry.window.begin(), geometry.window.end(), isPadded) ||
         weights.isFinite();
}

std::unique_ptr<Producer> makeConvolution(const Call& call, bool invariantWeights) {
  const Arithmetic* arithmetic = arithmeticFor(call);
  if (arithmetic == nullptr) return nullptr;
  auto producer = std::make_unique<ConvolutionProducer>(call, *arithmetic, invariantWeights);
  return producer->hasMethod() ? std::move(producer) : nullptr;
}

}  // namespace relayscope::simd
