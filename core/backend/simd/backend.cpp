// Chooses among the SIMD kernels.
#include "core/backend/backend.h"

#include <algorithm>

#include "core/backend/simd/group.h"
#include "core/backend/simd/kernels.h"
#include "core/backend/simd/requests.h"

namespace relayscope::simd {
namespace {

bool among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

bool isConvolution(std::string_view name) {
  return among(
      name, {"nn.conv1d", "nn.conv2d", "nn.conv3d", "nn.conv1d_transpose", "nn.conv2d_transpose", "nn.conv3d_transpose",
             "nn.contrib_conv2d_NCHWc", "nn.contrib_depthwise_conv2d_NCHWc", "qnn.conv2d"});
}

bool isProduct(std::string_view name) {
  return among(name,
               {"nn.dense", "nn.matmul", "nn.batch_matmul", "nn.contrib_dense_pack", "qnn.dense", "qnn.batch_matmul"});
}

bool isPool(std::string_view name) {
  if (among(name, {"onnx.max_pool_values", "onnx.avg_pool"})) return true;
  return name.starts_with("nn.") &&
         (name.ends_with("_pool1d") || name.ends_with("_pool2d") || name.ends_with("_pool3d"));
}

bool hasBlockedResult(const Call& call) {
  const std::string& layout = call.text(call.has("out_layout") ? "out_layout" : "data_layout");
  return layout.find_first_of("0123456789") != std::string::npos;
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
    if (!isFloats(result)) return FusionRole::None;
    if (isReshape(call)) return FusionRole::Reshape;
    if (isProduct(call.symbol)) return FusionRole::Product;
    const bool convolves =
        isConvolution(call.symbol) && !hasBlockedResult(Call(*call.op, call.attributes, operands, {}));
    return convolves ? FusionRole::Convolution : FusionRole::None;
  }

  std::unique_ptr<Kernel> compile(const KernelRequest& request) const override {
    const KernelRequest::Member& first = request.members[0];
    const std::string& name = first.expr->symbol;
    const MemberCall call(request, first);
    if (isElementwise(*first.expr, call.types(), first.type)) return makeGroupKernel(request, nullptr);
    const auto isInvariant = [&](size_t operand) { return request.inputs[operand].invariant; };
    if (isConvolution(name) || isProduct(name)) {
      // Quantised weights are packed less their zero point, which is the fourth operand.
      const bool invariantWeights =
          isInvariant(first.operands[1]) && (first.operands.size() == 2 || isInvariant(first.operands[3]));
      auto producer = (isProduct(name) ? makeProduct : makeConvolution)(*call, invariantWeights);
      return producer ? makeGroupKernel(request, std::move(producer)) : nullptr;
    }
    if (first.operands.empty()) return nullptr;
    if (!isFloats(first.type)) {
      return makeIntegerKernel(*first.expr, *call,
                               std::all_of(first.operands.begin() + 1, first.operands.end(), isInvariant));
    }
    if (!std::all_of(call.types().begin(), call.types().end(), isFloats)) return nullptr;
    if (isPool(name)) return makePool(*call);
    if (among(name, {"sum", "mean", "variance"})) return makeReduction(*call);
    if (name == "nn.softmax") return makeSoftmax(*call);
    if (among(name, {"nn.layer_norm", "nn.group_norm", "nn.instance_norm"})) return makeNormalization(*call);
    return nullptr;
  }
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
