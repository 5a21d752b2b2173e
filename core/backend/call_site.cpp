#include "core/backend/call_site.h"

#include <algorithm>
#include <numeric>

#include "core/ir/deduce.h"

namespace relayscope {

CallSite::CallSite(const ExprNode& call, const Accelerator* accelerator, std::vector<bool> fixed)
    : call_(call), accelerator_(accelerator), fixed_(std::move(fixed)) {}

Value CallSite::run(std::span<const Value> operands) {
  prepare(operands);
  if (fastKernel_) {
    Value result;
    kernelName_ = fastKernel_->run(operands, {&result, 1});
    if (!kernelName_.empty()) return result;
  }
  kernelName_ = kReferenceKernel;
  return runPlainKernel(call_, operandTypes_, operands, resultType_);
}

void CallSite::prepare(std::span<const Value> operands) {
  if (call_.op == nullptr) fail(ErrorCode::Operator, "this operator cannot be run here");
  const bool sameTypes = !resultType_.isUnknown() &&
                         std::equal(operands.begin(), operands.end(), operandTypes_.begin(), operandTypes_.end(),
                                    [](const Value& value, const Type& type) { return value.hasType(type); });
  if (sameTypes && !dependsOnValues_) return;

  const Type before = std::exchange(resultType_, {});  // If the rule fails, nothing stale is left.
  if (!sameTypes) {
    operandTypes_.clear();
    for (const Value& operand : operands) {
      operandTypes_.push_back(operand.type());
      require(operandTypes_.back().isTensorial(), "argument ", operandTypes_.size(), " must be a tensor");
    }
  }
  // Shape rules read small operands only, and expect them in row-major order.
  constexpr size_t kLargestRead = 1024;
  std::vector<Value> readable(operands.begin(), operands.end());
  for (Value& operand : readable) {
    if (operand.isTensor() && operand.tensor().size() <= kLargestRead) operand = operand.rowMajor();
  }
  const Call call(*call_.op, call_.attributes, operandTypes_, readable);
  const Type result = call_.op->type(call);
  dependsOnValues_ = call.consultedValues();
  if (!sameTypes || !(result == before)) {
    fastKernel_.reset();
    resultType_ = result;
    chooseKernel();
  }
  resultType_ = result;
}

void CallSite::chooseKernel() {
  if (accelerator_ == nullptr || !resultType_.isStatic()) return;
  KernelRequest request;
  for (size_t i = 0; i < operandTypes_.size(); ++i) request.inputs.push_back({operandTypes_[i], fixed_[i]});
  std::vector<size_t> operands(operandTypes_.size());
  std::iota(operands.begin(), operands.end(), size_t{0});
  request.members.push_back({&call_, std::move(operands), resultType_});
  request.outputs = {0};
  fastKernel_ = accelerator_->compile(request);
}

}  // namespace relayscope
