// RNN, GRU and LSTM: one nn.dense over the whole sequence, then the recurrence, for each direction.
#include <algorithm>

#include "core/onnx/convert/converters.h"

namespace relayscope::onnx {
namespace {

enum Input : size_t { kData, kWeights, kRecurrentWeights, kBias, kLengths, kHidden, kCell, kPeepholes };

/// The activations that take an alpha, and perhaps a beta, from the node's lists.
struct Parametric {
  std::string_view name;
  double alpha;
  std::optional<double> beta;
};

constexpr Parametric kParametric[] = {
    {"Affine", 1, 0},         {"Elu", 1, {}},       {"HardSigmoid", 0.2F, 0.5},
    {"LeakyRelu", 0.01F, {}}, {"ScaledTanh", 1, 1}, {"ThresholdedRelu", 1, {}},
};

/// The `count` activations of one direction. The lists of alphas and betas are used up in order.
Attributes activationsOf(Node& node, size_t direction, size_t count) {
  const Names names = node.texts("activations");
  const std::vector<double> givenAlphas = node.reals("activation_alpha");
  const std::vector<double> givenBetas = node.reals("activation_beta");
  if (names.empty()) return {};
  require(names.size() >= (direction + 1) * count, "each direction needs ", countOf(count, "activation"));
  const auto next = [](const std::vector<double>& list, size_t& used, double fallback) {
    return used < list.size() ? list[used++] : fallback;
  };
  std::vector<Attribute> chosen;
  std::vector<double> alphas;
  std::vector<double> betas;
  for (size_t i = 0, usedAlphas = 0, usedBetas = 0; i < (direction + 1) * count; ++i) {
    const auto* found =
        std::find_if(kParametric, std::end(kParametric), [&](const auto& entry) { return entry.name == names[i]; });
    const bool parametric = found != std::end(kParametric);
    const double alpha = parametric ? next(givenAlphas, usedAlphas, found->alpha) : 0;
    const double beta = parametric && found->beta ? next(givenBetas, usedBetas, *found->beta) : 0;
    if (i < direction * count) continue;
    chosen.push_back(Attribute::string(names[i]));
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
        isLstm_(node.opType() == "LSTM"),
        isGru_(node.opType() == "GRU"),
        way_(node.choice("direction", {"forward", "reverse", "bidirectional"})),
        batchFirst_(node.flag("layout")) {
    node.ignore({"hidden_size", "output_sequence"});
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
  /// One direction's share of an input. That of a single direction is a view, so its weights are not copied.
  Term share(Input input, size_t direction) const {
    const Term whole = node_.optional(input);
    if (!whole) return whole;
    const int64_t axis = batchFirst_ && (input == kHidden || input == kCell) ? 1 : 0;
    const auto position = static_cast<int64_t>(direction);
    return squeeze(way_ == 2 ? slice(whole, axis, position, position + 1) : whole, axis);
  }

  Term pass(size_t direction) const {
    const Term data = batchFirst_ ? transpose(node_.input(kData), {1, 0, 2}) : node_.input(kData);
    require(node_.optional(kWeights) && node_.optional(kRecurrentWeights), "the weights are missing");
    const Term bias = share(kBias, direction);
    const Terms biases = bias ? fields(call("split", {bias}, {{"indices_or_sections", 2}}), 2) : Terms(2);
    const Term projected = plusOptional(matMulTransposed(data, share(kWeights, direction)), biases[0]);
    Terms operands = {projected, share(kRecurrentWeights, direction), biases[1], node_.optional(kLengths),
                      share(kHidden, direction)};
    if (isLstm_) operands.insert(operands.end(), {share(kCell, direction), share(kPeepholes, direction)});
    Attributes attributes = activationsOf(node_, direction, isLstm_ ? 3 : isGru_ ? 2 : 1);
    attributes.emplace_back("reverse", Attribute::flag(way_ == 1 || direction == 1));
    if (node_.has("clip")) attributes.emplace_back("clip", Attribute::real(node_.real("clip")));
    const char* variant = isLstm_ ? "input_forget" : "linear_before_reset";
    if (isLstm_ || isGru_) attributes.emplace_back(variant, Attribute::flag(node_.flag(variant)));
    return node_.build().call(isLstm_ ? "onnx.lstm" : isGru_ ? "onnx.gru" : "onnx.rnn", operands, attributes);
  }

  Node& node_;
  bool isLstm_;
  bool isGru_;
  /// Forward, reverse or both.
  size_t way_;
  bool batchFirst_;
};

Terms recurrent(Node& node) { return Recurrent(node).convert(); }

constexpr Converter kConverters[] = {
    {"GRU", recurrent, kWidened}, {"LSTM", recurrent, kWidened}, {"RNN", recurrent, kWidened}};

}  // namespace

Converters recurrentConverters() { return kConverters; }

}  // namespace relayscope::onnx
