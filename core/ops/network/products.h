// The resolved geometry of a matrix product, for its shape rule and for every kernel that runs it.
#pragma once

#include <optional>

#include "core/ops/network/layout.h"

namespace relayscope {

/// nn.dense, nn.matmul, nn.batch_matmul, nn.contrib_dense_pack and their qnn forms, as a product of
/// (batch, rows, depth) and (batch, depth, columns). Extents may be kAnyExtent at load.
class Product {
 public:
  /// For operands 0 and 1. Makes every check of the shape rule.
  explicit Product(const Call& call);

  Type resultType() const { return Type::tensor(dtype, storedShape_); }

  /// These take any strides, and give views where the strides allow. An operand's batch is `batch`, or 1 if it is
  /// shared. The leading axes of a dense layer's data count as rows.
  Tensor canonicalLeft(const Tensor& stored) const;
  Tensor canonicalRight(const Tensor& stored) const;
  /// From (batch, rows, columns).
  Tensor storedOutput(const Tensor& canonical) const { return canonical.reshaped(storedShape_); }

  bool isBatched() const { return batched_; }
  bool transposesLeft() const { return transposeLeft_; }
  bool transposesRight() const { return transposeRight_; }
  const std::optional<Layout>& packing() const { return packing_; }

  int64_t batch = 1;
  int64_t rows = 1;
  int64_t depth = 1;
  int64_t columns = 1;
  /// The result's.
  DType dtype;

 private:
  bool batched_;
  bool transposeLeft_ = false;
  bool transposeRight_ = true;
  /// Of packed weights; canonically (columns, depth).
  std::optional<Layout> packing_;
  Shape storedShape_;
};

inline constexpr const char* kDenseAttributes = "units: int; out_dtype: dtype = ''";
inline constexpr const char* kDensePackAttributes = "units: int; out_dtype: dtype = ''; weight_layout: string = NC";
inline constexpr const char* kBatchMatmulAttributes =
    "out_dtype: dtype = ''; transpose_a: bool = false; transpose_b: bool = false";

/// The `operandType` of a dense layer: its weights, going by `units` and the data.
Type denseWeightType(const Call& call, size_t operand);

/// The plain kernel, on canonical operands with any strides. The result is a row-major (batch, rows, columns).
Tensor multiplyMatrices(const Tensor& left, const Tensor& right, DType dtype);

}  // namespace relayscope
