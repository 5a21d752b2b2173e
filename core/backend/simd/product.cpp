// Dense and batched matrix products.
#include "core/backend/simd/arithmetic.h"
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

    if (const std::unique_ptr<Matrix> matrix = storedMatrix(operands)) {
      multiply(left, *matrix, arithmetic_, destination);
      if (product_.rows == 1) return quantised ? "simd.int-gemv" : "simd.gemv";
    } else {
      multiply(left, *packedWeights(operands), arithmetic_, destination);
    }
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

  std::shared_ptr<const Packed> packedWeights(std::span<const Tensor> operands) const {
    Buffer::FormKey key = weightsKey_;
    if (isQuantised()) {
      for (const int64_t point : elementsOf<int64_t>(operands[3])) key.push_back(point);
    }
    return packedForm(operands[1], invariantWeights_, Packing::Product, std::move(key), [&] {
      const Tensor columns = product_.canonicalRight(operands[1].loaded()).transposed({0, 2, 1});
      return packMatrices(isQuantised() ? integerWords(columns, operands[3], 1) : columns);
    });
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
