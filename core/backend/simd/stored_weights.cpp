#include "core/backend/simd/stored_weights.h"

#include <algorithm>
#include <bit>

#include "core/backend/simd/matrix.h"
#include "core/backend/simd/packing.h"
#include "core/backend/simd/parallel.h"
#include "core/backend/simd/simd.h"
#include "core/base/half_arrays.h"
#include "core/ir/composite.h"
#include "core/ops/loops/memory_order.h"

namespace relayscope::simd {
namespace {

constexpr std::string_view kName = "simd.stored-weights";

/// It stays deferred if it can.
Tensor inRowMajor(const Tensor& tensor) { return tensor.isRowMajor() ? tensor : tensor.rowMajor(); }

/// Floats that lie as the stored tensor does, so that a transposed one is not copied. `sourceOf(dense, position)` is
/// given it as a row-major one, with `axis` at `position`.
template <class SourceOf>
Tensor deferLike(const Tensor& stored, size_t axis, const SourceOf& sourceOf) {
  const AxisOrder order = orderLike(stored);
  const Tensor dense = inRowMajor(order.empty() ? stored : stored.transposed(order));
  if (!order.empty()) axis = static_cast<size_t>(std::ranges::find(order, static_cast<int64_t>(axis)) - order.begin());
  const Tensor floats = Tensor::deferred(DType::Float32, dense.shape(), sourceOf(dense, axis));
  return order.empty() ? floats : floats.transposed(inverseOrder(order));
}

class Deferring : public Kernel {
 public:
  std::string_view run(std::span<const Value> inputs, std::span<Value> outputs) final {
    if (!std::ranges::all_of(inputs, &Value::isTensor)) return {};
    outputs[0] = defer(inputs);
    return outputs[0] ? kName : std::string_view();
  }
  bool takesDeferred(size_t /*input*/) const final { return true; }

 private:
  virtual Tensor defer(std::span<const Value> inputs) const = 0;
};

class DeferredCast final : public Deferring {
  Tensor defer(std::span<const Value> inputs) const override {
    if (!isHalf(inputs[0].tensor().dtype())) return {};
    return deferLike(inputs[0].tensor(), 0,
                     [](const Tensor& halves, size_t /*axis*/) { return std::make_shared<HalfWeights>(halves); });
  }
};

class DeferredDequantize final : public Deferring {
 public:
  explicit DeferredDequantize(const ExprNode& call) : call_(call) {}

 private:
  Tensor defer(std::span<const Value> inputs) const override {
    const Tensor& levels = inputs[0].tensor();
    if (levels.dtype() != DType::Int8 && levels.dtype() != DType::UInt8) return {};
    const std::vector<Type> types = {inputs[0].type(), inputs[1].type(), inputs[2].type()};
    const std::vector<Value> values = {inputs[0], inputs[1].rowMajor(), inputs[2].rowMajor()};
    const Call call(*call_.op, call_.attributes, types, values);
    Quantization quantization = Quantization::of(call, 1, call.integer("axis"), call.rank(0));
    return deferLike(levels, quantization.axis, [&](const Tensor& dense, size_t axis) {
      quantization.axis = axis;
      return std::make_shared<ByteWeights>(dense, quantization);
    });
  }

  const ExprNode& call_;
};

class DeferredBlocks final : public Deferring {
 public:
  explicit DeferredBlocks(const Composite& composite) : attributes_(composite.attributes) {}

 private:
  size_t count(std::string_view name) const { return static_cast<size_t>(findAttribute(attributes_, name)->whole); }

  Tensor defer(std::span<const Value> inputs) const override {
    const auto weights = std::make_shared<BlockWeights>();
    weights->bits = count("bits");
    weights->block = count("block_size");
    weights->depth = count("K");
    if (!std::has_single_bit(weights->block) || weights->block < kLanes || weights->depth % kLanes != 0) return {};
    const auto columns = static_cast<int64_t>(count("N"));
    const auto rowsOf = [&](size_t input) {
      const Tensor& tensor = inputs[input].tensor();
      return inRowMajor(tensor).reshaped({columns, static_cast<int64_t>(tensor.size()) / columns});
    };
    weights->levels = rowsOf(0);
    weights->scales = rowsOf(1);
    if (inputs.size() > 2) weights->zeroPoints = rowsOf(2);
    if (weights->levels.dtype() != DType::UInt8) return {};
    return Tensor::deferred(DType::Float32, {columns, static_cast<int64_t>(weights->depth)}, weights);
  }

  const Attributes& attributes_;
};

}  // namespace

void HalfWeights::read(std::span<uint8_t> target) const {
  const Tensor all = halves.loaded();
  widenHalves(all.dtype(), all.data<uint16_t>(), reinterpret_cast<float*>(target.data()), all.size());
}

bool HalfWeights::isFinite() const {
  const Buffer::FormKey key = {static_cast<int64_t>(halves.offset()), static_cast<int64_t>(halves.size())};
  return *std::static_pointer_cast<const bool>(halves.buffer().derivedForm(key, [&] {
    constexpr uint16_t kExponent = 0x7c00;
    const Tensor all = halves.loaded();
    uint16_t largest = 0;
    for (const uint16_t bits : std::span(all.data<uint16_t>(), all.size()))
      largest = std::max<uint16_t>(largest, bits & kExponent);
    return std::make_shared<const bool>(largest != kExponent);
  }));
}

void ByteWeights::read(std::span<uint8_t> target) const {
  const Tensor all = levels.loaded();
  const bool isUniform = quantization.scales.isUniform() && quantization.zeroPoints.isUniform();
  const size_t channels = isUniform ? 1 : static_cast<size_t>(all.shape()[quantization.axis]);
  const size_t run = isUniform ? all.size() : static_cast<size_t>(elementCount(all.shape(), quantization.axis + 1));
  const auto decode = [&](const auto* from) {
    auto* to = reinterpret_cast<float*>(target.data());
    for (size_t first = 0, channel = 0; first < all.size();
         first += run, channel = channel + 1 == channels ? 0 : channel + 1) {
      const int64_t zeroPoint = quantization.zeroPoints[channel];
      const float scale = quantization.scales[channel];
      for (size_t i = first; i < first + run; ++i)
        to[i] = static_cast<float>(static_cast<int32_t>(from[i] - zeroPoint)) * scale;
    }
  };
  all.dtype() == DType::Int8 ? decode(all.data<int8_t>()) : decode(all.data<uint8_t>());
}

void BlockWeights::read(std::span<uint8_t> target) const {
  const std::unique_ptr<Matrix> matrix = matrixOf(*this);
  const Scratch panels(matrix->panelFloats(Matrix::kBand), 1);
  const Scratch scratch(matrix->scratchFloats, 1);
  auto* to = reinterpret_cast<float*>(target.data());
  for (size_t column = 0; column < matrix->columns; ++column) {
    const size_t place = column % Matrix::kBand;
    if (place == 0) matrix->pack({0, column, Matrix::kBand, scratch.of(0)}, panels.of(0));
    const float* from = panels.of(0) + place / kPanelColumns * matrix->panelFloats(1) + place % kPanelColumns;
    for (size_t k = 1; k <= depth; ++k) *to++ = from[k * kPanelColumns];
  }
}

std::unique_ptr<Kernel> makeStoredWeights(const ExprNode& call) {
  if (is(call.op, Computation::Cast) && call.operands.size() == 1) return std::make_unique<DeferredCast>();
  const bool dequantizes = is(call.op, QuantizationRule::Dequantizes) && call.operands.size() == 3;
  return dequantizes ? std::make_unique<DeferredDequantize>(call) : nullptr;
}

std::unique_ptr<Kernel> makeBlockWeights(const Composite& composite) {
  return std::make_unique<DeferredBlocks>(composite);
}

}  // namespace relayscope::simd
