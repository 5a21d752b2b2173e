// The SIMD kernels. Each maker gives null for a call that it has no kernel for.
#pragma once

#include <functional>
#include <memory>

#include "core/backend/backend.h"
#include "core/backend/simd/producer.h"

namespace relayscope::simd {

/// `producer` computes the first member, or is null if that is elementwise too.
std::unique_ptr<Kernel> makeGroupKernel(const KernelRequest& request, std::unique_ptr<Producer> producer);

std::unique_ptr<Kernel> makePool(const Call& call);
std::unique_ptr<Kernel> makeReduction(const Call& call);
std::unique_ptr<Kernel> makeSoftmax(const Call& call);
/// `to` may be `from`.
void softmaxOfRow(const float* from, float* to, size_t length);
std::unique_ptr<Kernel> makeAttention(const Composite& composite);
std::unique_ptr<Kernel> makeNormalization(const Call& call);
/// Lets one of those take and give a narrower dtype.
std::unique_ptr<Kernel> throughFloats(std::unique_ptr<Kernel> kernel, DType dtype);

/// For float32 data: `max`, `min`, `argmax`, `argmin` and ONNX's forms of them.
std::unique_ptr<Kernel> makeExtremes(const Call& call);
std::unique_ptr<Kernel> makeDynamicQuantize();
/// `invariantParameters` says that the operands after the first are the same in every run.
std::unique_ptr<Kernel> makeRequantize(const ExprNode& node, const Call& call, bool invariantParameters);

/// A kernel from a function of the call's operands, which gives no tensor if these values need the plain kernel.
std::unique_ptr<Kernel> kernelOf(std::string_view name, std::function<Tensor(std::span<const Value>)> compute);

}  // namespace relayscope::simd
