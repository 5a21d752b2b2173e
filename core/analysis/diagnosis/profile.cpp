#include "core/analysis/diagnosis/profile.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/analysis/diagnosis/calls.h"
#include "core/run/replay.h"

namespace relayscope {
namespace {

double sizeOf(const Tensor& tensor) { return static_cast<double>(tensor.size()); }

double productOf(const Attribute& list) {
  double product = 1;
  for (const Attribute& item : list.items) product *= static_cast<double>(item.whole);
  return product;
}

double channelsOf(const Strides& steps, const Tensor& tensor) {
  return static_cast<double>(std::max<size_t>(channelCount(steps, tensor.shape()), 1));
}

std::optional<double> convolutionProducts(const ExprNode& call, const std::vector<Tensor>& operands,
                                          const Tensor& result) {
  if (mentions(call, {"backward"})) return std::nullopt;
  const Tensor& data = operands[0];
  const double inputs = channelsOf(channelStepsOf(attributeOf(call, "data_layout").text, data.shape()), data);
  if (mentions(call, {"winograd"})) return sizeOf(result) * inputs * productOf(attributeOf(call, "kernel_size"));
  const double weights = sizeOf(operands[mentions(call, {"deformable"}) ? 2 : 1]);
  if (mentions(call, {"transpose"})) return sizeOf(data) * weights / inputs;
  return sizeOf(result) * weights / channelsOf(channelStepsOf(call, result.shape()), result);
}

/// One for each combination of the result's indices and of those that are summed over.
double einsumProducts(const std::string& equation, const std::vector<Tensor>& operands, const Tensor& result) {
  const size_t arrow = std::min(equation.find("->"), equation.size());
  std::string terms = equation.substr(0, arrow);
  std::erase(terms, ' ');
  double products = sizeOf(result);
  size_t operand = 0;
  for (size_t start = 0; start <= terms.size(); ++operand) {
    const std::string term = terms.substr(start, terms.find(',', start) - start);
    const Shape& shape = operands[operand].shape();
    for (size_t i = 0; i < term.size(); ++i) {
      const bool isSummed = arrow < equation.size() ? equation.find(term[i], arrow) == std::string::npos
                                                    : terms.rfind(term[i]) != start + i;
      if (term[i] == '.' || !isSummed || terms.find(term[i]) != start + i) continue;
      products *= static_cast<double>(shape[i < term.find('.') ? i : shape.size() - (term.size() - i)]);
    }
    start += term.size() + 1;
  }
  return products;
}

std::optional<double> multiplyAddsOf(const ExprNode& call, const std::vector<Tensor>& operands, const Tensor& result) {
  if (isOneOf(call, {"onnx.rnn", "onnx.gru", "onnx.lstm"})) {
    return static_cast<double>(elementCount(operands[0].shape(), 0, 2)) * sizeOf(operands[1]);
  }
  if (!sumsProducts(call)) return std::nullopt;
  if (call.symbol == "einsum") return einsumProducts(attributeOf(call, "equation").text, operands, result);
  if (!attributeOf(call, "kernel_layout").isNone()) return convolutionProducts(call, operands, result);
  const Shape& data = operands[0].shape();
  const bool isTransposed = attributeOf(call, "transpose_a").whole != 0 && data.size() > 1;
  return sizeOf(result) * static_cast<double>(data[data.size() - (isTransposed ? 2 : 1)]);
}

bool onlyMoves(const ExprNode& call) {
  return call.op->reads == Reads::Types ||
         isOneOf(call, {"onnx.indices", "onnx.scan_index", "copy", "tile", "repeat", "nn.dropout"}) ||
         mentions(call, {"annotation.", "device", "broadcast_to", "expand", "full", "zeros", "ones", "reshape"}) ||
         (call.op->fusion == Fusion::Injective && !mentions(call, {"resize", "sampl", "qnn."}));
}

std::optional<double> operationsOf(const ExprNode& call, const std::vector<Tensor>& operands, const Tensor& result) {
  if (onlyMoves(call)) return 0;
  if (const Attribute& window = attributeOf(call, "pool_size"); !window.isNone()) {
    const double axes = window.items.size() == 1 ? static_cast<double>(result.rank()) - 2 : 1;
    return sizeOf(result) * std::pow(productOf(window), axes);
  }
  if (call.op->fusion == Fusion::Reduction || mentions(call, {"global_", "adaptive_"})) return sizeOf(operands[0]);
  if (call.op->fusion <= Fusion::Injective || mentions(call, {"cum", "qnn."})) return sizeOf(result);
  // A maximum, a difference, an exponential, a sum and a quotient; or a mean, a variance, a scale and a shift.
  if (mentions(call, {"softmax"})) return 5 * sizeOf(result);
  if (call.symbol.ends_with("_norm")) return (call.symbol == "nn.batch_norm" ? 4 : 8) * sizeOf(result);
  return std::nullopt;
}

NodeProfile profileOfCall(const ExprNode& call, const Evaluation& evaluation) {
  const std::vector<Tensor> operands = tensorsIn(evaluation.arguments);
  const std::vector<Tensor> results = tensorsIn(evaluation.value);
  NodeProfile profile;
  Cost& cost = profile.cost;
  if (results.empty()) return profile;
  const std::optional<double> products = multiplyAddsOf(call, operands, results[0]);
  const std::optional<double> operations = products ? 2 * *products : operationsOf(call, operands, results[0]);
  profile.isCounted = operations.has_value();
  cost = {products.value_or(0), operations.value_or(0)};
  for (const Tensor& result : results) cost.bytesWritten += static_cast<double>(result.byteSize());
  if (call.op->reads == Reads::Types) return profile;
  // A slice or a look-up reads no more than it writes.
  const bool picks = mentions(call, {"slice", "take", "gather", "adv_index"});
  for (const Tensor& operand : operands) {
    const auto bytes = static_cast<double>(operand.byteSize());
    cost.bytesRead += picks && &operand == operands.data() ? std::min(bytes, cost.bytesWritten) : bytes;
  }
  return profile;
}

}  // namespace

Cost& Cost::operator+=(const Cost& other) {
  multiplyAdds += other.multiplyAdds;
  operations += other.operations;
  bytesRead += other.bytesRead;
  bytesWritten += other.bytesWritten;
  return *this;
}

std::vector<NodeProfile> profileOf(const Trace& trace) {
  const Plan& plan = trace.plan();
  const NameTable& names = plan.model->names();
  std::vector<NodeProfile> rows(names.listed().size());
  replay(trace, [&](const Evaluation& evaluation) {
    const ExprNode& expr = plan.program().expr(evaluation.node);
    if (evaluation.isGiven || expr.kind == ExprKind::Function || names.indexOf(evaluation.node) == kNoId) return true;
    NodeProfile& row = rows[names.indexOf(evaluation.node)];
    row.node = evaluation.node;
    row.kernel = plan.kernelOf(evaluation.node);
    row.milliseconds += evaluation.milliseconds;
    ++row.calls;
    if (expr.kind != ExprKind::Call) return true;
    const NodeProfile call = profileOfCall(expr, evaluation);
    const auto addTo = [&](NodeProfile& sum) {
      sum.cost += call.cost;
      sum.isCounted = sum.isCounted && call.isCounted;
    };
    addTo(row);
    if (evaluation.statement != evaluation.node) addTo(rows[names.indexOf(evaluation.statement)]);
    return true;
  });
  for (const Timing& timing : trace.timings) {
    if (names.indexOf(timing.node) == kNoId) continue;
    NodeProfile& row = rows[names.indexOf(timing.node)];
    row.milliseconds = timing.milliseconds;
    row.kernel = timing.kernel;
    if (timing.step != timing.node) row.fusedInto = timing.step;
  }
  std::erase_if(rows, [](const NodeProfile& row) { return row.calls == 0; });
  return rows;
}

}  // namespace relayscope
