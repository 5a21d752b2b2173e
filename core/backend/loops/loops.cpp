#include "core/backend/loops/loops.h"

#include <algorithm>

#include "core/backend/loops/evaluate/bytecode.h"
#include "core/backend/loops/lower.h"
#include "core/run/trace.h"

namespace relayscope::lower {
namespace {

/// Shape rules read no larger operand.
constexpr size_t kLargestRead = 1024;

class Kernel final : public LoopKernel {
 public:
  explicit Kernel(const LoweredRegion& lowered)
      : executable_(buildFunction({lowered.compute, Step::Scheduled})), outputTypes_(lowered.outputTypes) {}

  std::vector<Value> run(std::span<const Value> inputs) override {
    const std::vector<Tensor> tensors =
        executable_.run(flattenValue(Value::tuple(std::vector(inputs.begin(), inputs.end()))));
    auto next = tensors.cbegin();
    std::vector<Value> outputs;
    for (const Type& type : outputTypes_) outputs.push_back(assemble(type, next));
    return outputs;
  }

 private:
  Executable executable_;
  std::vector<Type> outputTypes_;
};

class Evaluator final : public Lowering {
 public:
  std::unique_ptr<LoopKernel> compile(const Program& program, const Region& region,
                                      std::span<const Value> inputs) const override {
    std::vector<Deduction> deductions;
    for (const Value& input : inputs) {
      const bool isSmall = input.isTensor() && input.tensor().size() <= kLargestRead;
      deductions.push_back({input.type(), isSmall ? input.rowMajor() : Value()});
    }
    const LoweredRegion lowered = lowerRegion(program, region, deductions);
    const std::vector<Stage>& stages = lowered.compute.stages;
    const auto externals =
        std::count_if(stages.begin(), stages.end(), [](const Stage& stage) { return stage.external; });
    if (externals == std::ssize(stages)) return nullptr;
    auto kernel = std::make_unique<Kernel>(lowered);
    kernel->name = externals == 0 ? "loops" : "loops+reference";
    kernel->dependsOnValues = lowered.compute.dependsOnValues;
    return kernel;
  }
};

}  // namespace

const Lowering& loopEvaluator() {
  static const Evaluator evaluator;
  return evaluator;
}

}  // namespace relayscope::lower
