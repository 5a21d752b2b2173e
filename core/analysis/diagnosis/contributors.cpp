#include "core/analysis/diagnosis/contributors.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "core/analysis/scan.h"
#include "core/backend/dispatcher.h"
#include "core/ir/node.h"
#include "core/ops/loops/views.h"
#include "core/run/replay.h"

namespace relayscope {
namespace {

constexpr size_t kMostContributors = 2;

/// Whether the call's result follows from that operand's values.
bool reads(const ExprNode& call, size_t operand) {
  const OperandRole role = call.op->operands[operand];
  const auto isOff = [&](std::string_view name) {
    return !attributeOf(call, name).isNone() && attributeOf(call, name).whole == 0;
  };
  return role != OperandRole::Like && role != OperandRole::Shape && !(role == OperandRole::Gain && isOff("scale")) &&
         !(role == OperandRole::Bias && isOff("center"));
}

/// Each operand's element at the result's index, after broadcasting. Nothing unless the call is elementwise.
std::vector<Element> alignedElements(const ExprNode& call, std::span<const Value> operands, const Shape& shape,
                                     const std::vector<int64_t>& at) {
  if (!is(call.op, AxisRule::Elementwise, AxisRule::PerChannel)) return {};
  const auto rank = static_cast<int64_t>(shape.size());
  std::vector<Element> elements;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i].isTensor()) return {};
    if (!reads(call, i)) continue;
    const Tensor& operand = operands[i].tensor();
    int64_t axis = rank - static_cast<int64_t>(operand.rank());
    if (i > 0 && is(call.op, AxisRule::PerChannel)) {
      axis = attributeOf(call, "axis").whole;
      axis = std::min(axis < 0 ? axis + rank : axis, rank - 1);
    }
    std::vector<int64_t> index;
    for (const int64_t extent : operand.shape()) {
      if (extent != 1 && (axis < 0 || axis >= rank || extent != shape[axis])) return {};
      index.push_back(extent == 1 ? 0 : at[axis]);
      ++axis;
    }
    elements.push_back({i, index, valueAt(operand, index)});
  }
  if (call.op->operands[0] == OperandRole::Condition)
    elements.erase(elements.begin() + (elements[0].value != 0 ? 2 : 1));
  return elements;
}

/// The least count up to `most` that `holds` for, given that it holds for `most` and for all above the least.
size_t leastCount(size_t most, const std::function<bool(size_t)>& holds) {
  if (most == 0 || holds(0)) return 0;
  size_t fails = 0;
  while (most - fails > 1) {
    const size_t middle = fails + (most - fails) / 2;
    (holds(middle) ? most : fails) = middle;
  }
  return most;
}

class Bisection {
 public:
  Bisection(const ExprNode& call, std::span<const Value> operands, const Value& result, const Element& element,
            const Backend* backend)
      : tensors_(tensorsIn(operands)),
        element_(element),
        shape_(tensorsIn(result)[element.tensor].shape()),
        dispatcher_(call, backend, std::vector<bool>(operands.size())) {
    for (const Value& operand : operands) types_.push_back(operand.type());
    for (Tensor& tensor : tensors_) tensor = tensor.loaded();
  }

  std::vector<Element> nonFiniteContributors() {
    std::vector<Place> candidates;
    // The data comes last, since a coordinate that is replaced may point at other data.
    for (size_t i = tensors_.size(); i-- > 0;) {
      if (countNonFinite(tensors_[i]).isFinite()) continue;
      size_t position = 0;
      forEachValue(tensors_[i], [&](double value) {
        if (!std::isfinite(value)) candidates.push_back({i, position});
        ++position;
      });
    }
    std::vector<Element> contributors;
    while (contributors.size() < kMostContributors) {
      const size_t count = leastCount(candidates.size(), [&](size_t kept) {
        return areEqual(outcome(without(std::span(candidates).subspan(kept))), element_.value);
      });
      if (count == 0) break;
      // It stays from now on, and those after it go.
      contributors.insert(contributors.begin(), elementOf(candidates[count - 1]));
      tensors_ = without(std::span(candidates).subspan(count));
      candidates.resize(count - 1);
    }
    std::ranges::stable_sort(contributors, {}, &Element::tensor);
    return contributors;
  }

  /// For each operand, the element up to which it must be left, with `filler` after, for the result to stay as it is:
  /// finite, or not.
  std::vector<Element> lastNeededElements(double filler) {
    std::vector<Element> found;
    for (size_t i = 0; i < tensors_.size(); ++i) {
      if (!isFloat(tensors_[i].dtype())) continue;
      const Tensor whole = tensors_[i].rowMajor();
      const Tensor filled = filledWith(scalarOf(whole.dtype(), filler), whole.dtype(), whole.shape());
      const auto keepFirst = [&](size_t count) {
        tensors_[i] = copyOf(filled);
        std::copy_n(whole.data(), count * bytesPerElement(whole.dtype()), tensors_[i].data());
      };
      const size_t count = leastCount(whole.size(), [&](size_t kept) {
        keepFirst(kept);
        return std::isfinite(outcome(tensors_)) == std::isfinite(element_.value);
      });
      keepFirst(count == 0 ? whole.size() : count);
      if (count > 0) found.push_back(elementOf({i, count - 1}));
    }
    return found;
  }

  double outcomeWith(std::span<const Element> changes) {
    std::vector<Tensor> changed = tensors_;
    for (const Element& change : changes) {
      Tensor& tensor = changed[change.tensor] = copyOf(changed[change.tensor]);
      const int64_t position =
          std::inner_product(change.index.begin(), change.index.end(), tensor.strides().begin(), int64_t{0});
      writeElements<double>(tensor, position, {&change.value, 1});
    }
    return outcome(changed);
  }

 private:
  struct Place {
    size_t tensor;
    size_t position;
  };

  Element elementOf(const Place& place) const {
    const std::vector<int64_t> index = indexAt(tensors_[place.tensor].shape(), place.position);
    return {place.tensor, index, valueAt(tensors_[place.tensor], index)};
  }

  /// The operands with ones in those places.
  std::vector<Tensor> without(std::span<const Place> places) const {
    constexpr double kOne = 1;
    std::vector<Tensor> changed = tensors_;
    for (const Place& place : places) {
      Tensor& tensor = changed[place.tensor];
      if (keyOf(tensor) == keyOf(tensors_[place.tensor])) tensor = copyOf(tensor);
      writeElements<double>(tensor, place.position, {&kOne, 1});
    }
    return changed;
  }

  /// The element's value for other operands. It is 0 if they leave no such element.
  double outcome(const std::vector<Tensor>& tensors) {
    try {
      const Tensor result = tensorsIn(dispatcher_.run(unflattenValues(types_, tensors)))[element_.tensor];
      return result.shape() == shape_ ? valueAt(result, element_.index) : 0;
    } catch (const Error& error) {
      if (error.code == ErrorCode::Memory) throw;
      return 0;
    }
  }

  std::vector<Type> types_;
  std::vector<Tensor> tensors_;
  const Element& element_;
  Shape shape_;
  Dispatcher dispatcher_;
};

}  // namespace

std::vector<Element> findContributors(const ExprNode& call, std::span<const Value> operands, const Value& result,
                                      const Element& element, const Backend* backend) {
  if (element.tensor == 0) {
    std::vector<Element> aligned = alignedElements(call, operands, tensorsIn(result)[0].shape(), element.index);
    if (!aligned.empty()) return aligned;
  }
  Bisection bisection(call, operands, result, element, backend);
  if (std::isfinite(element.value))
    return is(call.op, CostRule::Free) ? bisection.lastNeededElements(NAN) : std::vector<Element>();
  const std::vector<Element> contributors = bisection.nonFiniteContributors();
  return contributors.empty() ? bisection.lastNeededElements(is(call.op, Computation::Product) ? 1 : 0) : contributors;
}

double outcomeWith(const ExprNode& call, std::span<const Value> operands, const Value& result, const Element& element,
                   std::span<const Element> changes, const Backend* backend) {
  return Bisection(call, operands, result, element, backend).outcomeWith(changes);
}

}  // namespace relayscope
