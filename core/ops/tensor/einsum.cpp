// Sums of products in Einstein's notation.
#include <algorithm>
#include <map>

#include "core/ops/loops/scalar.h"
#include "core/ops/tensor/families.h"

namespace relayscope {
namespace {

/// A letter, or for the axes under an ellipsis their position from its end: -1 is the last.
using Label = int;
using Labels = std::vector<Label>;

constexpr std::string_view kEllipsis = "...";

struct Contraction {
  /// A label for each axis of each operand.
  std::vector<Labels> inputs;
  Labels output;
  std::map<Label, int64_t> extents;
};

bool contains(const Labels& labels, Label label) {
  return std::find(labels.begin(), labels.end(), label) != labels.end();
}

Labels parseTerm(std::string_view term, size_t ellipsisAxes) {
  Labels labels;
  const size_t ellipsis = term.find(kEllipsis);
  for (size_t i = 0; i < term.size(); ++i) {
    if (i == ellipsis) {
      for (auto fromEnd = static_cast<Label>(ellipsisAxes); fromEnd > 0; --fromEnd) labels.push_back(-fromEnd);
      i += kEllipsis.size() - 1;
    } else if ((term[i] >= 'a' && term[i] <= 'z') || (term[i] >= 'A' && term[i] <= 'Z')) {
      labels.push_back(term[i]);
    } else {
      fail(ErrorCode::Attribute, "a term of the equation may hold only letters and one \"...\", but one is ",
           Attribute::string(term));
    }
  }
  return labels;
}

void addInput(Contraction& contraction, std::string_view term, const Shape& shape) {
  const size_t letters = parseTerm(term, 0).size();
  const Labels labels = parseTerm(term, shape.size() - std::min(letters, shape.size()));
  require(labels.size() == shape.size(), "the term \"", term, "\" must name each axis of ", shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    int64_t& extent = contraction.extents.try_emplace(labels[axis], 1).first->second;
    const std::optional<Shape> joint = broadcastShapes({extent}, {shape[axis]});
    require(joint.has_value(), "axis ", axis, " of ", shape, ", in the term \"", term, "\", must have extent ", extent,
            " as it has elsewhere, or 1");
    extent = (*joint)[0];
  }
  contraction.inputs.push_back(labels);
}

/// The ellipsis, and then the letters that appear once in alphabetical order.
Labels implicitOutput(const Contraction& contraction, std::string_view inputs) {
  Labels output;
  for (const auto& [label, extent] : contraction.extents) {
    if (label < 0 || std::count(inputs.begin(), inputs.end(), label) == 1) output.push_back(label);
  }
  return output;
}

Labels explicitOutput(const Contraction& contraction, std::string_view term) {
  const Label lowest = contraction.extents.empty() ? 0 : contraction.extents.begin()->first;
  Labels output = parseTerm(term, static_cast<size_t>(std::max(-lowest, 0)));
  for (const Label label : output) {
    require(contraction.extents.contains(label) && std::count(output.begin(), output.end(), label) == 1,
            "the output \"", term, "\" must name only the inputs' axes, and each at most once");
  }
  return output;
}

Contraction contractionOf(const Call& call) {
  const std::vector<Type>& operands = call.fieldTypes(0);
  std::string equation = call.text("equation");
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  const std::string_view inputs = std::string_view(equation).substr(0, arrow);
  const auto terms = static_cast<size_t>(std::count(inputs.begin(), inputs.end(), ',')) + 1;
  require(terms == operands.size(), "the equation ", call.attribute("equation"), " has ", countOf(terms, "input"),
          ", but the tuple holds ", countOf(operands.size(), "tensor"));
  Contraction contraction;
  size_t start = 0;
  for (const Type& operand : operands) {
    require(operand.dtype() == operands[0].dtype(), "the tensors must have one dtype, but are ", call.type(0));
    const size_t end = std::min(inputs.find(',', start), inputs.size());
    addInput(contraction, inputs.substr(start, end - start), operand.shape());
    start = end + 1;
  }
  contraction.output = arrow == std::string::npos ? implicitOutput(contraction, inputs)
                                                  : explicitOutput(contraction, equation.substr(arrow + 2));
  return contraction;
}

Shape extentsOf(const Contraction& contraction, const Labels& labels) {
  Shape shape;
  for (const Label label : labels) shape.push_back(contraction.extents.at(label));
  return shape;
}

Type einsumRule(const Call& call) {
  const Contraction contraction = contractionOf(call);
  return Type::tensor(call.fieldTypes(0)[0].dtype(), extentsOf(contraction, contraction.output));
}

/// An operand, with its step along each of the loops.
template <Wide T>
struct Factor {
  Factor(const Tensor& tensor, const Labels& labels, const Labels& loops)
      : values(elementsOf<T>(tensor)), steps(loops.size()) {
    const Strides strides = broadcastStrides(tensor.shape(), rowMajorStrides(tensor.shape()), tensor.rank());
    for (size_t axis = 0; axis < labels.size(); ++axis) {
      steps[std::find(loops.begin(), loops.end(), labels[axis]) - loops.begin()] += strides[axis];
    }
  }

  /// Multiplies `products` by its elements along the last loop, at `place` in the others.
  void multiplyInto(std::vector<T>& products, const std::vector<int64_t>& place) const {
    const T* first = values.data();
    for (size_t loop = 0; loop < place.size(); ++loop) first += place[loop] * steps[loop];
    const auto step = static_cast<size_t>(steps.back());
    for (size_t i = 0; i < products.size(); ++i) products[i] = scalar::multiply(products[i], first[i * step]);
  }

  std::vector<T> values;
  Strides steps;
};

/// One nest of loops: the output's axes, and within them the summed ones. No operand is empty.
template <Wide T>
void contract(const Contraction& contraction, const std::vector<Tensor>& operands, const Tensor& result) {
  Labels loops = contraction.output;
  for (const auto& [label, extent] : contraction.extents) {
    if (!contains(loops, label)) loops.push_back(label);
  }
  Shape outer = extentsOf(contraction, loops);
  if (loops.size() == result.rank()) {  // Nothing is summed, so the innermost loop is a stand-in.
    loops.push_back(0);
    outer.push_back(1);
  }
  std::vector<T> products(static_cast<size_t>(outer.back()));
  outer.pop_back();
  const int64_t runs = elementCount(outer, result.rank());
  std::vector<Factor<T>> factors;
  for (size_t i = 0; i < operands.size(); ++i) factors.emplace_back(operands[i], contraction.inputs[i], loops);
  std::vector<int64_t> place(outer.size());
  for (size_t next = 0; next < result.size(); ++next) {
    T sum = 0;
    for (int64_t run = 0; run < runs; ++run, nextIndex(place, outer)) {
      std::fill(products.begin(), products.end(), 1);
      for (const Factor<T>& factor : factors) factor.multiplyInto(products, place);
      for (const T product : products) sum = scalar::add(sum, product);
    }
    writeElements<T>(result, next, {&sum, 1});
  }
}

Value einsum(const Call& call) {
  const std::vector<Tensor> operands = call.tensors(0);
  Tensor result = Tensor::zeros(call.result().dtype(), call.result().shape());
  if (std::any_of(operands.begin(), operands.end(), [](const Tensor& operand) { return operand.size() == 0; }))
    return result;
  withWideType(result.dtype(), [&]<class T>(T) { contract<T>(contractionOf(call), operands, result); });
  return result;
}

}  // namespace

void addEinsumOperators(Registry& registry) {
  declare(registry,
          {"einsum", "data", traits::kProduct.with(AxisRule::Other).with(CostRule::Einsum).with(Fusion::Injective),
           "equation: string", einsumRule, einsum});
}

}  // namespace relayscope
