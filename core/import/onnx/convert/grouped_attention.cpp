// GroupQueryAttention of com.microsoft: a decoder's attention, with its rotary embedding and its key-value cache.
#include "core/import/onnx/convert/checks.h"
#include "core/import/onnx/convert/converters.h"
#include "core/import/onnx/convert/heads.h"

namespace relayscope::onnx {
namespace {

enum Input : size_t {
  kQuery,
  kKey,
  kValue,
  kPastKey,
  kPastValue,
  kLastPositions,
  kTotal,
  kCosines,
  kSines,
  kPositions,
  kBias,
  kSinks,
  kQueryLengths = 16,
};

class GroupedAttention {
 public:
  explicit GroupedAttention(Node& node)
      : node_(node),
        counts_(node.optional(kQueryLengths)),
        window_(node.integer("local_window_size", -1)),
        shown_(node.extent("qk_output", 0, 0)),
        smooth_(node.integer("smooth_softmax", 0) == 1 || node.optional(kSinks)) {
    if (node.flag("sliding_window_cache")) refuse("it has sliding_window_cache");
    node.choice("k_quant_type", {"NONE"});
    node.choice("v_quant_type", {"NONE"});
    // These describe a quantised cache and the norms of inputs 15 and 16, which are refused.
    node.ignore({"kv_cache_bit_width", "qk_norm_epsilon", "q_norm_epsilon", "k_norm_epsilon"});
    require(!node.optional(kPastKey) == !node.optional(kPastValue), "past_key and past_value must be given together");
    require(shown_ <= 2 && (shown_ > 0 || !node.wants(3)), "qk_output is ", shown_);
  }

  Terms convert() {
    splitInputs();
    expectShape(key_, {query_.extent(0), kAnyExtent, key_.extent(2) == 0 ? 0 : query_.extent(2), query_.extent(3)},
                "the keys, as heads,");
    const Term length = extentOf(query_, 2);
    total_ = cast(asScalar(node_.input(kTotal)), DType::Int64);
    last_ = cast(reshape(node_.input(kLastPositions), {-1}), DType::Int64);
    // A first prompt starts at 0, and its shorter sequences are padded at the end.
    starts_ = counts_ ? last_ + 1 - cast(counts_, DType::Int64)
                      : where(call("greater", {total_, length}), last_ + 1 - length, 0);
    rotate(length);
    const Term keys = updated(kPastKey, key_);
    const Term values = updated(kPastValue, value_);
    Term scores = softCap(attentionScores(query_, keys, node_.real("scale", 0)), node_.real("softcap", 0));
    Term allowed = visibleKeys(scores);
    if (const Term bias = biasFor(scores)) {
      scores = scores + bias;
      allowed = both(allowed, withNumber("not_equal", bias, -kInfinity));
    }
    const Term weights = weightsOf(scores, allowed);
    Terms results = {mergeHeads(matMul(weights, matchHeads(values, query_))), keys, values};
    if (node_.wants(3)) {
      results.push_back(slice(shown_ == 1 ? where(allowed, scores, 0) : weights, 3, node_.build().integer(0), total_));
    }
    markIfUsual(results);
    return results;
  }

 private:
  void markIfUsual(const Terms& results) const {
    const bool rotates = node_.flag("do_rotary");
    const double scale = node_.real("scale", 0);
    const int64_t features = query_.extent(-1);
    if (counts_ || smooth_ || window_ == 0 || results.size() > 3 || node_.optional(kBias) ||
        !node_.flag("causal", true) || node_.real("softcap", 0) > 0 || (rotates && node_.optional(kPositions)) ||
        (scale == 0 && features <= 0)) {
      return;
    }
    const Term key = node_.optional(kKey);
    markComposite(Composite::Kind::GroupedAttention,
                  {node_.input(kQuery), key, key ? node_.input(kValue) : Term(), node_.optional(kPastKey),
                   node_.optional(kPastValue), node_.input(kLastPositions), node_.input(kTotal),
                   rotates ? node_.input(kCosines) : Term(), rotates ? node_.input(kSines) : Term()},
                  results,
                  {{"num_heads", node_.extent("num_heads", 1)},
                   {"kv_num_heads", node_.extent("kv_num_heads", 1)},
                   {"local_window_size", window_},
                   {"scale", scale != 0 ? scale : defaultScale(features)},
                   {"interleaved", node_.flag("rotary_interleaved")}});
  }

  void splitInputs() {
    const int64_t queries = node_.extent("num_heads", 1);
    const int64_t shared = node_.extent("kv_num_heads", 1);
    if (node_.optional(kKey)) {
      query_ = splitHeads(node_.input(kQuery), queries);
      key_ = splitHeads(node_.input(kKey), shared);
      value_ = splitHeads(node_.input(kValue), shared);
      return;
    }
    const Term all = splitHeads(node_.input(kQuery), queries + 2 * shared);
    query_ = slice(all, 1, 0, queries);
    key_ = slice(all, 1, queries, queries + shared);
    value_ = slice(all, 1, queries + shared, kToEnd);
  }

  /// The cache may have room to spare. Each sequence keeps what lies before its start, and the new positions follow.
  Term updated(Input cache, Term current) const {
    const Term past = node_.optional(cache) ? node_.input(cache) : slice(current, 2, 0, 0);
    const Term roomy = padEnd(past, 2, withNumber("maximum", total_ - extentOf(past, 2), 0), 0);
    const Term starts = unsqueeze(starts_, 1, 3);
    const Term kept = where(call("less", {positionsAlong(roomy, 2), starts}), roomy, 0);
    const Term places = starts + positionsAlong(current, 2);
    // The padding of a chunk does not enter the cache.
    if (counts_) current = where(call("less_equal", {places, unsqueeze(last_, 1, 3)}), current, 0);
    return call("onnx.update_cache", {kept, expand(places, shapeOf(current)), current, past, last_});
  }

  /// As (batch, position).
  Term positions(Term length) const {
    const Term own = unsqueeze(starts_, 1) + countTo(length);
    const Term given = node_.optional(kPositions);
    // The padding of a chunk may lie beyond the tables of angles.
    if (!given) return counts_ ? call("minimum", {own, unsqueeze(last_, 1)}) : own;
    const Term listed = reshape(given, {-1});
    const Term stated = lookUp(listed, unsqueeze(countTo(extentOf(query_, 0)), 1) * length + countTo(length), 0);
    // A first prompt counts on from the first position given, as the operator's description says.
    return counts_ ? stated : where(call("equal", {total_, length}), pick(listed, 0, 0) + own, stated);
  }

  void rotate(Term length) {
    const bool interleaved = node_.flag("rotary_interleaved");
    const Term cosines = node_.optional(kCosines);
    const Term sines = node_.optional(kSines);
    node_.optional(kPositions);  // Like the tables, they have no part without do_rotary.
    if (!node_.flag("do_rotary")) return;
    require(cosines && sines, "do_rotary needs the tables of cosines and sines");
    const Term places = positions(length);
    query_ = rotateAt(query_, places, cosines, sines, 0, interleaved);
    key_ = rotateAt(key_, places, cosines, sines, 0, interleaved);
  }

  Term visibleKeys(Term scores) const {
    if (!node_.flag("causal", true)) {
      require(window_ < 0, "local_window_size needs causal attention");
      return call("less_equal", {positionsAlong(scores, 3), alongAxis(withNumber("maximum", last_, 0), 0, 4)});
    }
    const Term queries = call("onnx.padded_positions", {positionsAlong(scores, 2), alongAxis(starts_, 0, 4), last_});
    const Term distances = queries - positionsAlong(scores, 3);
    const Term before = withNumber("greater_equal", distances, 0);
    return window_ < 0 ? before : both(before, call("less", {distances, node_.build().integer(window_)}));
  }

  /// It covers the total length, and the cache may have room for more.
  Term biasFor(Term scores) const {
    const Term bias = node_.optional(kBias);
    if (!bias) return bias;
    expectShape(bias, Shape(4, kAnyExtent), "attention_bias");
    const Term whole = checked(bias, call("equal", {extentOf(bias, 3), total_}),
                               "the last extent of attention_bias must be total_sequence_length");
    const Term padded = padEnd(whole, 3, extentOf(scores, 3) - extentOf(bias, 3), 0);
    expectBroadcast(padded, scores, "attention_bias");
    return padded;
  }

  /// A query that may see no key gives zeros.
  Term weightsOf(Term scores, Term allowed) const {
    const Term masked = where(allowed, scores, -kInfinity);
    if (smooth_) {
      // A sink is one more score, whose share goes to no value.
      const Term sinks = node_.optional(kSinks);
      expectShape(sinks, {query_.extent(1)}, "head_sink");
      const Term column = expand(sinks ? alongAxis(sinks, 1, 4) : scalarLike(scores, 0),
                                 listOf({extentsOf(scores, 0, 3), node_.build().integer(1)}));
      return slice(call("nn.softmax", {concatenate({column, masked}, 3)}), 3, 1, kToEnd);
    }
    const Term weights = call("nn.softmax", {masked});
    return window_ == 0 || node_.optional(kBias) ? where(allowed, weights, 0) : weights;
  }

  Node& node_;
  /// How many of each sequence's queries are not padding, if the node says.
  Term counts_;
  int64_t window_;
  /// The fourth output is the scores if this is 1, and the weights if it is 2.
  int64_t shown_;
  bool smooth_;
  Term query_;
  Term key_;
  Term value_;
  Term total_;
  /// For each sequence, the positions of its first query and of its last key.
  Term starts_;
  Term last_;
};

constexpr Converter kConverters[] = {
    {"com.microsoft.GroupQueryAttention", [](Node& node) { return GroupedAttention(node).convert(); }, kWidened}};

}  // namespace

Converters groupedAttentionConverters() { return kConverters; }

}  // namespace relayscope::onnx
