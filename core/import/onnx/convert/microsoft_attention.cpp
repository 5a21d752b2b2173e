// The attention operators of com.microsoft, into which onnxruntime's optimiser fuses published transformers.
#include <cfloat>

#include "core/import/onnx/convert/checks.h"
#include "core/import/onnx/convert/converters.h"
#include "core/import/onnx/convert/heads.h"

namespace relayscope::onnx {
namespace {

void refuseFlags(Node& node, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (node.flag(name)) refuse("it has ", name);
  }
}

/// A list holds each sequence's end, and perhaps then each one's start.
Term keysWithin(Term list, Term scores) {
  const Term bounds =
      call("onnx.mask_bounds", {cast(list, DType::Int64), listOf({list.builder().integer(-1), extentOf(scores, 0)})});
  const Term rows = padEnd(bounds, 0, 2.0 - extentOf(bounds, 0), 0);
  const Term places = positionsAlong(scores, 3);
  const auto bound = [&](int64_t row) { return unsqueeze(pick(rows, 0, row), 1, 3); };
  return call("logical_and", {call("less", {places, bound(0)}), call("greater_equal", {places, bound(1)})});
}

/// A mask of higher rank keeps its positive entries.
Term keysAllowedBy(Term mask, Term scores) {
  if (mask.rank() < 1 || mask.rank() > 3) refuse("its mask has rank ", mask.rank());
  if (mask.rank() == 1) return keysWithin(mask, scores);
  // One column says the same of every key, and onnxruntime takes it for no mask.
  const bool idle = mask.rank() == 2 && mask.extent(1) == 1;
  const Term allowed =
      unsqueeze(idle ? call("equal", {mask, mask}) : withNumber("greater", mask, 0), 1, 4 - mask.rank());
  expectBroadcast(allowed, scores, "the mask");
  return allowed;
}

/// `key` and `value` begin with `past` positions from earlier calls. With `crosses`, the others may not be as
/// many as the queries.
Term attend(Node& node, Term query, Term key, Term value, Term mask, Term bias, Term past, bool crosses) {
  Term scores = attentionScores(query, key, node.real("scale", 0));
  const double excluded = node.real("mask_filter_value", -10000);
  expectBroadcast(bias, scores, "attention_bias");
  if (mask) bias = plusOptional(bias, biasFrom(keysAllowedBy(mask, scores), scores, excluded));
  scores = plusOptional(scores, bias);
  if (node.flag("unidirectional")) {
    // The last query sees every key, even where the keys outnumber the queries.
    const Term single = withNumber("equal", extentOf(query, 2), 1);
    const Term keys = extentOf(key, 2);
    const Term offset = where(single, keys, past);
    const Term distances =
        crosses ? call("onnx.cross_positions", {positionsAlong(scores, 2), offset, keys}) - positionsAlong(scores, 3)
                : keyDistances(scores, offset);
    scores = where(withNumber("greater_equal", distances, 0), scores, -FLT_MAX);
  }
  return mergeHeads(matMul(call("nn.softmax", {scores}), value));
}

/// `packed` has the queries, keys and values side by side. `past` has earlier keys and values stacked.
Terms selfAttention(Node& node, Term packed, Term mask, Term bias, Term past) {
  refuseFlags(node, {"do_rotary", "past_present_share_buffer"});
  node.ignore({"rotary_embedding_dim"});  // It has no part without do_rotary.
  const int64_t heads = node.extent("num_heads", 1);
  const Ints sizes = node.integers("qkv_hidden_sizes");
  Terms parts = fields(sizes.empty() ? call("split", {packed}, {{"indices_or_sections", 3}, {"axis", 2}})
                                     : call("onnx.split", {packed, node.build().integers(sizes)}, {{"axis", 2}}),
                       3);
  for (Term& part : parts) part = splitHeads(part, heads);
  const Term key = afterPast(past ? pick(past, 0, 0) : past, parts[1]);
  const Term value = afterPast(past ? pick(past, 0, 1) : past, parts[2]);
  const Term earlier = past ? extentOf(past, 3) : node.build().integer(0);
  return {attend(node, parts[0], key, value, mask, bias, earlier, false),
          node.wants(1) ? stack({key, value}, 0) : Term()};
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
  require(!past == !node.optional(7), "past_key and past_value must be given together");
  const Term key = afterPast(past, parts[1]);
  const Term value = afterPast(node.optional(7), parts[2]);
  const Term earlier = past ? extentOf(past, 2) : node.build().integer(0);
  const bool crosses = parts[0].extent(2) == kAnyExtent || parts[0].extent(2) != parts[1].extent(2);
  return {attend(node, parts[0], key, value, node.optional(4), node.optional(5), earlier, crosses), key, value};
}

/// A table of angles with `pairs` columns. A partial rotation may have a table as wide as the whole head needs, which
/// onnxruntime reads as if its rows were no longer than `pairs`.
Term narrowedTable(Term table, Term heads, int64_t pairs) {
  const int64_t columns = table.extent(1);
  if (pairs == 0 || columns <= pairs || !extentsAgree(2 * columns, heads.extent(3))) return table;
  Builder& build = table.builder();
  return reshape(slice(reshape(table, {-1}), 0, build.integer(0), extentOf(table, 0) * build.integer(pairs)),
                 {-1, pairs});
}

Term rotaryEmbedding(Node& node) {
  refuseFlags(node, {"is_packed_batching"});
  if (node.real("scale", 1) != 1) refuse("it has a scale");
  const Term input = node.input(0);
  const int64_t count = node.extent("num_heads", 0, 0);
  const int64_t stated = node.extent("rotary_embedding_dim", 0, 0);
  require(stated == 0 || count > 0 || input.rank() == 4, "rotary_embedding_dim needs num_heads");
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
  const auto tableAt = [&](size_t index) { return narrowedTable(node.input(index), heads, stated / 2); };
  const Term cosines = tableAt(2);
  require(stated > 0 || extentsAgree(multiplyExtents(cosines.extent(1), 2), heads.extent(3)),
          "without rotary_embedding_dim the cosines must have one column for each pair of a head's ", heads.extent(3),
          " features");
  const Term rotated = rotateAt(heads, positions, cosines, tableAt(3), stated, node.flag("interleaved"));
  return input.rank() == 3 ? mergeHeads(rotated) : rotated;
}

constexpr Converter kConverters[] = {
    {"com.microsoft.Attention", attention, kWidened},
    {"com.microsoft.MultiHeadAttention", multiHeadAttention, kWidened},
    {"com.microsoft.QAttention", quantizedAttention, kWidened},
    {"com.microsoft.RotaryEmbedding", rotaryEmbedding, kWidened},
};

}  // namespace

Converters microsoftAttentionConverters() { return kConverters; }

}  // namespace relayscope::onnx
