#include "core/backend/dispatcher.h"

#include <algorithm>

#include "core/backend/kernel_nodes.h"

namespace relayscope {
namespace {

/// Shape rules read small operands only, and expect them in row-major order.
bool isSmall(const Value& value) {
  constexpr size_t kLargestRead = 1024;
  return value.isTensor() && value.tensor().size() <= kLargestRead;
}

}  // namespace

Dispatcher::Dispatcher(const ExprNode& call, const Backend* backend, const std::vector<bool>& invariant)
    : backend_(backend), request_{{}, {{{}, &call}}, {invariant.size()}} {
  for (size_t i = 0; i < invariant.size(); ++i) {
    request_.inputs.push_back({{}, invariant[i], invariant[i] && call.operands[i]->value});
    request_.members[0].operands.push_back(i);
  }
}

Value Dispatcher::run(std::span<const Value> operands) {
  if (!isSettled_ || !hasTypesOf(operands)) prepareCall(operands);
  if (Value result; runKernel(operands, {&result, 1})) return result;
  const KernelRequest::Member& call = request_.members[0];
  return runPlainKernel(*call.expr, inputTypes_, operands, call.type);
}

std::vector<Value> Dispatcher::runFunction(std::span<const Value> inputs) {
  if (!isSettled_ || !hasTypesOf(inputs)) prepareFunction(inputs);
  std::vector<Value> outputs(request_.outputs.size());
  if (!runKernel(inputs, outputs)) outputs.clear();
  return outputs;
}

bool Dispatcher::runKernel(std::span<const Value> inputs, std::span<Value> outputs) {
  const std::string_view name = kernel_ ? runLoaded(*kernel_, inputs, outputs) : std::string_view();
  kernelName_ = name.empty() ? kPlainKernel : name;
  return !name.empty();
}

bool Dispatcher::hasTypesOf(std::span<const Value> inputs) const {
  return std::equal(inputs.begin(), inputs.end(), inputTypes_.begin(), inputTypes_.end(),
                    [](const Value& value, const Type& type) { return value.hasType(type); });
}

void Dispatcher::prepareCall(std::span<const Value> operands) {
  KernelRequest::Member& member = request_.members[0];
  if (member.expr->op == nullptr) fail(ErrorCode::Operator, "this operator cannot be run here");
  isSettled_ = false;
  const Type before = std::exchange(member.type, {});  // If the rule fails, nothing stale is left.
  const bool sameTypes = !before.isUnknown() && hasTypesOf(operands);
  if (!sameTypes) setTypes(operands);
  std::vector<Value> values;
  for (const Value& operand : operands) {
    require(inputTypes_[values.size()].isTensorial(), "argument ", values.size() + 1, " must be a tensor");
    values.push_back(isSmall(operand) ? operand.rowMajor() : operand);
  }
  const Call call(*member.expr->op, member.expr->attributes, inputTypes_, values);
  const Type result = member.expr->op->type(call);
  if (!sameTypes || !(result == before) || kernelDependsOnValues()) {
    kernel_.reset();
    if (backend_ != nullptr && result.isStatic()) {
      KernelRequest request = requestWith(values);
      request.members[0].type = result;
      kernel_ = backend_->compile(request);
    }
  }
  member.type = result;
  isSettled_ = !call.consultedValues() && !kernelDependsOnValues();
}

void Dispatcher::prepareFunction(std::span<const Value> inputs) {
  isSettled_ = false;
  kernel_.reset();
  setTypes(inputs);
  try {
    KernelRequest request = requestWith(inputs);
    if (!deduceMembers(request)) kernel_ = backend_->compile(request);
  } catch (const Error& error) {
    // The node that is at fault will say so when it is evaluated alone.
    if (error.code == ErrorCode::Internal) throw;
  }
  isSettled_ = kernel_ && !kernelDependsOnValues();
}

void Dispatcher::setTypes(std::span<const Value> inputs) {
  inputTypes_.clear();
  for (const Value& input : inputs) inputTypes_.push_back(input.type());
}

/// A copy, so that the values are not held beyond the compilation.
KernelRequest Dispatcher::requestWith(std::span<const Value> inputs) const {
  KernelRequest request = request_;
  for (size_t i = 0; i < inputs.size(); ++i) {
    request.inputs[i].type = inputTypes_[i];
    if (isSmall(inputs[i])) request.inputs[i].value = inputs[i].rowMajor();
  }
  return request;
}

}  // namespace relayscope
