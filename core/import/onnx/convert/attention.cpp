// ONNX's own attention operators.
#include "core/import/onnx/convert/checks.h"
#include "core/import/onnx/convert/converters.h"
#include "core/import/onnx/convert/heads.h"
#include "core/import/onnx/convert/loop.h"

namespace relayscope::onnx {
namespace {

/// The first six inputs, widened, for an operator whose results differ in dtype. Queries, keys and values are required.
Terms widenedInputs(Node& node) {
  Terms inputs;
  for (size_t i = 0; i < 6; ++i) inputs.push_back(widened(i < 3 ? node.input(i) : node.optional(i)));
  return inputs;
}

Term headsOf(Node& node, Term input, const char* count) {
  if (input.rank() == 3) return splitHeads(input, node.extent(count, 1));
  const int64_t stated = node.extent(count, 0, 0);
  expectShape(input, {kAnyExtent, stated > 0 ? stated : kAnyExtent, kAnyExtent, kAnyExtent},
              "an input that comes as heads");
  return input;
}

/// From opset 24 a mask may be shorter than the keys, and excludes the rest.
Term maskBias(Node& node, Term mask, Term scores) {
  if (!mask) return mask;
  const Term bias = mask.dtype() == DType::Bool ? biasFrom(mask, scores, -kInfinity) : castLike(mask, scores);
  if (node.opset() < 24 || bias.rank() == 0) return bias;
  const Term missing = extentOf(scores, 3) - extentOf(bias, -1);
  require(missing.knownInteger().value_or(0) >= 0, "the mask is longer than the keys");
  return padEnd(bias, -1, missing, -kInfinity);
}

/// What the causal flag, the window and the keys' true lengths exclude.
Term positionBias(Node& node, Term past, Term scores) {
  const Term lengths = node.optional(6);
  const Term offset = past ? extentOf(past, 2) : lengths ? lengths - extentOf(scores, 2) : node.build().integer(0);
  const Term distances = keyDistances(scores, offset);
  const int64_t behind = node.integer("left_window_size", -1);
  const int64_t window = node.integer("right_window_size", -1);
  require(behind >= -1 && window >= -1, "a window size must be -1 or more");
  const int64_t ahead = node.flag("is_causal") ? 0 : window;
  Term allowed;
  const auto demand = [&](Term condition) { allowed = allowed ? both(allowed, condition) : condition; };
  if (behind >= 0) demand(call("less_equal", {distances, node.build().integer(behind)}));
  if (ahead >= 0) demand(call("greater_equal", {distances, node.build().integer(-ahead)}));
  if (lengths) demand(call("less", {positionsAlong(scores, 3), alongAxis(lengths, 0, 4)}));
  return allowed ? biasFrom(allowed, scores, -kInfinity) : allowed;
}

/// Only a precision that loses some of the inputs' own asks for rounding, since a node otherwise rounds just its
/// results.
Term softmaxOf(Node& node, Term scores) {
  const DType own = node.input(0).dtype();
  const DType precision = node.dtype("softmax_precision", own);
  const bool coarser = precision != own && bytesPerElement(precision) <= bytesPerElement(own);
  return castLike(call("nn.softmax", {coarser ? cast(scores, precision) : scores}), scores);
}

/// The values may have another dtype than the queries and keys, so this does its own widening.
Terms attention(Node& node) {
  require(!node.optional(4) == !node.optional(5), "past_key and past_value must be given together");
  require(!node.optional(4) || !node.optional(6), "nonpad_kv_seqlen cannot be given with past_key");
  const Terms inputs = widenedInputs(node);
  const Term query = headsOf(node, inputs[0], "q_num_heads");
  const Term key = afterPast(inputs[4], headsOf(node, inputs[1], "kv_num_heads"));
  const Term value = afterPast(inputs[5], headsOf(node, inputs[2], "kv_num_heads"));
  const double scale = node.real("scale", 0);
  const Term scores = attentionScores(node.has("scale") && scale == 0 ? query * 0 : query, key, scale);
  const Term capped = softCap(scores, node.real("softcap", 0));
  const Term masked = maskBias(node, inputs[3], scores);
  expectBroadcast(masked, scores, "the mask");
  const Term bias = plusOptional(masked, positionBias(node, inputs[4], scores));
  const Term biased = plusOptional(capped, bias);
  Term weights = softmaxOf(node, biased);
  if (masked || node.optional(6) || node.has("left_window_size")) {
    // A query that may see no key gives zeros.
    const Term highest = call("onnx.reduce_max", {bias ? bias : scores}, {{"axis", Ints{-1}}, {"keepdims", true}});
    weights = where(withNumber("equal", highest, -kInfinity), scalarLike(weights, 0), weights);
  }
  const Term result = matMul(weights, matchHeads(castLike(value, weights), query));
  const Term stages[] = {scores, capped, biased, weights};
  const auto stage = static_cast<size_t>(node.extent("qk_matmul_output_mode", 0, 0));
  require(stage < std::size(stages), "qk_matmul_output_mode is ", stage);
  const Term model = node.input(0);
  return {castLike(model.rank() == 3 ? mergeHeads(result) : result, model), castLike(key, model),
          castLike(value, node.input(2)), castLike(stages[stage], model)};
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
  const Term heads = headsOf(node, node.input(0), "num_heads");
  const auto anglesAt = [&](size_t index) {
    return node.optional(3) ? lookUp(node.input(index), node.input(3), 0) : node.input(index);
  };
  const int64_t stated = node.extent("rotary_embedding_dim", 0, 0);
  const Term width = stated > 0 ? node.build().integer(stated) : extentOf(heads, 3);
  const Term cosines = anglesAt(1);
  const Term rotated = rotateHeads(heads, cosines, anglesAt(2), width, node.flag("interleaved"));
  return node.input(0).rank() == 3 ? mergeHeads(rotated) : rotated;
}

/// A loop over positions, whose state is a (key feature, value feature) matrix for each head. The state may have
/// another dtype than the rest, so this does its own widening.
Terms linearAttention(Node& node) {
  const int64_t queryHeads = node.extent("q_num_heads", 1);
  const int64_t keyHeads = node.extent("kv_num_heads", 1);
  const int64_t valueHeads = node.extent("v_num_heads", 0, 0);
  require(valueHeads == 0 || queryHeads == keyHeads, "v_num_heads needs as many query heads as key heads");
  const int64_t heads = valueHeads > 0 ? valueHeads : keyHeads;
  node.ignore({"chunk_size"});
  const size_t rule = node.choice("update_rule", {"gated_delta", "gated", "delta", "linear"});
  const Terms inputs = widenedInputs(node);
  require(!inputs[4] == (rule >= 2) && !inputs[5] == (rule % 2 == 1),
          "decay must be given just for the gated rules, and beta for the delta rules");
  Term query = splitHeads(inputs[0], queryHeads);
  Term key = splitHeads(inputs[1], keyHeads);
  const Term value = splitHeads(inputs[2], heads);
  if (valueHeads > 0) {
    query = matchHeads(query, value);
    key = matchHeads(key, value);
  }
  const Term decay = inputs[4] ? call("exp", {splitHeads(inputs[4], heads)}) : Term();
  const Term rate = inputs[5] ? unsqueeze(transpose(inputs[5], {0, 2, 1}), 3) : Term();
  const Term stateShape = listOf({extentsOf(key, 0, 2), extentOf(key, 3), extentOf(value, 3)});
  const Term start = inputs[3] ? castLike(inputs[3], key) : expand(scalarLike(key, 0), stateShape);

  Loop built(node.scope(), extentOf(query, 2), {}, {start}, Loop::Extents::Stay);
  const auto rowOf = [&](Term sequence) { return gather(built.hold(sequence), unsqueeze(built.counter, 0), 2); };
  const auto columnOf = [&](Term sequence) { return transpose(rowOf(sequence), {0, 1, 3, 2}); };
  Term state = decay ? built.carried[0] * columnOf(decay) : built.carried[0];
  const Term written = rate ? rowOf(rate) * (rowOf(value) - matMul(rowOf(key), state)) : rowOf(value);
  state = state + columnOf(key) * written;
  const Terms results = built.finish({}, {state}, {squeeze(matMul(rowOf(query), matchHeads(state, query)), 2), state});

  const double scale = node.real("scale", 0);
  const Term outputs = reshape(moveAxis(results[1], 0, 1), {0, 0, -3});
  const Term result = scale != 0 ? outputs * scale : outputs * defaultScale(query);
  const Term states = moveAxis(results[2], 0, 1);
  const Term stateModel = node.input(inputs[3] ? 3 : 0);
  return {castLike(result, node.input(0)), castLike(results[0], stateModel), castLike(states, stateModel)};
}

constexpr Converter kConverters[] = {
    {"Attention", attention},
    {"LinearAttention", linearAttention},
    {"RotaryEmbedding", rotaryEmbedding, kWidened},
    {"ai.onnx.preview.FlexAttention", flexAttention, kWidened},
};

}  // namespace

Converters attentionConverters() { return kConverters; }

}  // namespace relayscope::onnx
