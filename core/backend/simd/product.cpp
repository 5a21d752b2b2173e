// Dense and batched matrix products.
#include "core/backend/simd/arithmetic.h"
#include "core/backend/simd/byte_product.h"
#include "core/backend/simd/multiply.h"
#include "core/base/elements.h"
#include "core/ops/network/products.h"

namespace relayscope::simd {
namespace {

class ProductProducer final : public Producer {
 public:
  ProductProducer(const Call& call, const Arithmetic& arithmetic, bool invariantWeights)
      : product_(call), arithmetic_(arithmetic), invariantWeights_(invariantWeights), weightsKey_(keyOf(call)) {}

  std::string_view produce(std::span<const Tensor> operands, const Destination& destination) override {
    const bool quantised = isQuantised();
    if (quantised && !(fitsWords(operands[2]) && fitsWords(operands[3]))) return {};
    Tensor left = product_.canonicalLeft(operands[0]);
    if (quantised) left = integerWords(left, operands[2], 0);
    // The rows may lie anywhere, which is how a transposed attention head is read in place.
    if (left.strides()[2] != 1 || left.strides()[1] < 0 || left.strides()[0] < 0) left = left.rowMajor();

    const std::unique_ptr<Matrix> matrix = storedMatrix(operands);
    if (product_.rows == 1) {
      multiply(left, matrix ? *matrix : *copiedMatrix(operands), arithmetic_, destination);
      return quantised ? "simd.int-gemv" : "simd.gemv";
    }
    if (matrix && suitsBytes()) {
      const auto bytes = spare(operands, Packing::Bytes, 1,
                               [&] { return packBytes(product_.canonicalRight(operands[1]), operands[3]); });
      if (bytes && multiplyBytes(left, *bytes, destination)) return "simd.byte-gemm";
    }
    const auto packed = !matrix ? packedWeights(operands, kPanelColumns)
                                : spare(operands, Packing::Product, quantised ? 2 : 4,
                                        [&] { return std::make_shared<const Packed>(packWhole(*matrix)); });
    packed ? multiply(left, *packed, arithmetic_, destination) : multiply(left, *matrix, arithmetic_, destination);
    return arithmetic_.gemmName;
  }

  Tensor shaped(const Tensor& flat) const override { return product_.storedOutput(flat); }

 private:
  /// Beside the weights' own geometry, what tells how they are read.
  static Buffer::FormKey keyOf(const Call& call) {
    Buffer::FormKey key;
    for (const char* name : {"transpose_b", "weight_layout"}) {
      if (call.op().findSpec(name) == nullptr) continue;
      for (const char letter : toString(call.attribute(name))) key.push_back(letter);
    }
    return key;
  }

  bool isQuantised() const { return &arithmetic_ == &kIntegerArithmetic; }

  /// Null if the weights lie in blocks, or along neither axis.
  std::unique_ptr<Matrix> storedMatrix(std::span<const Tensor> operands) const {
    if (product_.packing() && product_.packing()->isBlocked()) return nullptr;
    const Tensor right = product_.canonicalRight(operands[1]);
    return isQuantised() ? matrixOf(right, operands[3]) : matrixOf(right);
  }

  bool suitsBytes() const {
    return kHasByteProducts && isQuantised() && !product_.isBatched() && product_.columns % kPanelColumns == 0;
  }

  Buffer::FormKey keyFor(std::span<const Tensor> operands, int64_t panelColumns) const {
    Buffer::FormKey key = isQuantised() ? elementsOf<int64_t>(operands[3].rowMajor()) : Buffer::FormKey();
    key.insert(key.end(), weightsKey_.begin(), weightsKey_.end());
    key.push_back(panelColumns);
    return key;
  }

  /// Deferred weights are quicker to decode than their floats would be to read.
  std::shared_ptr<const Packed> spare(std::span<const Tensor> operands, Packing kind, size_t weightBytes,
                                      const std::function<std::shared_ptr<const Packed>()>& pack) const {
    const Tensor& weights = operands[1];
    if (!invariantWeights_ || weights.isDeferred() || weights.size() > SIZE_MAX / weightBytes) return nullptr;
    return spareForm(weights, kind, keyFor(operands, 0), weights.size() * weightBytes, pack);
  }

  /// For weights that cannot be read as they are stored.
  std::shared_ptr<const Packed> packedWeights(std::span<const Tensor> operands, int64_t panelColumns) const {
    return packedForm(operands[1], invariantWeights_, Packing::Product, keyFor(operands, panelColumns), [&] {
      const Tensor columns = product_.canonicalRight(operands[1].loaded()).transposed({0, 2, 1});
      return packMatrices(isQuantised() ? integerWords(columns, operands[3], 1) : columns,
                          static_cast<size_t>(panelColumns));
    });
  }

  std::unique_ptr<Matrix> copiedMatrix(std::span<const Tensor> operands) const {
    if (isQuantised()) return matrixOf(product_.canonicalRight(operands[1]).rowMajor(), operands[3]);
    // One panel of all the columns is the matrix itself, after a row of zeros.
    const int64_t columns = product_.columns;
    const Tensor words = packedWeights(operands, columns)->words;
    return matrixOf(words.view({words.shape()[0], product_.depth, columns}, {words.strides()[0], columns, 1}, columns));
  }

  Product product_;
  const Arithmetic& arithmetic_;
  bool invariantWeights_;
  Buffer::FormKey weightsKey_;
};

}  // namespace

std::unique_ptr<Producer> makeProduct(const Call& call, bool invariantWeights) {
  const Arithmetic* arithmetic = arithmeticFor(call);
  if (arithmetic == nullptr || (arithmetic == &kIntegerArithmetic && Product(call).packing())) return nullptr;
  return std::make_unique<ProductProducer>(call, *arithmetic, invariantWeights);
}

}  // namespace relayscope::simd
