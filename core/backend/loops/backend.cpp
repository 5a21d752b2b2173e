// The back end that evaluates lowered loops. Where lowering or the loops fail, it gives way to the plain kernels, which
// say better what is wrong and where, and need no room for stages.
#include "core/backend/backend.h"

#include <algorithm>

#include "core/backend/loops/evaluate/bytecode.h"
#include "core/backend/loops/lower.h"
#include "core/ir/flatten.h"

namespace relayscope::loops {
namespace {

bool isExternal(const Stage& stage) { return stage.external != nullptr; }

class LoopsKernel final : public Kernel {
 public:
  LoopsKernel(const KernelRequest& request, const Compute& compute)
      : executable_(buildFunction({compute, LoweringStep::Scheduled})),
        name_(std::ranges::any_of(compute.stages, isExternal) ? "loops+reference" : "loops"),
        dependsOnValues_(compute.dependsOnValues) {
    for (const size_t output : request.outputs) outputTypes_.push_back(request.at(output).type);
  }

  std::string_view run(std::span<const Value> inputs, std::span<Value> outputs) override {
    try {
      const std::vector<Tensor> tensors = flattenValue(Value::tuple(std::vector(inputs.begin(), inputs.end())));
      std::ranges::move(unflattenValues(outputTypes_, executable_.run(tensors)), outputs.begin());
      return name_;
    } catch (const Error& error) {
      if (error.code == ErrorCode::Internal) throw;
      return {};
    }
  }

  bool dependsOnValues() const override { return dependsOnValues_; }

 private:
  Executable executable_;
  std::vector<Type> outputTypes_;
  std::string_view name_;
  bool dependsOnValues_;
};

class LoopsBackend final : public Backend {
 public:
  bool compilesFunctions() const override { return true; }
  FusionRole roleOf(const ExprNode&, std::span<const Type>, const Type&) const override { return FusionRole::None; }

  std::unique_ptr<Kernel> compile(const KernelRequest& request) const override {
    try {
      const Compute compute = lowerRequest(request);
      if (std::ranges::all_of(compute.stages, isExternal)) return nullptr;
      return std::make_unique<LoopsKernel>(request, compute);
    } catch (const Error& error) {
      if (error.code == ErrorCode::Internal) throw;
      return nullptr;
    }
  }
};

}  // namespace
}  // namespace relayscope::loops

const relayscope::Backend& relayscope::loopsBackend() {
  static const loops::LoopsBackend backend;
  return backend;
}
