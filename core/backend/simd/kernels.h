// The kernels that stand alone, outside any group. Each maker gives null for a call that it has no kernel for.
#pragma once

#include <functional>
#include <memory>

#include "core/backend/accelerator.h"
#include "core/ir/call.h"

namespace relayscope::fast {

std::unique_ptr<FastKernel> makePool(const Call& call);
std::unique_ptr<FastKernel> makeReduction(const Call& call);
std::unique_ptr<FastKernel> makeSoftmax(const Call& call);
std::unique_ptr<FastKernel> makeNormalization(const Call& call);
/// `fixedParameters` says that the operands after the first are the same in every run.
std::unique_ptr<FastKernel> makeIntegerKernel(const ExprNode& node, const Call& call, bool fixedParameters);

/// A kernel from a function of the call's operands, which gives no tensor if these values need the plain kernel.
std::unique_ptr<FastKernel> kernelOf(std::string_view name, std::function<Tensor(std::span<const Value>)> compute);

}  // namespace relayscope::fast
