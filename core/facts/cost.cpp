#include "core/facts/cost.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/facts/layout.h"
#include "core/ir/node.h"

namespace relayscope {
namespace {

double sizeOf(const Tensor& tensor) { return static_cast<double>(tensor.size()); }

double productOf(const Attribute& list) {
  double product = 1;
  for (const Attribute& item : list.items) product *= static_cast<double>(item.whole);
  return product;
}

double channelsOf(std::string_view layout, const Tensor& tensor) {
  return static_cast<double>(std::max<size_t>(channelCount(channelSteps(layout, tensor.shape()), tensor.shape()), 1));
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

struct Arithmetic {
  double count;
  bool areMultiplyAdds = false;
};

std::optional<Arithmetic> arithmeticOf(const ExprNode& call, const std::vector<Tensor>& operands,
                                       const Tensor& result) {
  const auto products = [](double count) { return Arithmetic{count, true}; };
  const auto weights = [&] { return sizeOf(operands[call.op->operands.find(OperandRole::Weight).value_or(1)]); };
  const auto inputChannels = [&] { return channelsOf(operandLayout(call, 0), operands[0]); };
  switch (call.op->traits.cost) {
    case CostRule::Free:
      return Arithmetic{0};
    case CostRule::PerResult:
      return Arithmetic{sizeOf(result)};
    case CostRule::PerOperand:
      return Arithmetic{sizeOf(operands[0])};
    case CostRule::PerWindow: {
      const Attribute& window = attributeOf(call, "pool_size");
      const double axes = window.items.size() == 1 ? static_cast<double>(result.rank()) - 2 : 1;
      return Arithmetic{sizeOf(result) * std::pow(productOf(window), axes)};
    }
    case CostRule::Softmax:  // A maximum, a difference, an exponential, a sum and a quotient.
      return Arithmetic{5 * sizeOf(result)};
    case CostRule::GivenStatistics:  // A difference, a quotient, a scale and a shift.
      return Arithmetic{4 * sizeOf(result)};
    case CostRule::OwnStatistics:
      return Arithmetic{8 * sizeOf(result)};
    case CostRule::Convolution:
      return products(sizeOf(result) * weights() / channelsOf(resultLayout(call), result));
    case CostRule::TransposedConvolution:
      return products(sizeOf(operands[0]) * weights() / inputChannels());
    case CostRule::Winograd:
      return products(sizeOf(result) * inputChannels() * productOf(attributeOf(call, "kernel_size")));
    case CostRule::Product: {
      const Shape& data = operands[0].shape();
      const bool isTransposed = attributeOf(call, "transpose_a").whole != 0 && data.size() > 1;
      return products(sizeOf(result) * static_cast<double>(data[data.size() - (isTransposed ? 2 : 1)]));
    }
    case CostRule::Einsum:
      return products(einsumProducts(attributeOf(call, "equation").text, operands, result));
    case CostRule::Recurrence:
      return products(static_cast<double>(elementCount(operands[0].shape(), 0, 2)) * sizeOf(operands[1]));
    case CostRule::Unknown:
      break;
  }
  return std::nullopt;
}

}  // namespace

Cost& Cost::operator+=(const Cost& other) {
  multiplyAdds += other.multiplyAdds;
  operations += other.operations;
  bytesRead += other.bytesRead;
  bytesWritten += other.bytesWritten;
  isCounted = isCounted && other.isCounted;
  return *this;
}

Cost costOf(const ExprNode& call, const std::vector<Tensor>& operands, const std::vector<Tensor>& results) {
  Cost cost;
  if (results.empty()) return cost;
  const std::optional<Arithmetic> arithmetic = arithmeticOf(call, operands, results[0]);
  cost.isCounted = arithmetic.has_value();
  if (arithmetic) {
    cost.multiplyAdds = arithmetic->areMultiplyAdds ? arithmetic->count : 0;
    cost.operations = arithmetic->count + cost.multiplyAdds;
  }
  for (const Tensor& result : results) cost.bytesWritten += static_cast<double>(result.byteSize());
  if (call.op->reads == Reads::Types) return cost;
  // A slice or a look-up reads no more than it writes.
  const bool picks = is(call.op, Computation::Pick);
  for (size_t i = 0; i < operands.size(); ++i) {
    const auto bytes = call.op->operands[i] == OperandRole::Like ? 0 : static_cast<double>(operands[i].byteSize());
    cost.bytesRead += picks && i == 0 ? std::min(bytes, cost.bytesWritten) : bytes;
  }
  return cost;
}

}  // namespace relayscope
