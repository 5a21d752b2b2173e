// The resolved geometry of a pool, for its shape rule and for every kernel that runs it.
#pragma once

#include "core/ops/network/layout.h"
#include "core/ops/network/window.h"

namespace relayscope {

enum class PoolKind : uint8_t { Maximum, Average };

/// A pool on a canonical (N, C, spatial...) tensor. Extents may be kAnyExtent at load.
struct PoolingGeometry {
  PoolKind kind = PoolKind::Maximum;
  int64_t batch = 1;
  int64_t channels = 1;
  /// A global pool, or an adaptive one along an axis that its output divides, has an ordinary window there.
  Window window;
  /// Whether an average's divisor counts the declared padding. It never counts the overhang.
  bool countIncludePad = false;
  /// Whether an average of integers wraps its sum and divisor in their dtype, as in TVM. Windowed pools of
  /// 8 or 16 bits, which TVM cannot run, do not.
  bool wraps = false;
  /// Whether a maximum starts from minus infinity, as in ONNX, and not from the lowest finite value. Only the SIMD
  /// kernel reads this.
  bool fromInfinity = false;

  Shape outputShape() const { return shapeOf({batch, channels}, window, &WindowAxis::output); }
};

/// The geometry and layout of any pool: windowed, adaptive or global, and qnn.avg_pool2d.
class Pooling : public PoolingGeometry {
 public:
  /// Makes every check of the shape rule. The data is the given operand.
  explicit Pooling(const Call& call, size_t operand = 0);
  Pooling(PoolingGeometry geometry, Layout layout) : PoolingGeometry(std::move(geometry)), layout_(std::move(layout)) {}

  const Layout& layout() const { return layout_; }
  Shape storedShape() const { return layout_.storedShape(outputShape()); }

  /// These take any strides, and give views unless the layout is blocked.
  Tensor canonicalData(const Tensor& stored) const { return layout_.toCanonical(stored); }
  Tensor storedOutput(const Tensor& canonical) const { return layout_.fromCanonical(canonical); }

 private:
  Layout layout_;
};

/// The attributes of a windowed pool over `rank` spatial axes.
std::string poolAttributes(PoolKind kind, size_t rank);

/// What an average divides by at a row-major output position; at least 1.
int64_t averageDivisor(const PoolingGeometry& geometry, size_t position);

/// The plain kernel, on a canonical tensor with any strides. The result is canonical and row-major.
/// A maximum starts from the lowest finite value, and NaN beats everything.
Tensor pool(const PoolingGeometry& geometry, const Tensor& data);

}  // namespace relayscope
