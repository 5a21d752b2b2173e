// Dense and batched matrix products.
#include "core/backend/simd/arithmetic.h"
#include "core/backend/simd/gemm.h"
#include "core/base/elements.h"
#include "core/ops/network/products.h"

namespace relayscope::simd {
namespace {

class ProductProducer final : public Producer {
 public:
  ProductProducer(const Call& call, const Arithmetic& arithmetic, bool invariantWeights)
      : product_(call), arithmetic_(arithmetic), invariantWeights_(invariantWeights), weightsKey_(keyOf(call)) {}

  std::string_view produce(std::span<const Tensor> operands, const Destination& destination) override {
    const bool quantised = &arithmetic_ == &kIntegerArithmetic;
    if (quantised && !(fitsWords(operands[2]) && fitsWords(operands[3]))) return {};
    Tensor left = product_.canonicalLeft(operands[0]);
    if (quantised) left = integerWords(left, operands[2], 0, true);
    // The rows may lie anywhere, which is how a transposed attention head is read in place.
    if (left.strides()[2] != 1 || left.strides()[1] < 0 || left.strides()[0] < 0) left = left.rowMajor();

    Buffer::FormKey key = weightsKey_;
    if (quantised) {
      for (const int64_t point : elementsOf<int64_t>(operands[3])) key.push_back(point);
    }
    const auto weights = packedForm(operands[1], invariantWeights_, Packing::Product, std::move(key), [&] {
      const Tensor columns = product_.canonicalRight(operands[1]).transposed({0, 2, 1});
      return packMatrices(quantised ? integerWords(columns, operands[3], 1, true) : columns);
    });
    multiply(left, *weights, destination);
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

  void multiply(const Tensor& left, const Packed& weights, const Destination& destination) const {
    const float* start = left.data<float>();
    const auto batchStep = static_cast<size_t>(left.shape()[0] == 1 ? 0 : left.strides()[0]);
    const auto rowStep = static_cast<size_t>(left.strides()[1]);
    const bool sharedWeights = weights.words.shape()[0] == 1;
    const GemmShape shape = {static_cast<size_t>(product_.batch), static_cast<size_t>(product_.rows), 1};
    runGemm(shape, weights, destination, [&](const GemmTile& tile) {
      arithmetic_.gemm(tile.rows, tile.columns, weights.depth * sizeof(float),
                       start + tile.batch * batchStep + tile.row * rowStep, rowStep * sizeof(float),
                       weights.panel(sharedWeights ? 0 : tile.batch, tile.column), tile.output, tile.outputRowBytes,
                       kPanelColumns * sizeof(float), &xnn::kNoParameters);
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
