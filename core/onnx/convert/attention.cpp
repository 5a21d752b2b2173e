// ONNX's own attention operators.
#include "core/onnx/convert/converters.h"
#include "core/onnx/convert/heads.h"
#include "core/onnx/convert/loop.h"

namespace relayscope::onnx {
namespace {

Term headsAt(Node& node, size_t index, const char* count) {
  const Term input = node.input(index);
  node.ignore({count});
  return input.rank() == 3 ? splitHeads(input, node.extent(count, 1)) : input;
}

/// From opset 24 a mask may be shorter than the keys, and excludes the rest.
Term maskBias(Node& node, Term scores) {
  const Term mask = node.optional(3);
  if (!mask) return mask;
  const Term bias = mask.dtype() == DType::Bool ? biasFrom(mask, scores, -kInfinity) : castLike(mask, scores);
  if (node.opset() < 24 || bias.rank() == 0) return bias;
  return padEnd(bias, -1, extentOf(scores, 3) - extentOf(bias, -1), -kInfinity);
}

/// What the causal flag, the window and the keys' true lengths exclude.
Term positionBias(Node& node, Term scores) {
  const Term past = node.optional(4);
  const Term lengths = node.optional(6);
  const Term offset = past ? extentOf(past, 2) : lengths ? lengths - extentOf(scores, 2) : node.build().integer(0);
  const Term distances = keyDistances(scores, offset);
  const int64_t behind = node.integer("left_window_size", -1);
  const int64_t window = node.integer("right_window_size", -1);
  const int64_t ahead = node.flag("is_causal") ? 0 : window;
  Term allowed;
  const auto demand = [&](Term condition) {
    allowed = allowed ? call("logical_and", {allowed, condition}) : condition;
  };
  if (behind >= 0) demand(call("less_equal", {distances, node.build().integer(behind)}));
  if (ahead >= 0) demand(call("greater_equal", {distances, node.build().integer(-ahead)}));
  if (lengths) demand(call("less", {positionsAlong(scores, 3), alongAxis(lengths, 0, 4)}));
  return allowed ? biasFrom(allowed, scores, -kInfinity) : allowed;
}

Terms attention(Node& node) {
  const Term query = headsAt(node, 0, "q_num_heads");
  const Term key = afterPast(node.optional(4), headsAt(node, 1, "kv_num_heads"));
  const Term value = afterPast(node.optional(5), headsAt(node, 2, "kv_num_heads"));
  const double scale = node.real("scale", 0);
  const Term scores = attentionScores(node.has("scale") && scale == 0 ? query * 0 : query, key, scale);
  const Term capped = softCap(scores, node.real("softcap", 0));
  const Term masked = maskBias(node, scores);
  const Term bias = plusOptional(masked, positionBias(node, scores));
  const Term biased = plusOptional(capped, bias);
  node.ignore({"softmax_precision"});
  Term weights = call("nn.softmax", {biased});
  if (masked || node.optional(6) || node.has("left_window_size")) {
    // A query that may see no key gives zeros.
    const Term highest = call("onnx.reduce_max", {bias ? bias : scores}, {{"axis", Ints{-1}}, {"keepdims", true}});
    weights = where(withNumber("equal", highest, -kInfinity), scalarLike(weights, 0), weights);
  }
  const Term result = matMul(weights, matchHeads(value, query));
  const Term stages[] = {scores, capped, biased, weights};
  const auto stage = static_cast<size_t>(node.extent("qk_matmul_output_mode", 0, 0));
  require(stage < std::size(stages), "qk_matmul_output_mode is ", stage);
  return {node.input(0).rank() == 3 ? mergeHeads(result) : result, key, value, stages[stage]};
}

Term modifiedBy(Node& node, const char* graph, Term values) {
  if (!node.has(graph)) return values;
  const Terms outputs = Scope(node.scope(), nullptr).convert(node.graph(graph), {values});
  require(outputs.size() == 1, graph, " must have one output");
  return castLike(outputs[0], values);
}

Term flexAttention(Node& node) {
  const Term query = node.input(0);
  const DType precision = node.dtype("softmax_precision", query.dtype());
  const Term scores = cast(attentionScores(query, node.input(1), node.real("scale", 0)), precision);
  const Term weights = modifiedBy(node, "prob_mod", call("nn.softmax", {modifiedBy(node, "score_mod", scores)}));
  return matMul(castLike(weights, query), matchHeads(node.input(2), query));
}

Term rotaryEmbedding(Node& node) {
  const Term heads = headsAt(node, 0, "num_heads");
  const auto anglesAt = [&](size_t index) {
    return node.optional(3) ? gather(node.input(index), node.input(3), 0) : node.input(index);
  };
  const int64_t stated = node.extent("rotary_embedding_dim", 0, 0);
  const Term width = stated > 0 ? node.build().integer(stated) : extentOf(heads, 3);
  const Term cosines = anglesAt(1);
  const Term rotated = rotateHeads(heads, cosines, anglesAt(2), width, node.flag("interleaved"));
  return node.input(0).rank() == 3 ? mergeHeads(rotated) : rotated;
}

/// A loop over positions, whose state is a (key feature, value feature) matrix for each head.
Terms linearAttention(Node& node) {
  const int64_t heads = node.extent("kv_num_heads", 1);
  if (node.integer("v_num_heads", 0) != 0) refuse("it has v_num_heads");
  node.ignore({"chunk_size"});
  const size_t rule = node.choice("update_rule", {"gated_delta", "gated", "delta", "linear"});
  const Term query = splitHeads(node.input(0), node.extent("q_num_heads", 1));
  const Term key = splitHeads(node.input(1), heads);
  const Term value = splitHeads(node.input(2), heads);
  const Term decay = rule < 2 ? call("exp", {splitHeads(node.input(4), heads)}) : Term();
  const Term rate = rule % 2 == 0 ? unsqueeze(transpose(node.input(5), {0, 2, 1}), 3) : Term();
  const Term stateShape = listOf({extentsOf(key, 0, 2), extentOf(key, 3), extentOf(value, 3)});
  const Term start = node.optional(3) ? castLike(node.input(3), key) : expand(scalarLike(key, 0), stateShape);

  Loop built(node.scope(), extentOf(query, 2), {}, {start}, Loop::Extents::Stay);
  const auto rowOf = [&](Term sequence) { return gather(built.hold(sequence), unsqueeze(built.counter, 0), 2); };
  const auto columnOf = [&](Term sequence) { return transpose(rowOf(sequence), {0, 1, 3, 2}); };
  Term state = decay ? built.carried[0] * columnOf(decay) : built.carried[0];
  const Term written = rate ? rowOf(rate) * (rowOf(value) - matMul(rowOf(key), state)) : rowOf(value);
  state = state + columnOf(key) * written;
  const Terms results = built.finish({}, {state}, {squeeze(matMul(rowOf(query), matchHeads(state, query)), 2), state});

  const double scale = node.real("scale", 0);
  const Term outputs = reshape(moveAxis(results[1], 0, 1), {0, 0, -3});
  return {scale != 0 ? outputs * scale : outputs * defaultScale(query), results[0], moveAxis(results[2], 0, 1)};
}

constexpr Converter kConverters[] = {
    {"Attention", attention, kWidened},
    {"LinearAttention", linearAttention, kWidened},
    {"RotaryEmbedding", rotaryEmbedding, kWidened},
    {"ai.onnx.preview.FlexAttention", flexAttention, kWidened},
};

}  // namespace

Converters attentionConverters() { return kConverters; }

}  // namespace relayscope::onnx
