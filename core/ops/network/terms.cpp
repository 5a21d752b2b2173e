// Finds an element's terms on the canonical tensors, and gives their places in the stored ones.
#include "core/ops/network/terms.h"

#include <utility>

#include "core/base/elements.h"
#include "core/ops/loops/indexing.h"
#include "core/ops/network/products.h"

namespace relayscope {
namespace {

/// Takes the fastest coordinate off a row-major offset.
int64_t takeLast(int64_t& offset, int64_t extent) { return std::exchange(offset, offset / extent) % extent; }

/// Moves row-major offsets between a stored tensor and its canonical form.
class Placement {
 public:
  Placement(const Layout& layout, const Shape& stored)
      : stored_(stored), strides_(rowMajorStrides(stored)), order_(layout.gatheringOrder()) {}

  int64_t toStored(int64_t canonical) const {
    int64_t offset = 0;
    for (size_t i = order_.size(); i-- > 0;) {
      const auto axis = static_cast<size_t>(order_[i]);
      offset += takeLast(canonical, stored_[axis]) * strides_[axis];
    }
    return offset;
  }

  int64_t toCanonical(int64_t stored) const {
    int64_t offset = 0;
    for (const int64_t each : order_) {
      const auto axis = static_cast<size_t>(each);
      offset = offset * stored_[axis] + stored / strides_[axis] % stored_[axis];
    }
    return offset;
  }

 private:
  Shape stored_;
  Strides strides_;
  std::vector<int64_t> order_;
};

Shape canonicalIndex(const Layout& layout, const Shape& stored, size_t element) {
  return indexAt(layout.canonicalShape(stored), Placement(layout, stored).toCanonical(static_cast<int64_t>(element)));
}

std::string spell(const Layout& layout) {
  std::string text;
  for (const auto [place, block] : layout.axes()) {
    const char capital = layout.canonicalLetters()[place];
    text += block == 0 ? std::string(1, capital) : std::to_string(block) + static_cast<char>(capital - 'A' + 'a');
  }
  return text;
}

void append(Terms::Operand& operand, const Tensor& tensor, int64_t offset, double zeroPoint = 0) {
  operand.offsets.push_back(static_cast<size_t>(offset));
  operand.values.push_back(valueAt(tensor, operand.offsets.back()) - zeroPoint);
}

/// Pairs of a place on the input's axis and one on the kernel's.
using AxisTaps = std::vector<std::pair<int64_t, int64_t>>;

AxisTaps tapsAlong(const WindowAxis& axis, int64_t position, bool transposed) {
  AxisTaps taps;
  if (!transposed) {
    const Reach reach = axis.reach(position);
    for (int64_t i = 0; i < reach.count; ++i)
      taps.emplace_back(reach.firstInput + i * axis.dilation, reach.firstTap + i);
    return taps;
  }
  for (int64_t tap = 0; tap < axis.size; ++tap) {
    const int64_t start = position + axis.before - tap * axis.dilation;
    if (start >= 0 && start % axis.stride == 0 && start / axis.stride < axis.input)
      taps.emplace_back(start / axis.stride, tap);
  }
  return taps;
}

/// The taps of the window at a canonical (N, C, spatial...) index, as offsets into a plane and into a kernel.
AxisTaps tapsAt(const Window& window, const Shape& index, bool transposed) {
  AxisTaps taps{{0, 0}};
  for (size_t i = 0; i < window.size(); ++i) {
    const AxisTaps along = tapsAlong(window[i], index[2 + i], transposed);
    for (const auto& [outerInput, outerTap] : std::exchange(taps, {})) {
      for (const auto& [input, tap] : along)
        taps.emplace_back(outerInput * window[i].input + input, outerTap * window[i].size + tap);
    }
  }
  return taps;
}

}  // namespace

double valueAt(const Tensor& tensor, size_t offset) { return valueAt(tensor, indexAt(tensor.shape(), offset)); }

Terms convolutionTerms(const Call& call, size_t element, const ZeroPoints& zeroPoints) {
  const Convolution convolution(call);
  const Shape index = canonicalIndex(convolution.outputLayout(), call.result().shape(), element);
  Terms terms{.operands = {{spell(convolution.dataLayout()), call.shape(0)},
                           {spell(convolution.weightLayout()), call.shape(1)}}};
  const int64_t output = index[1];
  // The last block of channels may be filled up with zeros.
  if (output >= convolution.outputChannels) return terms;
  const Placement data(convolution.dataLayout(), call.shape(0));
  const Placement weights(convolution.weightLayout(), call.shape(1));
  const int64_t inputs = convolution.inputChannels / convolution.groups;
  const int64_t outputs = convolution.outputChannels / convolution.groups;
  const AxisTaps taps = tapsAt(convolution.window, index, convolution.transposed);
  for (int64_t i = 0; i < inputs; ++i) {
    const int64_t channel = output / outputs * inputs + i;
    const int64_t filter = convolution.transposed ? channel * outputs + output % outputs : output * inputs + i;
    const int64_t plane =
        (index[0] * convolution.inputChannels + channel) * volume(convolution.window, &WindowAxis::input);
    const int64_t kernel = filter * volume(convolution.window, &WindowAxis::size);
    for (const auto& [input, tap] : taps) {
      append(terms.operands[0], call.tensor(0), data.toStored(plane + input),
             zeroPoints.data[static_cast<size_t>(channel)]);
      append(terms.operands[1], call.tensor(1), weights.toStored(kernel + tap),
             zeroPoints.weights[static_cast<size_t>(output)]);
    }
  }
  return terms;
}

Terms productTerms(const Call& call, size_t element, const ZeroPoints& zeroPoints) {
  const Product product(call);
  auto rest = static_cast<int64_t>(element);
  const int64_t column = takeLast(rest, product.columns);
  // A transposed operand is a stack of matrices, even where its leading axes count as rows.
  const int64_t height = product.transposesLeft() ? call.shape(0).back() : product.rows;
  const int64_t row = takeLast(rest, height);
  const auto matrixOf = [&](size_t operand, int64_t size) {
    const auto total = static_cast<int64_t>(call.tensor(operand).size());
    return rest * size % total;  // An operand with one matrix serves for all.
  };
  const std::optional<Layout>& packing = product.packing();
  const std::optional<Placement> packed = packing ? std::optional(Placement(*packing, call.shape(1))) : std::nullopt;
  const int64_t depth = product.depth;
  Terms terms{.operands = {{"", call.shape(0)}, {packing ? spell(*packing) : "", call.shape(1)}}};
  for (int64_t k = 0; k < depth; ++k) {
    const int64_t left = matrixOf(0, height * depth) + (product.transposesLeft() ? k * height + row : row * depth + k);
    const int64_t right = matrixOf(1, product.columns * depth) +
                          (product.transposesRight() ? column * depth + k : k * product.columns + column);
    append(terms.operands[0], call.tensor(0), left, zeroPoints.data[0]);
    append(terms.operands[1], call.tensor(1), packed ? packed->toStored(right) : right,
           zeroPoints.weights[static_cast<size_t>(column)]);
  }
  return terms;
}

Terms poolTerms(const Call& call, size_t element, const Pooling& pooling) {
  const Shape index = canonicalIndex(pooling.layout(), pooling.storedShape(), element);
  Terms terms{.kind = Terms::Kind::Maximum, .operands = {{spell(pooling.layout()), call.shape(0)}}};
  const Placement data(pooling.layout(), call.shape(0));
  const int64_t plane = (index[0] * pooling.channels + index[1]) * volume(pooling.window, &WindowAxis::input);
  for (const auto& tap : tapsAt(pooling.window, index, false))
    append(terms.operands[0], call.tensor(0), data.toStored(plane + tap.first));
  if (pooling.kind == PoolKind::Maximum) return terms;
  int64_t position = 0;
  for (size_t i = 0; i < pooling.window.size(); ++i) position = position * pooling.window[i].output + index[2 + i];
  terms.kind = Terms::Kind::Mean;
  terms.divisor = averageDivisor(pooling, static_cast<size_t>(position));
  return terms;
}

}  // namespace relayscope
