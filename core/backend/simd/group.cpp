// The kernel of a group: a producer, elementwise members, or both.
#include <algorithm>

#include "core/backend/simd/kernels.h"

namespace relayscope::simd {
namespace {

std::vector<Tensor> operandsOf(const std::vector<size_t>& indices, std::span<const Value> inputs) {
  std::vector<Tensor> operands;
  operands.reserve(indices.size());
  for (const size_t index : indices) operands.push_back(inputs[index].tensor());
  return operands;
}

/// The input that is the producer's weights, unless something else reads it too.
size_t weightsOf(const KernelRequest& request) {
  const size_t weights = request.members[0].operands[1];
  ptrdiff_t uses = 0;
  for (const KernelRequest::Member& member : request.members) uses += std::ranges::count(member.operands, weights);
  return uses == 1 ? weights : SIZE_MAX;
}

class LoneProducer final : public Kernel {
 public:
  LoneProducer(const KernelRequest::Member& member, std::unique_ptr<Producer> producer)
      : operands_(member.operands), type_(member.type), producer_(std::move(producer)) {}

  std::string_view run(std::span<const Value> inputs, std::span<Value> outputs) override {
    const Tensor flat = Tensor::uninitialized(type_.dtype(), {elementCount(type_.shape())});
    const std::string_view name = producer_->produce(operandsOf(operands_, inputs), Destination(flat.data<float>()));
    if (!name.empty()) outputs[0] = producer_->shaped(flat);
    return name;
  }
  bool takesDeferred(size_t input) const override { return input == operands_[1] && input != operands_[0]; }

 private:
  std::vector<size_t> operands_;
  Type type_;
  std::unique_ptr<Producer> producer_;
};

class TiledGroup final : public Kernel {
 public:
  TiledGroup(const KernelRequest& request, std::unique_ptr<Producer> producer)
      : program_(request, producer != nullptr),
        firstOperands_(producer ? request.members[0].operands : std::vector<size_t>()),
        producer_(std::move(producer)),
        weights_(producer_ ? weightsOf(request) : SIZE_MAX) {
    // A view reads nothing, so one without memory shows how the producer lays out its result.
    const int64_t size = elementCount(program_.outputs[0].type.shape());
    if (producer_) order_ = orderLike(producer_->shaped(Tensor::uninitialized(DType::Float32, {}).view({size}, {1})));
  }

  std::string_view run(std::span<const Value> inputs, std::span<Value> outputs) override {
    if (!producer_) order_ = orderOfInputs(inputs);
    const TilePass pass(program_, inputs, order_);
    std::string_view name = "simd.elementwise";
    if (producer_) {
      name = producer_->produce(operandsOf(firstOperands_, inputs), Destination(pass.produced(), &pass));
    } else {
      pass.finishAll();
    }
    if (!name.empty()) pass.collect(inputs, outputs);
    return name;
  }
  bool takesDeferred(size_t input) const override { return input == weights_; }

 private:
  /// The result lies as its first full-sized operand does, so that channels stay last between convolutions.
  AxisOrder orderOfInputs(std::span<const Value> inputs) const {
    for (const TileProgram::Register& each : program_.registers) {
      if (!each.isSource()) continue;
      const Tensor& operand = inputs[each.source.input].tensor();
      if (operand.shape() == each.type.shape()) return orderLike(operand);
    }
    return {};
  }

  TileProgram program_;
  std::vector<size_t> firstOperands_;
  std::unique_ptr<Producer> producer_;
  size_t weights_;
  AxisOrder order_;
};

}  // namespace

std::unique_ptr<Kernel> makeGroupKernel(const KernelRequest& request, std::unique_ptr<Producer> producer) {
  if (producer && request.members.size() == 1)
    return std::make_unique<LoneProducer>(request.members[0], std::move(producer));
  return std::make_unique<TiledGroup>(request, std::move(producer));
}

}  // namespace relayscope::simd
