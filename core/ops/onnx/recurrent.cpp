// The recurrences of RNN, GRU and LSTM in one direction. The product of the inputs with their weights comes in ready
// made, since it can be one large nn.dense.
#include <algorithm>
#include <cmath>

#include "core/ops/loops/scalar.h"
#include "core/ops/network/dot_products.h"
#include "core/ops/onnx/families.h"
#include "core/ops/onnx/quantization.h"

namespace relayscope {
namespace {

/// With T steps, B sequences, H hidden units and G gates: (T, B, G*H), (G*H, H), (G*H), (B), (B, H), (B, H), (3*H).
enum Operand : size_t { kProjected, kWeights, kBias, kLengths, kHidden, kCell, kPeepholes };

/// The number is that of its gates.
enum class Cell : uint8_t { Simple = 1, Gru = 3, Lstm = 4 };

Cell cellOf(const Call& call) {
  return call.op().name == "onnx.lstm" ? Cell::Lstm : call.op().name == "onnx.gru" ? Cell::Gru : Cell::Simple;
}

struct Activation {
  std::string_view name;
  double (*apply)(double x, double alpha, double beta);
};

constexpr Activation kActivations[] = {
    {"Sigmoid", [](double x, double, double) { return 1 / (1 + std::exp(-x)); }},
    {"Tanh", [](double x, double, double) { return std::tanh(x); }},
    {"Relu", [](double x, double, double) { return x < 0 ? 0 : x; }},
    {"Affine", [](double x, double alpha, double beta) { return alpha * x + beta; }},
    {"LeakyRelu", [](double x, double alpha, double) { return x < 0 ? alpha * x : x; }},
    {"ThresholdedRelu", [](double x, double alpha, double) { return x <= alpha ? 0 : x; }},
    {"ScaledTanh", [](double x, double alpha, double beta) { return alpha * std::tanh(beta * x); }},
    {"HardSigmoid", [](double x, double alpha, double beta) { return std::clamp(alpha * x + beta, 0.0, 1.0); }},
    {"Elu", [](double x, double alpha, double) { return x < 0 ? alpha * std::expm1(x) : x; }},
    {"Softsign", [](double x, double, double) { return x / (1 + std::abs(x)); }},
    {"Softplus", [](double x, double, double) { return (x > 0 ? x : 0) + std::log1p(std::exp(-std::abs(x))); }},
};

/// An activation with its parameters, and the bound on its argument.
struct Gate {
  double unclipped(double x) const { return apply(x, alpha, beta); }
  double operator()(double x) const { return unclipped(scalar::minimum(scalar::maximum(x, -clip), clip)); }

  double (*apply)(double, double, double);
  double alpha;
  double beta;
  double clip;
};

std::vector<Gate> gatesOf(const Call& call, Cell cell) {
  const std::vector<Attribute>& names = call.attribute("activations").items;
  const size_t count = cell == Cell::Simple ? 1 : static_cast<size_t>(cell) - 1;
  std::vector<double> alphas = call.reals("alphas");
  std::vector<double> betas = call.reals("betas");
  require(names.size() == count, "there must be ", countOf(count, "activation"));
  alphas.resize(count);
  betas.resize(count);
  std::vector<Gate> gates;
  for (size_t i = 0; i < count; ++i) {
    const auto* found = std::find_if(kActivations, std::end(kActivations),
                                     [&](const Activation& known) { return known.name == names[i].text; });
    if (found == std::end(kActivations)) fail(ErrorCode::Attribute, "there is no activation ", names[i]);
    gates.push_back({found->apply, alphas[i], betas[i], call.has("clip") ? call.real("clip") : INFINITY});
  }
  return gates;
}

/// The hidden state at every step, at the last one, and for an LSTM the last cell state.
Type recurrenceType(const Call& call) {
  const Cell cell = cellOf(call);
  gatesOf(call, cell);
  requireFloats(call, kProjected, "the inputs");
  const Shape& projected = call.shape(kProjected, 3);
  const int64_t hidden = call.shape(kWeights, 2)[1];
  const int64_t width = multiplyExtents(hidden, static_cast<int64_t>(cell));
  const Shape state = {projected[1], hidden};
  requireShape(call, kProjected, {kAnyExtent, kAnyExtent, width}, "the projected inputs");
  requireShape(call, kWeights, {width, hidden}, "the recurrent weights");
  requireShape(call, kBias, {width}, "the recurrent bias");
  requireShape(call, kLengths, {projected[1]}, "the sequence lengths");
  requireShape(call, kHidden, state, "the initial hidden state");
  requireShape(call, kCell, state, "the initial cell state");
  requireShape(call, kPeepholes, {multiplyExtents(hidden, 3)}, "the peepholes");
  std::vector<Type> parts(cell == Cell::Lstm ? 3 : 2, Type::tensor(call.dtype(kProjected), state));
  parts[0] = Type::tensor(call.dtype(kProjected), joinShapes({projected[0]}, state));
  return Type::tuple(parts);
}

class Recurrence {
 public:
  Recurrence(const Call& call, Cell cell)
      : call_(call),
        cell_(cell),
        gates_(gatesOf(call, cell)),
        units_(static_cast<size_t>(call.shape(kWeights)[1])),
        width_(units_ * static_cast<size_t>(cell)),
        batch_(static_cast<size_t>(call.shape(kProjected)[1])),
        weights_(elementsOf<double>(call.tensor(kWeights))),
        bias_(valuesOr(kBias, 0, width_)),
        hidden_(valuesOr(kHidden, 0, batch_ * units_)),
        cells_(valuesOr(kCell, 0, batch_ * units_)),
        peepholes_(valuesOr(kPeepholes, 0, 3 * units_)),
        input_(width_),
        recurrent_(width_),
        variant_(cell != Cell::Simple && call.flag(cell == Cell::Gru ? "linear_before_reset" : "input_forget")) {}

  /// Past a sequence's length its outputs stay zero, and a reverse pass starts from that length.
  void run(const std::vector<Tensor>& results) {
    const auto steps = static_cast<double>(call_.shape(kProjected)[0]);
    const std::vector<double> lengths = valuesOr(kLengths, steps, batch_);
    const bool reverse = call_.flag("reverse");
    size_t longest = 0;
    for (const double length : lengths) {
      if (!(length >= 0 && length <= steps)) {
        fail(ErrorCode::Evaluation, "the sequence length ", length, " is not between 0 and ", steps);
      }
      longest = std::max(longest, static_cast<size_t>(length));
    }
    const bool quantizes = cell_ == Cell::Lstm && call_.flag("quantize_hidden");
    for (size_t i = 0; i < longest; ++i) {
      if (quantizes) quantizeHidden();
      for (size_t row = 0; row < batch_; ++row) {
        const auto length = static_cast<size_t>(lengths[row]);
        const std::span hidden = std::span(hidden_).subspan(row * units_, units_);
        const std::span cell = std::span(cells_).subspan(row * units_, units_);
        if (i >= length) {
          // A sequence that has ended no longer widens the range of the others.
          if (quantizes) std::fill(hidden.begin(), hidden.end(), 0);
          continue;
        }
        const size_t place = (reverse ? length - 1 - i : i) * batch_ + row;
        readElements<double>(call_.tensor(kProjected), place * width_, input_);
        step(hidden, cell);
        writeElements<double>(results[0], place * units_, hidden);
        if (i + 1 < length) continue;
        writeElements<double>(results[1], row * units_, hidden);
        if (cell_ == Cell::Lstm) writeElements<double>(results[2], row * units_, cell);
      }
    }
  }

 private:
  std::vector<double> valuesOr(size_t operand, double fallback, size_t count) const {
    return isGiven(call_, operand) ? elementsOf<double>(call_.tensor(operand)) : std::vector(count, fallback);
  }

  /// Rounds the whole batch's hidden state to 256 levels, as DynamicQuantizeLSTM does before each product.
  void quantizeHidden() {
    const std::vector<float> values(hidden_.begin(), hidden_.end());
    const ByteRange range(values);
    for (size_t i = 0; i < values.size(); ++i) hidden_[i] = range.rounded(values[i]);
  }

  /// The recurrent terms of the gates in [first, last).
  void project(const double* state, size_t first, size_t last) {
    const size_t begin = first * units_;
    const size_t count = (last - first) * units_;
    dotProducts<double>({state, 1}, {&weights_[begin * units_], count}, units_, &recurrent_[begin], count);
    for (size_t i = begin; i < begin + count; ++i) recurrent_[i] += bias_[i];
  }

  double sum(size_t gate, size_t unit) const { return input_[gate * units_ + unit] + recurrent_[gate * units_ + unit]; }

  void step(std::span<double> hidden, std::span<double> cell) {
    if (cell_ == Cell::Gru) return stepGru(hidden);
    project(hidden.data(), 0, static_cast<size_t>(cell_));
    for (size_t i = 0; i < units_; ++i)
      hidden[i] = cell_ == Cell::Lstm ? stepLstmUnit(i, cell[i]) : gates_[0](sum(0, i));
  }

  /// The gates are update, reset and candidate.
  void stepGru(std::span<double> hidden) {
    project(hidden.data(), 0, variant_ ? 3 : 2);
    std::vector<double> reset(units_);
    for (size_t i = 0; i < units_; ++i)
      reset[i] = gates_[0](sum(1, i)) * (variant_ ? recurrent_[2 * units_ + i] : hidden[i]);
    if (variant_) {
      std::copy(reset.begin(), reset.end(), &recurrent_[2 * units_]);
    } else {
      project(reset.data(), 2, 3);
    }
    for (size_t i = 0; i < units_; ++i) {
      const double update = gates_[0](sum(0, i));
      hidden[i] = (1 - update) * gates_[1](sum(2, i)) + update * hidden[i];
    }
  }

  /// The gates are input, output, forget and candidate.
  double stepLstmUnit(size_t i, double& cell) const {
    const double input = gates_[0](sum(0, i) + peepholes_[i] * cell);
    const double forget = variant_ ? 1 - input : gates_[0](sum(2, i) + peepholes_[2 * units_ + i] * cell);
    cell = forget * cell + input * gates_[1](sum(3, i));
    return gates_[0](sum(1, i) + peepholes_[units_ + i] * cell) * gates_[2].unclipped(cell);
  }

  const Call& call_;
  Cell cell_;
  std::vector<Gate> gates_;
  size_t units_;
  size_t width_;
  size_t batch_;
  std::vector<double> weights_;
  std::vector<double> bias_;
  std::vector<double> hidden_;
  std::vector<double> cells_;
  std::vector<double> peepholes_;
  std::vector<double> input_;
  std::vector<double> recurrent_;
  /// A GRU's linear_before_reset, or an LSTM's input_forget.
  bool variant_;
};

Value recur(const Call& call) {
  std::vector<Tensor> results;
  for (const Type& part : call.result().parts()) results.push_back(Tensor::zeros(part.dtype(), part.shape()));
  if (results[0].size() > 0) Recurrence(call, cellOf(call)).run(results);
  return Value::tuple(results);
}

#define RECURRENCE "reverse: bool = false; clip: float = None; alphas: float[] = []; betas: float[] = []; "

constexpr DeclaredTraits kRecurrence = traits::opaque(Family::Recurrence).with(CostRule::Recurrence);

constexpr Declaration kOperators[] = {
    {"onnx.rnn", "data weight bias? setting? data?", kRecurrence, RECURRENCE "activations: string[] = [Tanh]",
     recurrenceType, recur},
    {"onnx.gru", "data weight bias? setting? data?", kRecurrence,
     RECURRENCE "activations: string[] = [Sigmoid, Tanh]; linear_before_reset: bool = false", recurrenceType, recur},
    {"onnx.lstm", "data weight bias? setting? data? data? gain?", kRecurrence,
     RECURRENCE "activations: string[] = [Sigmoid, Tanh, Tanh]; input_forget: bool = false; "
                "quantize_hidden: bool = false",
     recurrenceType, recur},
};

}  // namespace

OnnxFamily onnxRecurrentOperators() { return kOperators; }

}  // namespace relayscope
