// Weights in the order in which the microkernels read them.
//
// The elements are 32-bit words: floats, or for the integer kernels pairs of int16s.
#pragma once

#include <functional>
#include <memory>

#include "core/base/tensor.h"

namespace relayscope::simd {

/// The tile of the result that a matrix microkernel computes.
inline constexpr size_t kTileRows = 4;
inline constexpr size_t kPanelColumns = 8;

/// Of `count` floats. It is infinite if there is a NaN.
float largestMagnitude(const float* values, size_t count);

/// Matrices as panels of kPanelColumns columns. A panel is a row of zeros, where XNNPACK expects a bias, and then a row
/// for each step of the depth. A bias is never folded in, since the program adds it on a line of its own.
struct Packed {
  /// Zeroed but for the weights, which the caller fills in.
  Packed(size_t matrices, size_t depth, size_t columns, size_t panelColumns = kPanelColumns);

  float* panel(size_t matrix, size_t column) const {
    return words.data<float>() + matrix * matrixWords + column / panelColumns * panelWords;
  }
  /// Of floats. It is found when first asked for.
  bool isFinite() const;

  size_t depth;
  size_t columns;
  size_t panelColumns;
  size_t panelWords;
  size_t matrixWords;
  Tensor words;

 private:
  mutable int finite_ = -1;
};

/// From (matrices, columns, depth...), with any strides.
Packed packMatrices(const Tensor& weights, size_t panelColumns = kPanelColumns);

/// Tells the packed forms of one tensor apart.
enum class Packing : uint8_t { Product, Convolution, Depthwise, Transposed, Winograd, WinogradCheck, Levels, Bytes };

/// What `pack` gives. For invariant weights it is kept with their buffer, under `kind`, the tensor's geometry and
/// `details`, which must hold all else that it depends on.
std::shared_ptr<const Packed> packedForm(const Tensor& weights, bool invariant, Packing kind, Buffer::FormKey details,
                                         const std::function<Packed()>& pack);

/// The same for invariant weights that can do without, and whose form has about that many bytes. All such forms
/// together get a fixed allowance, so that a large model's weights are held only once. Null if it has no room.
std::shared_ptr<const Packed> spareForm(const Tensor& weights, Packing kind, Buffer::FormKey details, size_t bytes,
                                        const std::function<std::shared_ptr<const Packed>()>& pack);

}  // namespace relayscope::simd
