// Matrix products, lowered to nn.dense and nn.batch_matmul so that they run on the SIMD kernels.
#include "core/import/onnx/convert/checks.h"
#include "core/import/onnx/convert/converters.h"

namespace relayscope::onnx {
namespace {

Term swapLastTwo(Term matrices, bool swap = true) { return swap ? moveAxis(matrices, -1, -2) : matrices; }

Term batchMatMul(Term left, Term right) { return call("nn.batch_matmul", {left, right}, {{"transpose_b", true}}); }

/// `matrices` with its batch axes broadcast to `batch` and merged.
Term foldStaticBatch(Term matrices, const Shape& batch) {
  Shape whole = batch;
  whole.insert(whole.end(), {matrices.extent(-2), matrices.extent(-1)});
  if (elementCount(whole) != elementCount(matrices.shape()))
    matrices = call("broadcast_to", {matrices}, {{"shape", whole}});
  return reshapeTo(matrices,
                   matrices.builder().integers({elementCount(batch), matrices.extent(-2), matrices.extent(-1)}));
}

/// From opset 29 the first factor may have any rank but 0.
Term gemm(Node& node) {
  const Term first = node.input(0);
  const bool anyRank = node.opset() >= 29;
  const Term left = !node.flag("transA") ? first
                    : anyRank            ? swapLastTwo(first, first.rank() > 1)
                                         : transpose(first, {1, 0});
  const Term right = node.flag("transB") ? node.input(1) : transpose(node.input(1), {1, 0});
  require((!left.isTyped() || left.rank() == 2 || (anyRank && left.rank() > 0)) && right.rank() == 2,
          "the factors must be matrices, but are ", first.type(), " and ", node.input(1).type());
  // Before opset 7 it says whether the addend is smaller than the product, which its shape tells too.
  node.ignore({"broadcast"});
  const double alpha = node.real("alpha", 1);
  const double beta = node.real("beta", 1);
  const Term addend = node.optional(2);
  const bool fractional = !isFloat(right.dtype()) && (alpha != 1 || beta != 1);
  const auto exact = [&](Term term) { return fractional ? cast(term, DType::Float64) : term; };
  const Term product = scaled(exact(matMulTransposed(left, right)), alpha);
  expectBroadcast(addend, product, "the addend");
  const Term sum = addend && beta != 0 ? product + scaled(exact(addend), beta) : product;
  return fractional ? castLike(sum, right) : sum;
}

Term fusedGemm(Node& node) {
  const char* second = node.text("activation", "") == "Selu" ? "activation_gamma" : "activation_beta";
  std::vector<double> parameters;
  for (const char* name : {"activation_alpha", second}) {
    if (!node.has(name)) break;
    parameters.push_back(node.real(name));
  }
  // No activation has a use for the others.
  node.ignore({"activation_beta", "activation_gamma"});
  return fusedActivation(node, gemm(node), parameters);
}

/// A transposed batch has its matrices' rows on the first axis.
Term fusedMatMul(Node& node) {
  const auto factor = [&](size_t index, const char* batch, const char* matrix) {
    const Term term = node.flag(batch) ? moveAxis(node.input(index), 0, -2) : node.input(index);
    return swapLastTwo(term, node.flag(matrix) && term.rank() > 1);
  };
  const Term left = factor(0, "transBatchA", "transA");
  return scaled(matMul(left, factor(1, "transBatchB", "transB")), node.real("alpha", 1));
}

Term groupedMatMul(Node& node) {
  const Term groups = node.input(2);
  const Term weights = swapLastTwo(lookUp(node.input(1), groups, 0), !node.flag("transB"));
  const Term products = squeeze(matMulTransposed(unsqueeze(node.input(0), 1, 2), weights), 2);
  return node.optional(3) ? products + lookUp(node.input(3), groups, 0) : products;
}

constexpr Converter kConverters[] = {
    {"Gemm", gemm, kWidened},
    {"GroupedMatMul", groupedMatMul, kWidened},
    {"MatMul", [](Node& node) { return matMul(node.input(0), node.input(1)); }, kWidened},
    {"com.microsoft.FusedGemm", fusedGemm, kWidened},
    {"com.microsoft.FusedMatMul", fusedMatMul, kWidened},
};

}  // namespace

Term matMulTransposed(Term left, Term right) {
  if (right.rank() == 2) return call("nn.dense", {left, right}, {{"units", countAttribute(right.extent(0))}});
  if (left.rank() == 1) return squeeze(matMulTransposed(unsqueeze(left, 0), right), -2);
  if (left.rank() == 3 && right.rank() == 3) return batchMatMul(left, right);
  const Term products = batchMatMul(call("onnx.fold_batch", {left, right}), call("onnx.fold_batch", {right, left}));
  const Term general = call("onnx.unfold_batch", {products, left, right});
  if (!left.isStatic() || !right.isStatic()) return general;
  const Shape batch(general.shape().begin(), general.shape().end() - 2);
  return reshapeTo(batchMatMul(foldStaticBatch(left, batch), foldStaticBatch(right, batch)), shapeOf(general));
}

Term matMul(Term left, Term right) {
  if (!right.isTyped() || (!left.isTyped() && right.rank() > 2)) {
    // This suits all ranks from 2, and the run checks that.
    const Term columns = transpose(call("onnx.fold_batch", {right, left}), {0, 2, 1});
    return call("onnx.unfold_batch", {batchMatMul(call("onnx.fold_batch", {left, right}), columns), left, right});
  }
  if (right.rank() == 1) return squeeze(matMulTransposed(left, unsqueeze(right, 0)), -1);
  return matMulTransposed(left, swapLastTwo(right));
}

Converters productConverters() { return kConverters; }

}  // namespace relayscope::onnx
