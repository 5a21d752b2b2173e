// The two classification losses.
#include "core/import/onnx/convert/checks.h"
#include "core/import/onnx/convert/converters.h"

namespace relayscope::onnx {
namespace {

Term likelihoodLoss(Node& node, Term logChances) {
  const Term labels = cast(node.input(1), DType::Int64);
  if (logChances.isTyped() && logChances.rank() > 1) {
    Shape expected = logChances.shape();
    expected.erase(expected.begin() + 1);
    expectShape(labels, expected, "the labels");
  }
  const Term ignored =
      node.has("ignore_index") ? call("equal", {labels, node.build().integer(node.integer("ignore_index"))}) : Term();
  const auto zeroIfIgnored = [&](Term term) { return ignored ? where(ignored, scalarLike(term, 0), term) : term; };
  const Term classes = checkedIndices(zeroIfIgnored(labels), logChances, 1);
  const Term picked = squeeze(call("gather", {logChances, unsqueeze(classes, 1)}, {{"axis", 1}}), 1);
  const Term weights = node.optional(2) ? gather(node.input(2), classes, 0) : call("ones_like", {picked});
  const Term losses = zeroIfIgnored(call("negative", {picked}) * weights);
  const size_t reduction = node.choice("reduction", {"mean", "sum", "none"});
  if (reduction == 2) return losses;
  const Term total = call("sum", {losses});
  return reduction == 1 ? total : total / call("sum", {zeroIfIgnored(weights)});
}

Terms crossEntropyLoss(Node& node) {
  const Term logChances = call("nn.log_softmax", {node.input(0)}, {{"axis", 1}});
  return {likelihoodLoss(node, logChances), logChances};
}

constexpr Converter kConverters[] = {
    {"NegativeLogLikelihoodLoss", [](Node& node) { return likelihoodLoss(node, node.input(0)); }, kWidened},
    {"SoftmaxCrossEntropyLoss", crossEntropyLoss, kWidened},
};

}  // namespace

Converters lossConverters() { return kConverters; }

}  // namespace relayscope::onnx
