#include "core/analysis/diagnosis/contributors.h"

#include <cmath>
#include <functional>

#include "core/analysis/diagnosis/calls.h"
#include "core/analysis/scan.h"
#include "core/backend/dispatcher.h"
#include "core/ops/loops/views.h"
#include "core/run/replay.h"

namespace relayscope {
namespace {

constexpr size_t kMostContributors = 2;

std::vector<Element> alignedElements(const ExprNode& call, std::span<const Value> operands, const Element& element) {
  const std::vector<int64_t>& at = element.index;
  const std::optional<size_t> axis = parameterAxisOf(call, at.size());
  std::vector<Element> elements;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Tensor& operand = operands[i].tensor();
    std::vector<int64_t> index(operand.rank());
    for (size_t k = 0; k < index.size(); ++k) {
      if (operand.shape()[k] != 1) index[k] = at[axis && i > 0 ? *axis : at.size() - index.size() + k];
    }
    elements.push_back({i, index, valueAt(operand, index)});
  }
  if (call.symbol == "where") elements.erase(elements.begin() + (elements[0].value != 0 ? 2 : 1));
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

/// The values with their tensors, in order, taken from `next` on.
std::vector<Value> refilled(std::span<const Value> values, const Tensor*& next) {
  std::vector<Value> result;
  for (const Value& value : values) {
    result.push_back(value.isTuple() ? Value::tuple(refilled(value.fields(), next)) : Value(*next++));
  }
  return result;
}

class Bisection {
 public:
  Bisection(const ExprNode& call, std::span<const Value> operands, const Value& result, const Element& element,
            const Backend* backend)
      : operands_(operands),
        tensors_(tensorsIn(operands)),
        element_(element),
        shape_(tensorsIn(result)[element.tensor].shape()),
        dispatcher_(call, backend, std::vector<bool>(operands.size())) {}

  std::vector<Element> nonFiniteContributors() {
    std::vector<Place> candidates;
    for (size_t i = 0; i < tensors_.size(); ++i) {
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
        const double value = outcomeWithout(std::span(candidates).subspan(kept));
        return value == element_.value || (std::isnan(value) && std::isnan(element_.value));
      });
      if (count == 0) break;
      // It stays from now on, and those after it go.
      contributors.insert(contributors.begin(), elementOf(candidates[count - 1]));
      tensors_ = without(std::span(candidates).subspan(count));
      candidates.resize(count - 1);
    }
    return contributors;
  }

  /// For each operand, the element up to which it must be left, with zeros after, for the result not to be finite.
  std::vector<Element> finiteContributors() {
    std::vector<Element> found;
    for (size_t i = 0; i < tensors_.size(); ++i) {
      if (!isFloat(tensors_[i].dtype())) continue;
      const Tensor whole = tensors_[i].rowMajor();
      const auto keepFirst = [&](size_t count) {
        tensors_[i] = Tensor::zeros(whole.dtype(), whole.shape());
        std::copy_n(whole.data(), count * bytesPerElement(whole.dtype()), tensors_[i].data());
      };
      const size_t count = leastCount(whole.size(), [&](size_t kept) {
        keepFirst(kept);
        return !std::isfinite(outcome(tensors_));
      });
      keepFirst(count == 0 ? whole.size() : count);
      if (count > 0) found.push_back(elementOf({i, count - 1}));
    }
    return found;
  }

 private:
  struct Place {
    size_t tensor;
    size_t position;
  };

  Element elementOf(const Place& place) const {
    const std::vector<int64_t> index = indexOf(tensors_[place.tensor].shape(), place.position);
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

  double outcomeWithout(std::span<const Place> places) { return outcome(without(places)); }

  /// The element's value for other operands. It is 0 if they leave no such element.
  double outcome(const std::vector<Tensor>& tensors) {
    const Tensor* next = tensors.data();
    try {
      const Tensor result = tensorsIn(dispatcher_.run(refilled(operands_, next)))[element_.tensor];
      return result.shape() == shape_ ? valueAt(result, element_.index) : 0;
    } catch (const Error& error) {
      if (error.code == ErrorCode::Memory) throw;
      return 0;
    }
  }

  std::span<const Value> operands_;
  std::vector<Tensor> tensors_;
  const Element& element_;
  Shape shape_;
  Dispatcher dispatcher_;
};

}  // namespace

std::vector<Element> findContributors(const ExprNode& call, std::span<const Value> operands, const Value& result,
                                      const Element& element, const Backend* backend) {
  if (element.tensor == 0 && isPointwise(call, operands, tensorsIn(result)[0].shape())) {
    return alignedElements(call, operands, element);
  }
  Bisection bisection(call, operands, result, element, backend);
  const std::vector<Element> contributors = bisection.nonFiniteContributors();
  return contributors.empty() ? bisection.finiteContributors() : contributors;
}

}  // namespace relayscope
