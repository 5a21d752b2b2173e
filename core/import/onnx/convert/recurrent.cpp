// RNN, GRU and LSTM: one nn.dense over the whole sequence, then the recurrence, for each direction.
#include <algorithm>
#include <cctype>

#include "core/import/onnx/convert/checks.h"
#include "core/import/onnx/convert/converters.h"

namespace relayscope::onnx {
namespace {

enum Input : size_t {
  kData,
  kWeights,
  kRecurrentWeights,
  kBias,
  kLengths,
  kHidden,
  kCell,
  kPeepholes,
  kScale,
  kZero,
  kRecurrentScale,
  kRecurrentZero
};

/// An activation, with the defaults of the alpha and beta that it takes from the node's lists.
struct Activation {
  std::string_view name;
  std::optional<double> alpha{};
  std::optional<double> beta{};
};

constexpr Activation kActivations[] = {
    {"Affine", 1, 0},
    {"Elu", 1},
    {"HardSigmoid", 0.2F, 0.5},
    {"LeakyRelu", 0.01F},
    {"Relu"},
    {"ScaledTanh", 1, 1},
    {"Sigmoid"},
    {"Softplus"},
    {"Softsign"},
    {"Tanh"},
    {"ThresholdedRelu", 1},
};

/// In any case of letters, as onnxruntime reads them.
const Activation& activationNamed(std::string_view name) {
  const auto sameLetter = [](unsigned char left, unsigned char right) {
    return std::tolower(left) == std::tolower(right);
  };
  for (const Activation& known : kActivations) {
    if (std::equal(name.begin(), name.end(), known.name.begin(), known.name.end(), sameLetter)) return known;
  }
  refuse("it has the activation \"", name, '"');
}

/// The `count` activations of one direction. The lists of alphas and betas are used up in order.
Attributes activationsOf(Node& node, size_t direction, size_t directions, size_t count) {
  const Names names = node.texts("activations");
  const std::vector<double> givenAlphas = node.reals("activation_alpha");
  const std::vector<double> givenBetas = node.reals("activation_beta");
  if (names.empty()) return {};
  // RNN's default lists two, whatever its direction.
  require(names.size() == directions * count || (count == 1 && names.size() == 2), "each direction needs ",
          countOf(count, "activation"));
  const auto next = [](const std::vector<double>& list, size_t& used, double fallback) {
    return used < list.size() ? list[used++] : fallback;
  };
  std::vector<Attribute> chosen;
  std::vector<double> alphas;
  std::vector<double> betas;
  for (size_t i = 0, usedAlphas = 0, usedBetas = 0; i < (direction + 1) * count; ++i) {
    const Activation& found = activationNamed(names[i]);
    const double alpha = found.alpha ? next(givenAlphas, usedAlphas, *found.alpha) : 0;
    const double beta = found.beta ? next(givenBetas, usedBetas, *found.beta) : 0;
    if (i < direction * count) continue;
    chosen.push_back(Attribute::string(found.name));
    alphas.push_back(alpha);
    betas.push_back(beta);
  }
  return attributesOf({{"activations", Attribute::list(chosen)},
                       {"alphas", Attribute::reals(alphas)},
                       {"betas", Attribute::reals(betas)}});
}

class Recurrent {
 public:
  explicit Recurrent(Node& node)
      : node_(node),
        isQuantized_(node.opType() == "DynamicQuantizeLSTM"),
        isLstm_(isQuantized_ || node.opType() == "LSTM"),
        isGru_(node.opType() == "GRU"),
        way_(node.choice("direction", {"forward", "reverse", "bidirectional"})),
        batchFirst_(node.flag("layout")) {
    // In the first opsets it says whether the first output is there.
    node.ignore({"output_sequence"});
    const auto count = static_cast<int64_t>(directions());
    const int64_t units = node.has("hidden_size") ? node.extent("hidden_size", 0) : kAnyExtent;
    expectShape(node.input(kWeights), {count, kAnyExtent, kAnyExtent}, "the weights");
    expectShape(node.input(kRecurrentWeights),
                isQuantized_ ? Shape{count, units, kAnyExtent} : Shape{count, kAnyExtent, units},
                "the recurrent weights");
  }

  Terms convert() {
    Terms passes = {pass(0)};
    if (way_ == 2) passes.push_back(pass(1));
    Terms results;
    for (size_t output = 0; output < (isLstm_ ? 3U : 2U); ++output) {
      Terms parts;
      for (const Term each : passes) parts.push_back(field(each, output));
      const Term joined = stack(parts, output == 0 ? 1 : 0);
      results.push_back(batchFirst_ ? moveAxis(joined, -2, 0) : joined);
    }
    return results;
  }

 private:
  size_t directions() const { return way_ == 2 ? 2 : 1; }

  /// One direction's share of an input. That of a single direction is a view, so its weights are not copied.
  Term share(Input input, size_t direction) const {
    const Term whole = node_.optional(input);
    if (!whole) return whole;
    const int64_t axis = batchFirst_ && (input == kHidden || input == kCell) ? 1 : 0;
    const auto position = static_cast<int64_t>(direction);
    return squeeze(way_ == 2 ? slice(whole, axis, position, position + 1) : whole, axis);
  }

  /// The product of the inputs with their weights. Steps beyond the longest sequence have no part in a quantised range.
  Term project(Term data, size_t direction) const {
    const Term weights = share(kWeights, direction);
    if (!isQuantized_) return matMulTransposed(data, weights);
    if (const Term lengths = node_.optional(kLengths)) {
      const Term longest = reduce("max", cast(lengths, DType::Int64), {0}, false);
      data = where(call("less", {positionsAlong(data, 0), longest}), data, 0);
    }
    const Terms bytes = dynamicQuantize(data);
    const Term sums =
        integerProduct(bytes[0], weights, cast(bytes[2], DType::Int32), cast(required(kZero, direction), DType::Int32));
    return cast(sums, DType::Float32) * (bytes[1] * required(kScale, direction));
  }

  /// As (gate * unit, unit) floats. Quantised weights are stored transposed.
  Term recurrentWeights(size_t direction) const {
    const Term stored = share(kRecurrentWeights, direction);
    if (!isQuantized_) return stored;
    const Term levels = cast(stored, DType::Float32) - cast(required(kRecurrentZero, direction), DType::Float32);
    return transpose(levels * required(kRecurrentScale, direction), {1, 0});
  }

  Term required(Input input, size_t direction) const {
    node_.input(input);
    return share(input, direction);
  }

  Term pass(size_t direction) const {
    const Term data = batchFirst_ ? transpose(node_.input(kData), {1, 0, 2}) : node_.input(kData);
    const Term bias = share(kBias, direction);
    const Terms biases = bias ? fields(call("split", {bias}, {{"indices_or_sections", 2}}), 2) : Terms(2);
    const Term projected = plusOptional(project(data, direction), biases[0]);
    Terms operands = {projected, recurrentWeights(direction), biases[1], node_.optional(kLengths),
                      share(kHidden, direction)};
    if (isLstm_) operands.insert(operands.end(), {share(kCell, direction), share(kPeepholes, direction)});
    Attributes attributes = activationsOf(node_, direction, directions(), isLstm_ ? 3 : isGru_ ? 2 : 1);
    attributes.emplace_back("reverse", Attribute::flag(way_ == 1 || direction == 1));
    if (node_.has("clip")) attributes.emplace_back("clip", Attribute::real(node_.real("clip")));
    const char* variant = isLstm_ ? "input_forget" : "linear_before_reset";
    if (isLstm_ || isGru_) attributes.emplace_back(variant, Attribute::flag(node_.flag(variant)));
    if (isQuantized_) attributes.emplace_back("quantize_hidden", Attribute::flag(true));
    return node_.build().call(isLstm_ ? "onnx.lstm" : isGru_ ? "onnx.gru" : "onnx.rnn", operands, attributes);
  }

  Node& node_;
  bool isQuantized_;
  bool isLstm_;
  bool isGru_;
  /// Forward, reverse or both.
  size_t way_;
  bool batchFirst_;
};

Terms recurrent(Node& node) { return Recurrent(node).convert(); }

constexpr Converter kConverters[] = {
    {"GRU", recurrent, kWidened},
    {"LSTM", recurrent, kWidened},
    {"RNN", recurrent, kWidened},
    {"com.microsoft.DynamicQuantizeLSTM", recurrent},
};

}  // namespace

Converters recurrentConverters() { return kConverters; }

}  // namespace relayscope::onnx
