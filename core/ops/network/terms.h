// The terms that make one element of a convolution, a pool or a matrix product.
#pragma once

#include <string>
#include <vector>

#include "core/ops/network/convolution.h"
#include "core/ops/network/pooling.h"
#include "core/ops/network/qnn/quantization.h"

namespace relayscope {

/// Term `i` is the product of each operand's value `i`. Taps that fall in the padding are left out.
struct Terms {
  enum class Kind : uint8_t { Sum, Mean, Maximum };

  struct Operand {
    /// Such as "NHWC", or empty for a plain matrix.
    std::string layout;
    Shape shape;
    /// Row-major, in the tensor as it is stored.
    std::vector<size_t> offsets{};
    /// Less any zero point.
    std::vector<double> values{};
  };

  Kind kind = Kind::Sum;
  /// The data, and then any weights. Empty if the operator cannot tell for this call.
  std::vector<Operand> operands{};
  /// For a mean. It may count padding.
  int64_t divisor = 1;
};

/// The data's by input channel, and the weights' by output channel or column.
struct ZeroPoints {
  ByChannel<int32_t> data{{0}};
  ByChannel<int32_t> weights{{0}};
};

// `element` is a row-major offset into the result as it is stored. The operands may have any strides.

Terms convolutionTerms(const Call& call, size_t element, const ZeroPoints& zeroPoints);
Terms productTerms(const Call& call, size_t element, const ZeroPoints& zeroPoints);
Terms poolTerms(const Call& call, size_t element, const Pooling& pooling);

/// One element of a tensor with any strides, by its row-major offset.
double valueAt(const Tensor& tensor, size_t offset);

}  // namespace relayscope
