// Einsum. A plain contraction of two tensors becomes a matrix product, which has SIMD kernels.
#include <algorithm>
#include <cctype>

#include "core/import/onnx/convert/converters.h"

namespace relayscope::onnx {
namespace {

bool has(std::string_view labels, char label) { return labels.find(label) != std::string_view::npos; }

/// Whether the labels are distinct letters, each of which one of the other two terms has too.
bool isPlain(std::string_view labels, std::string_view others) {
  return std::ranges::all_of(labels, [&](char label) {
    const bool letter = std::isalpha(static_cast<unsigned char>(label)) != 0;
    return letter && labels.find(label) == labels.rfind(label) && has(others, label);
  });
}

Term rearranged(Term term, std::string_view from, std::string_view to) {
  Ints order;
  for (const char label : to) order.push_back(static_cast<int64_t>(from.find(label)));
  return from == to ? term : transpose(term, order);
}

/// Keeps the first `batch` axes, and merges those up to `split` into rows and the rest into columns.
Term asMatrices(Term term, int64_t batch, int64_t split) {
  const auto count = [&](int64_t first, int64_t last) {
    return reduce("prod", extentsOf(term, first, last), {0}, true);
  };
  return reshapeTo(term, listOf({extentsOf(term, 0, batch), count(batch, split), count(split, kToEnd)}));
}

/// No term if the equation is not that of a matrix product.
Term contract(Term left, Term right, const std::string& first, const std::string& second, const std::string& result) {
  const bool ranked =
      left.isTyped() && right.isTyped() && left.rank() == std::ssize(first) && right.rank() == std::ssize(second);
  if (!ranked || !isPlain(first, second + result) || !isPlain(second, first + result) ||
      !isPlain(result, first + second))
    return {};
  std::string batch;
  std::string rows;
  std::string columns;
  std::string summed;
  for (const char label : result) (!has(first, label) ? columns : has(second, label) ? batch : rows) += label;
  for (const char label : first) {
    if (has(result, label)) continue;
    // An extent of 1 would be broadcast, which a product does not do.
    const int64_t extents[] = {left.shape()[first.find(label)], right.shape()[second.find(label)]};
    if (extents[0] == 1 || extents[1] == 1) return {};
    summed += label;
  }
  if (summed.empty()) return {};
  left = rearranged(left, first, batch + rows + summed);
  right = rearranged(right, second, batch + columns + summed);
  const int64_t shared = std::ssize(batch);
  const int64_t rowsEnd = shared + std::ssize(rows);
  const int64_t columnsEnd = shared + std::ssize(columns);
  const Term products = matMulTransposed(asMatrices(left, shared, rowsEnd), asMatrices(right, shared, columnsEnd));
  const Term shape =
      listOf({extentsOf(products, 0, shared), extentsOf(left, shared, rowsEnd), extentsOf(right, shared, columnsEnd)});
  return rearranged(reshapeTo(products, shape), batch + rows + columns, result);
}

Term einsum(Node& node) {
  std::string equation(node.text("equation"));
  std::erase(equation, ' ');
  const Terms inputs = node.inputs();
  const size_t comma = equation.find(',');
  const size_t arrow = equation.find("->");
  if (inputs.size() == 2 && comma < arrow && arrow != std::string::npos) {
    const std::string second = equation.substr(comma + 1, arrow - comma - 1);
    if (const Term product =
            contract(inputs[0], inputs[1], equation.substr(0, comma), second, equation.substr(arrow + 2)))
      return product;
  }
  return call("einsum", {node.build().tuple(inputs)}, {{"equation", equation}});
}

constexpr Converter kConverters[] = {{"Einsum", einsum, kWidened}};

}  // namespace

Converters einsumConverters() { return kConverters; }

}  // namespace relayscope::onnx
