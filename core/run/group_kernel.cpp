#include "core/run/group_kernel.h"

#include <algorithm>

#include "core/run/fusion.h"

namespace relayscope {
namespace {

std::unique_ptr<Kernel> compileGroup(const KernelRequest& request, const Backend& backend) {
  return isGroup(request, backend) ? backend.compile(request) : nullptr;
}

class LateKernel final : public Kernel {
 public:
  LateKernel(KernelRequest request, const Backend& backend) : request_(std::move(request)), backend_(backend) {}

  std::string_view run(std::span<const Value> inputs, std::span<Value> outputs) override {
    const auto fits = [](const Value& value, const KernelRequest::Input& input) { return value.hasType(input.type); };
    if (!isCompiled_ || !std::ranges::equal(inputs, request_.inputs, fits)) compileFor(inputs);
    return kernel_ ? runLoaded(*kernel_, inputs, outputs) : std::string_view();
  }
  bool takesDeferred(size_t /*input*/) const override { return true; }

 private:
  void compileFor(std::span<const Value> inputs) {
    kernel_.reset();
    isCompiled_ = true;
    for (size_t i = 0; i < inputs.size(); ++i) request_.inputs[i].type = inputs[i].type();
    try {
      if (!deduceMembers(request_)) kernel_ = compileGroup(request_, backend_);
    } catch (const Error& error) {
      // The node that is at fault will say so when it is evaluated alone.
      if (error.code == ErrorCode::Internal) throw;
    }
  }

  KernelRequest request_;
  const Backend& backend_;
  bool isCompiled_ = false;
  std::unique_ptr<Kernel> kernel_;
};

}  // namespace

std::unique_ptr<Kernel> compileStep(const Plan& plan, const Step& step) {
  KernelRequest request = plan.requestFor(step);
  bool isStatic = true;
  for (size_t i = 0; i < step.inputs.size(); ++i)
    isStatic &= (request.inputs[i].type = plan.deductions[step.inputs[i]].type).isStatic();
  for (KernelRequest::Member& member : request.members)
    isStatic &= (member.type = plan.deductions[member.node].type).isStatic();
  if (isStatic) return compileGroup(request, *plan.key.backend);
  return std::make_unique<LateKernel>(std::move(request), *plan.key.backend);
}

}  // namespace relayscope
