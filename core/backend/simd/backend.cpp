// Chooses among the SIMD kernels.
#include "core/backend/backend.h"

#include <algorithm>

#include "core/backend/simd/kernels.h"
#include "core/backend/simd/requests.h"
#include "core/backend/simd/stored_weights.h"
#include "core/backend/simd/tile_conversions.h"
#include "core/backend/simd/tile_members.h"
#include "core/base/half_arrays.h"
#include "core/ir/composite.h"

namespace relayscope::simd {
namespace {

/// Not so a deformable convolution or an einsum.
bool isDataTimesWeight(const Operator* op) { return op->operands.find(OperandRole::Weight) == 1; }

bool isConvolution(const Operator* op) {
  return is(op, CostRule::Convolution, CostRule::TransposedConvolution) && isDataTimesWeight(op);
}

bool isProduct(const Operator* op) { return is(op, CostRule::Product) && isDataTimesWeight(op); }

bool hasBlockedResult(const Call& call) {
  const std::string& layout = call.text(call.has("out_layout") ? "out_layout" : "data_layout");
  return layout.find_first_of("0123456789") != std::string::npos;
}

/// For a call that can be computed in float32, whatever its own dtype.
std::unique_ptr<Kernel> makeFloatKernel(const Call& call, std::span<const Type> operands) {
  const Operator* op = &call.op();
  const DType dtype = call.result().dtype();
  const bool picksBytes = is(op, Computation::Maximum) && isInteger(dtype) && bytesPerElement(dtype) == 1;
  if (dtype != DType::Float32 && !isHalf(dtype) && !picksBytes) return nullptr;
  if (std::any_of(operands.begin(), operands.end(), [&](const Type& type) { return type.dtype() != dtype; }))
    return nullptr;
  if (is(op, Family::Pooling)) return makePool(call);
  // A sum of 16-bit floats rounds at every step.
  if (is(op, Family::Reduction)) return dtype == DType::Float32 ? makeReduction(call) : nullptr;
  if (op->name == "nn.softmax") return makeSoftmax(call);
  if (is(op, Computation::Standardize) && is(op, CostRule::OwnStatistics)) return makeNormalization(call);
  return nullptr;
}

class FunctionKernel final : public Kernel {
 public:
  FunctionKernel(std::string_view name, std::function<Tensor(std::span<const Value>)> compute)
      : name_(name), compute_(std::move(compute)) {}

  std::string_view run(std::span<const Value> inputs, std::span<Value> outputs) override {
    outputs[0] = compute_(inputs);
    return outputs[0] ? name_ : std::string_view();
  }

 private:
  std::string_view name_;
  std::function<Tensor(std::span<const Value>)> compute_;
};

class SimdBackend final : public Backend {
 public:
  bool compilesFunctions() const override { return false; }

  FusionRole roleOf(const ExprNode& call, std::span<const Type> operands, const Type& result) const override {
    if (isElementwise(call, operands, result)) return FusionRole::Elementwise;
    if (!hasElements(result) || !tiles::holds(result.dtype())) return FusionRole::None;
    const bool castsNothing = is(call.op, Computation::Cast) && operands[0].dtype() == result.dtype();
    if (is(call.op, AxisRule::Reshaped) || castsNothing) return FusionRole::Reshape;
    if (bytesPerElement(result.dtype()) != sizeof(float)) return FusionRole::None;
    if (isProduct(call.op)) return FusionRole::Product;
    const bool convolves = isConvolution(call.op) && !hasBlockedResult(Call(*call.op, call.attributes, operands, {}));
    return convolves ? FusionRole::Convolution : FusionRole::None;
  }

  std::unique_ptr<Kernel> compile(const KernelRequest& request) const override {
    const KernelRequest::Member& first = request.members[0];
    const Operator* op = first.expr->op;
    const MemberCall call(request, first);
    if (isElementwise(*first.expr, call.types(), first.type)) {
      // A single element is quicker in the plain kernel.
      const bool isSingle =
          request.members.size() == 1 && first.type.isTensor() && elementCount(first.type.shape()) == 1;
      return isSingle ? nullptr : makeGroupKernel(request, nullptr);
    }
    const auto isInvariant = [&](size_t operand) { return request.inputs[operand].invariant; };
    if (isConvolution(op) || isProduct(op)) {
      // Quantised weights are packed less their zero point.
      const std::optional<size_t> zeroPoint = op->operands.find(OperandRole::ZeroPoint, 1);
      const bool invariantWeights =
          isInvariant(first.operands[1]) && (!zeroPoint || isInvariant(first.operands[*zeroPoint]));
      auto producer = (isProduct(op) ? makeProduct : makeConvolution)(*call, invariantWeights);
      return producer ? makeGroupKernel(request, std::move(producer)) : nullptr;
    }
    if (first.operands.empty() || !std::all_of(call.types().begin(), call.types().end(), hasElements)) return nullptr;
    if (is(op, Family::Reduction) && is(op, Computation::Maximum, Computation::Minimum, Computation::Order)) {
      return isFloats(call.types()[0]) ? makeExtremes(*call) : nullptr;
    }
    if (op->name == "onnx.dynamic_quantize") return makeDynamicQuantize();
    if (op->name == "qnn.requantize") {
      return makeRequantize(*first.expr, *call,
                            std::all_of(first.operands.begin() + 1, first.operands.end(), isInvariant));
    }
    return hasElements(first.type) ? throughFloats(makeFloatKernel(*call, call.types()), first.type.dtype()) : nullptr;
  }

  std::unique_ptr<Kernel> compileWhole(const Composite& composite) const override {
    return composite.kind == Composite::Kind::BlockWeights ? makeBlockWeights(composite) : makeAttention(composite);
  }

  std::unique_ptr<Kernel> keepStored(const ExprNode& call) const override { return makeStoredWeights(call); }
};

}  // namespace

std::unique_ptr<Kernel> kernelOf(std::string_view name, std::function<Tensor(std::span<const Value>)> compute) {
  return std::make_unique<FunctionKernel>(name, std::move(compute));
}

}  // namespace relayscope::simd

const relayscope::Backend& relayscope::simdBackend(size_t threads) {
  static const simd::SimdBackend backend;
  simd::startThreads(threads);
  return backend;
}
