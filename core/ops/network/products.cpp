// Matrix products: dense layers, packed or not, and batches of products.
#include "core/ops/network/products.h"

#include <algorithm>

#include "core/ops/loops/rules.h"
#include "core/ops/network/dot_products.h"
#include "core/ops/network/families.h"
#include "core/ops/network/terms.h"

namespace relayscope {
namespace {

/// Columns are widened this many elements at a time, which keeps them in the cache and large weights out of memory.
constexpr size_t kPanelElements = size_t{1} << 15;

bool flagOr(const Call& call, std::string_view name, bool fallback) {
  return call.op().findSpec(name) != nullptr ? call.flag(name) : fallback;
}

Shape swapLastTwo(Shape shape, bool swap) {
  if (swap) std::swap(shape[shape.size() - 2], shape.back());
  return shape;
}

Tensor swapLastTwo(const Tensor& tensor, bool swap) {
  return tensor.view(swapLastTwo(tensor.shape(), swap), swapLastTwo(tensor.strides(), swap));
}

/// Old releases do not name the packing, which the shape then tells.
Layout packingOf(const Call& call) {
  const Shape& shape = call.shape(1);
  if (call.text("weight_layout") != "NC" || shape.size() != 3 || shape[2] == 0)
    return Layout::of(call, "weight_layout");
  return {concat("NC", std::max<int64_t>(shape[2], 1), "n"), "NC"};
}

template <class T>
void multiplyBatches(const Tensor& left, const Tensor& rightTransposed, const Tensor& result) {
  const auto rows = static_cast<size_t>(result.shape()[1]);
  const auto columns = static_cast<size_t>(result.shape()[2]);
  const auto depth = static_cast<size_t>(left.shape()[2]);
  const size_t panelColumns = std::min(columns, std::max<size_t>(kPanelElements / depth / 4, 1) * 4);
  std::vector<T> matrix(rows * depth);
  std::vector<T> panel(panelColumns * depth);
  std::vector<T> sums(rows * columns);
  for (size_t batch = 0; batch < static_cast<size_t>(result.shape()[0]); ++batch) {
    readElements<T>(left, left.shape()[0] == 1 ? 0 : batch * matrix.size(), matrix);
    const size_t origin = rightTransposed.shape()[0] == 1 ? 0 : batch * columns;
    for (size_t first = 0; first < columns; first += panelColumns) {
      const size_t count = std::min(panelColumns, columns - first);
      readElements<T>(rightTransposed, (origin + first) * depth, std::span(panel).first(count * depth));
      dotProducts<T>({matrix.data(), rows}, {panel.data(), count}, depth, &sums[first], columns);
    }
    writeElements<T>(result, batch * sums.size(), sums);
  }
}

Type productType(const Call& call) {
  if (!call.has("out_dtype") && isFloat(call.dtype(0)) != isFloat(call.dtype(1))) call.commonDType(0, 1);
  return Product(call).resultType();
}

Value productKernel(const Call& call) {
  const Product product(call);
  return product.storedOutput(
      multiplyMatrices(product.canonicalLeft(call.tensor(0)), product.canonicalRight(call.tensor(1)), product.dtype));
}

void addProduct(Registry& registry, std::string_view name, std::string_view attributes,
                Type (*operandType)(const Call&, size_t) = nullptr) {
  declare(registry, {name, "data weight", traits::kProduct, attributes, productType, productKernel, operandType,
                     [](const Call& call, size_t element) { return productTerms(call, element, {}); }});
}

}  // namespace

Type denseWeightType(const Call& call, size_t operand) {
  if (operand != 1 || !call.type(0).isTensor() || !call.has("units")) return {};
  const size_t fromEnd = flagOr(call, "transpose_a", false) ? 2 : 1;
  if (call.rank(0) < fromEnd) return {};
  const Shape shape = swapLastTwo({call.shape(0)[call.rank(0) - fromEnd], call.extent("units", kAnyExtent)},
                                  flagOr(call, "transpose_b", true));
  if (call.op().findSpec("weight_layout") == nullptr) return Type::tensor(call.dtype(0), shape);
  const Layout packing = Layout::of(call, "weight_layout");
  return packing.isBlocked() ? Type::tensor(call.dtype(0), packing.storedShape(shape)) : Type();
}

Product::Product(const Call& call)
    : dtype(call.dtypeAttribute("out_dtype", call.dtype(0))),
      batched_(call.op().findSpec("units") == nullptr),
      transposeLeft_(flagOr(call, "transpose_a", false)),
      transposeRight_(flagOr(call, "transpose_b", true)) {
  if (call.op().findSpec("weight_layout") != nullptr) packing_ = packingOf(call);
  const size_t leastRank = transposeLeft_ ? 2 : 1;
  require(call.rank(0) >= leastRank, "argument 1 must have rank ", leastRank, " or more, but its shape is ",
          call.shape(0));
  const Shape left = swapLastTwo(batched_ ? call.shape(0, 3) : call.shape(0), transposeLeft_);
  const Shape right = swapLastTwo(packing_ ? packing_->canonicalShape(call.shape(1)) : call.shape(1, batched_ ? 3 : 2),
                                  transposeRight_);
  const int64_t rightDepth = right[right.size() - 2];
  require(extentsAgree(left.back(), rightDepth), "the axes that are summed over must have one extent, but have ",
          left.back(), " in ", call.shape(0), " and ", rightDepth, " in ", call.shape(1));
  depth = refineExtent(left.back(), rightDepth);
  columns = packing_ && !isStatic(call.shape(1)) ? kAnyExtent : right.back();
  if (batched_) {
    const std::optional<Shape> batches = broadcastShapes({left[0]}, {right[0]});
    require(batches.has_value(), "the batches must be equal or 1, but the shapes are ", call.shape(0), " and ",
            call.shape(1));
    batch = batches->front();
    rows = left[1];
    storedShape_ = {batch, rows, columns};
    return;
  }
  const int64_t units = call.has("units") && !packing_ ? call.extent("units", kAnyExtent) : kAnyExtent;
  require(extentsAgree(units, columns), "units is ", units, ", but the weights ", call.shape(1), " give ", columns);
  columns = refineExtent(columns, units);
  rows = elementCount(left, 0, left.size() - 1);
  storedShape_ = left;
  storedShape_.back() = columns;
}

Tensor Product::canonicalLeft(const Tensor& stored) const {
  const Tensor left = swapLastTwo(stored, transposeLeft_);
  return batched_ ? left : left.reshaped({1, rows, depth});
}

Tensor Product::canonicalRight(const Tensor& stored) const {
  const Tensor right = swapLastTwo(packing_ ? packing_->toCanonical(stored) : stored, transposeRight_);
  return batched_ ? right : right.reshaped({1, depth, columns});
}

Tensor multiplyMatrices(const Tensor& left, const Tensor& right, DType dtype) {
  const int64_t batch = left.shape()[0] == 1 ? right.shape()[0] : left.shape()[0];
  const int64_t depth = left.shape()[2];
  Tensor result = Tensor::zeros(dtype, {batch, left.shape()[1], right.shape()[2]});
  if (result.size() == 0 || depth == 0) return result;
  const Tensor rows = asFactor(left, dtype).rowMajor();
  const Tensor columns = asFactor(swapLastTwo(right, true), dtype).rowMajor();
  return withSumType(rows, columns, depth, [&]<class T>(T) {
    multiplyBatches<T>(rows, columns, result);
    return result;
  });
}

void addProductOperators(Registry& registry) {
  addProduct(registry, "nn.dense", kDenseAttributes, denseWeightType);
  addProduct(registry, "nn.matmul", concat(kDenseAttributes, "; transpose_a: bool = false; transpose_b: bool = false"),
             denseWeightType);
  addProduct(registry, "nn.batch_matmul", kBatchMatmulAttributes);
  addProduct(registry, "nn.contrib_dense_pack", kDensePackAttributes, denseWeightType);
}

}  // namespace relayscope
