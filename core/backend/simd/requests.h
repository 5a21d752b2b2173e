// Looking at the calls in a kernel request.
#pragma once

#include <vector>

#include "core/backend/backend.h"
#include "core/base/elements.h"
#include "core/base/limits.h"
#include "core/ir/deduce.h"

namespace relayscope::simd {

/// A tensor with at least one element. One that as float32 is beyond the limit, and whose size may not even fit a
/// size_t, is left to the plain kernel.
inline bool hasElements(const Type& type) {
  if (!type.isTensor()) return false;
  const int64_t count = elementCount(type.shape());
  return count > 0 && count <= limits::kTensorBytes / static_cast<int64_t>(sizeof(float));
}

inline bool isFloats(const Type& type) { return hasElements(type) && type.dtype() == DType::Float32; }

/// For a clip or a relu: what the plain kernel makes of the two extremes, so that both kernels have the same bounds.
inline std::pair<double, double> clampBounds(const ExprNode& call, DType dtype) {
  const double most = isFloat(dtype) ? __builtin_inf() : highestValue(dtype);
  const Value extremes = tensorOf<double>(dtype, {2}, {isFloat(dtype) ? -most : lowestValue(dtype), most});
  const Type type = extremes.type();
  const Tensor bounds = runPlainKernel(call, {&type, 1}, {&extremes, 1}, type).tensor();
  return {elementAt<double>(bounds, 0), elementAt<double>(bounds, 1)};
}

/// A member as its shape rule saw it.
class MemberCall {
 public:
  MemberCall(const KernelRequest& request, const KernelRequest::Member& member)
      : types_(typesOf(request, member)), call_(*member.expr->op, member.expr->attributes, types_, {}, member.type) {}
  MemberCall(const MemberCall&) = delete;
  MemberCall& operator=(const MemberCall&) = delete;

  const Call& operator*() const { return call_; }
  const Call* operator->() const { return &call_; }
  std::span<const Type> types() const { return types_; }

 private:
  static std::vector<Type> typesOf(const KernelRequest& request, const KernelRequest::Member& member) {
    std::vector<Type> types;
    types.reserve(member.operands.size());
    for (const size_t operand : member.operands) types.push_back(request.at(operand).type);
    return types;
  }

  std::vector<Type> types_;
  Call call_;
};

}  // namespace relayscope::simd
