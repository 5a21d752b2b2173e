// Evaluates one call of an operator, remembering its result's type and its kernel for as long as the operands' types
// last.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "core/backend/accelerator.h"

namespace relayscope {

inline constexpr std::string_view kReferenceKernel = "reference";

class CallSite {
 public:
  /// Without an accelerator it uses the plain kernel. `fixed` tells which operands are the same in every run.
  CallSite(const ExprNode& call, const Accelerator* accelerator, std::vector<bool> fixed);

  Value run(std::span<const Value> operands);

  /// The kernel that ran last.
  std::string_view kernelName() const { return kernelName_; }

 private:
  void prepare(std::span<const Value> operands);
  void chooseKernel();

  const ExprNode& call_;
  const Accelerator* accelerator_;
  std::vector<bool> fixed_;
  std::vector<Type> operandTypes_;
  Type resultType_;
  bool dependsOnValues_ = false;
  std::unique_ptr<FastKernel> fastKernel_;
  std::string_view kernelName_ = kReferenceKernel;
};

}  // namespace relayscope
