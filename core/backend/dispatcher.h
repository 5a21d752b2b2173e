// Evaluates one call or fused function again and again, keeping its types and its kernel for as long as the types of
// its inputs last.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "core/backend/backend.h"

namespace relayscope {

class Dispatcher {
 public:
  /// For a call. `backend` is null for the plain kernel. `invariant` tells which operands are the same in every run.
  Dispatcher(const ExprNode& call, const Backend* backend, const std::vector<bool>& invariant);
  /// For a fused function, given its request without types.
  Dispatcher(KernelRequest function, const Backend& backend) : backend_(&backend), request_(std::move(function)) {}

  /// The call's value, from the back end's kernel or else the plain one.
  Value run(std::span<const Value> operands);
  /// The function's outputs, or nothing if its nodes must be evaluated one by one.
  std::vector<Value> runFunction(std::span<const Value> inputs);

  /// The kernel that ran last.
  std::string_view kernelName() const { return kernelName_; }

 private:
  bool hasTypesOf(std::span<const Value> inputs) const;
  bool kernelDependsOnValues() const { return kernel_ && kernel_->dependsOnValues(); }
  void setTypes(std::span<const Value> inputs);
  KernelRequest requestWith(std::span<const Value> inputs) const;
  void prepareCall(std::span<const Value> operands);
  void prepareFunction(std::span<const Value> inputs);
  bool runKernel(std::span<const Value> inputs, std::span<Value> outputs);

  const Backend* backend_;
  KernelRequest request_;
  std::vector<Type> inputTypes_;
  /// Whether the types and the kernel hold for any inputs of `inputTypes_`, whatever their elements.
  bool isSettled_ = false;
  std::shared_ptr<Kernel> kernel_;
  std::string_view kernelName_ = kPlainKernel;
};

}  // namespace relayscope
