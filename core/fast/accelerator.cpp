// Chooses among the SIMD kernels.
#include "core/fast/accelerator.h"

namespace relayscope {
namespace {

class SimdAccelerator final : public Accelerator {
 public:
  FusionRole roleOf(const ExprNode&, std::span<const Type>, const Type&) const override { return FusionRole::None; }
  std::unique_ptr<FastKernel> compile(const KernelRequest&) const override { return nullptr; }
};

}  // namespace

const Accelerator& simdAccelerator(size_t /*threads*/) {
  static const SimdAccelerator accelerator;
  return accelerator;
}

}  // namespace relayscope
