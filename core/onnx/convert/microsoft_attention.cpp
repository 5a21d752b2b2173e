// The attention operators of com.microsoft, into which onnxruntime's optimiser fuses published transformers.
#include <cfloat>

#include "core/onnx/convert/converters.h"
#include "core/onnx/convert/heads.h"

namespace relayscope::onnx {
namespace {

void refuseFlags(Node& node, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (node.flag(name)) refuse("it has ", name);
  }
}

/// A list holds each sequence's end, and perhaps then each one's start. Otherwise positive entries are kept.
Term keysAllowedBy(Term mask, Term scores) {
  if (mask.rank() > 3) refuse("its mask has rank ", mask.rank());
  if (mask.rank() > 1) return unsqueeze(withNumber("greater", mask, 0), 1, 4 - mask.rank());
  const Term bounds = reshapeTo(cast(mask, DType::Int64), listOf({mask.builder().integer(-1), extentOf(scores, 0)}));
  const Term both = padEnd(bounds, 0, 2.0 - extentOf(bounds, 0), 0);
  const Term places = positionsAlong(scores, 3);
  const auto bound = [&](int64_t row) { return unsqueeze(pick(both, 0, row), 1, 3); };
  return call("logical_and", {call("less", {places, bound(0)}), call("greater_equal", {places, bound(1)})});
}

/// `key` and `value` begin with `past` positions from earlier calls.
Term attend(Node& node, Term query, Term key, Term value, Term mask, Term bias, Term past) {
  Term scores = attentionScores(query, key, node.real("scale", 0));
  const double excluded = node.real("mask_filter_value", -10000);
  if (mask) bias = plusOptional(bias, biasFrom(keysAllowedBy(mask, scores), scores, excluded));
  scores = plusOptional(scores, bias);
  if (node.flag("unidirectional")) {
    // A single query sees every key.
    const Term offset = where(withNumber("equal", extentOf(query, 2), 1), extentOf(key, 2), past);
    scores = where(withNumber("greater_equal", keyDistances(scores, offset), 0), scores, -FLT_MAX);
  }
  return mergeHeads(matMul(call("nn.softmax", {scores}), value));
}

/// `packed` has the queries, keys and values side by side. `past` has earlier keys and values stacked.
Terms selfAttention(Node& node, Term packed, Term mask, Term bias, Term past) {
  refuseFlags(node, {"do_rotary", "past_present_share_buffer"});
  node.ignore({"rotary_embedding_dim"});
  const int64_t heads = node.extent("num_heads", 1);
  const Ints sizes = node.integers("qkv_hidden_sizes");
  Terms parts = fields(sizes.empty() ? call("split", {packed}, {{"indices_or_sections", 3}, {"axis", 2}})
                                     : call("onnx.split", {packed, node.build().integers(sizes)}, {{"axis", 2}}),
                       3);
  for (Term& part : parts) part = splitHeads(part, heads);
  const Term key = afterPast(past ? pick(past, 0, 0) : past, parts[1]);
  const Term value = afterPast(past ? pick(past, 0, 1) : past, parts[2]);
  const Term earlier = past ? extentOf(past, 3) : node.build().integer(0);
  return {attend(node, parts[0], key, value, mask, bias, earlier), node.wants(1) ? stack({key, value}, 0) : Term()};
}

Terms attention(Node& node) {
  const Term packed = plusOptional(matMul(node.input(0), node.input(1)), node.optional(2));
  return selfAttention(node, packed, node.optional(3), node.optional(5), node.optional(4));
}

Terms quantizedAttention(Node& node) {
  const Term sums = integerProduct(node.input(0), node.input(1), zeroPointAt(node, 6), zeroPointAt(node, 7));
  const Term packed = cast(sums, DType::Float32) * (scaleAt(node, 3) * scaleAt(node, 4)) + node.input(2);
  return selfAttention(node, packed, node.optional(5), {}, node.optional(8));
}

/// Queries, keys and values as (batch, position, features), but for keys and values that come as heads.
Terms unpackedInputs(Node& node) {
  const auto partOf = [](Term packed, int64_t index) { return reshape(pick(packed, 3, index), {0, 0, -3}); };
  const Term query = node.input(0);
  if (query.rank() == 5) return {partOf(query, 0), partOf(query, 1), partOf(query, 2)};
  const Term key = node.input(1);
  return key.rank() == 5 ? Terms{query, partOf(key, 0), partOf(key, 1)} : Terms{query, key, node.input(2)};
}

Terms multiHeadAttention(Node& node) {
  const int64_t heads = node.extent("num_heads", 1);
  const Term bias = node.optional(3);
  Terms parts = unpackedInputs(node);
  Term begin = node.build().integer(0);
  for (Term& part : parts) {
    if (part.rank() == 4) continue;
    const Term end = begin + extentOf(part, 2);
    part = splitHeads(bias ? part + slice(bias, 0, begin, end) : part, heads);
    begin = end;
  }
  const Term past = node.optional(6);
  const Term key = afterPast(past, parts[1]);
  const Term value = afterPast(node.optional(7), parts[2]);
  const Term earlier = past ? extentOf(past, 2) : node.build().integer(0);
  return {attend(node, parts[0], key, value, node.optional(4), node.optional(5), earlier), key, value};
}

/// Rotates as many features as the tables of cosines and sines have pairs for, or else `width`.
Term rotateAt(Term heads, Term positions, Term cosines, Term sines, int64_t width, bool interleaved) {
  const Term turned = width > 0 ? heads.builder().integer(width) : extentOf(cosines, 1) * 2;
  const Term cos = gather(cosines, positions, 0);
  return rotateHeads(heads, cos, gather(sines, positions, 0), turned, interleaved);
}

Term rotaryEmbedding(Node& node) {
  refuseFlags(node, {"is_packed_batching"});
  if (node.real("scale", 1) != 1) refuse("it has a scale");
  const Term input = node.input(0);
  const int64_t count = node.extent("num_heads", 0, 0);
  Term heads = input;
  if (input.rank() == 3 && count > 0) {
    heads = splitHeads(input, count);
  } else if (input.rank() == 3) {
    const Term shape = listOf({extentsOf(input, 0, 2), node.build().integer(-1), extentOf(node.input(2), 1) * 2});
    heads = transpose(reshapeTo(input, shape), {0, 2, 1, 3});
  }
  // A single position is that of the first token.
  const Term given = node.input(1);
  const Term positions = given.rank() == 2 ? given : unsqueeze(asScalar(given) + countTo(extentOf(heads, 2)), 0);
  const Term rotated = rotateAt(heads, positions, node.input(2), node.input(3),
                                node.extent("rotary_embedding_dim", 0, 0), node.flag("interleaved"));
  return input.rank() == 3 ? mergeHeads(rotated) : rotated;
}

Terms groupedHeads(Node& node) {
  const int64_t queries = node.extent("num_heads", 1);
  const int64_t shared = node.extent("kv_num_heads", 1);
  if (node.optional(1)) {
    return {splitHeads(node.input(0), queries), splitHeads(node.input(1), shared), splitHeads(node.input(2), shared)};
  }
  const Term all = splitHeads(node.input(0), queries + 2 * shared);
  return {slice(all, 1, 0, queries), slice(all, 1, queries, queries + shared), slice(all, 1, queries + shared, kToEnd)};
}

/// The cache may have room to spare. Each sequence keeps its first `earlier` positions, and the new ones follow them.
Term extendCache(Term past, Term current, Term earlier, Term total) {
  if (!past) past = slice(current, 2, 0, 0);
  const Term roomy = padEnd(past, 2, withNumber("maximum", total - extentOf(past, 2), 0), 0);
  const Term starts = unsqueeze(earlier, 1, 3);
  const Term kept = where(call("less", {positionsAlong(roomy, 2), starts}), roomy, 0);
  return call("scatter_elements", {kept, expand(starts + positionsAlong(current, 2), shapeOf(current)), current},
              {{"axis", 2}});
}

Terms groupQueryAttention(Node& node) {
  if (node.integer("smooth_softmax", 0) > 0) refuse("it has smooth_softmax");
  refuseFlags(node, {"qk_output"});
  Terms parts = groupedHeads(node);
  const Term length = extentOf(parts[0], 2);
  const Term total = cast(asScalar(node.input(6)), DType::Int64);
  const Term lastPositions = cast(reshape(node.input(5), {-1}), DType::Int64);
  const Term earlier = where(call("greater", {total, length}), lastPositions + 1 - length, 0);
  const bool interleaved = node.flag("rotary_interleaved");
  const Term cosines = node.optional(7);
  const Term sines = node.optional(8);
  if (node.flag("do_rotary")) {
    require(cosines && sines, "do_rotary needs the tables of cosines and sines");
    const Term positions = unsqueeze(earlier, 1) + countTo(length);
    for (size_t i = 0; i < 2; ++i) parts[i] = rotateAt(parts[i], positions, cosines, sines, 0, interleaved);
  }
  const Term key = extendCache(node.optional(3), parts[1], earlier, total);
  const Term value = extendCache(node.optional(4), parts[2], earlier, total);
  const Term scores = softCap(attentionScores(parts[0], key, node.real("scale", 0)), node.real("softcap", 0));
  const Term distances = keyDistances(scores, earlier);
  Term allowed = withNumber("greater_equal", distances, 0);
  if (const int64_t window = node.integer("local_window_size", -1); window >= 0) {
    allowed = call("logical_and", {allowed, call("less", {distances, node.build().integer(window)})});
  }
  const Term weights = call("nn.softmax", {where(allowed, scores, -kInfinity)});
  return {mergeHeads(matMul(weights, matchHeads(value, parts[0]))), key, value};
}

constexpr Converter kConverters[] = {
    {"com.microsoft.Attention", attention, kWidened},
    {"com.microsoft.GroupQueryAttention", groupQueryAttention, kWidened},
    {"com.microsoft.MultiHeadAttention", multiHeadAttention, kWidened},
    {"com.microsoft.QAttention", quantizedAttention, kWidened},
    {"com.microsoft.RotaryEmbedding", rotaryEmbedding, kWidened},
};

}  // namespace

Converters microsoftAttentionConverters() { return kConverters; }

}  // namespace relayscope::onnx
