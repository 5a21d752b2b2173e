// The steps of attention that depend on lengths known only during the run, with the checks of those lengths.
// Heads are (batch, head, position, feature), and `last` is GroupQueryAttention's seqlens_k: each sequence's last key.
#include <algorithm>

#include "core/base/elements.h"
#include "core/ops/loops/scalar.h"
#include "core/ops/loops/views.h"
#include "core/ops/onnx/families.h"

namespace relayscope {
namespace {

using Ints = std::vector<int64_t>;

Ints integersAt(const Call& call, size_t operand) { return elementsOf<int64_t>(call.tensor(operand)); }

template <class... Parts>
[[noreturn]] void failLength(int64_t last, size_t sequence, const Parts&... parts) {
  fail(ErrorCode::Evaluation, "seqlens_k is ", last, " for sequence ", sequence, ", ", parts...);
}

/// (steps, starts, last), of the shapes (queries, 1), (batch, 1, 1, 1) and (batch): each query's position among the
/// keys. Padding stands at the last key, and so sees what the last true query sees.
Type paddedRule(const Call& call) {
  const int64_t batch = call.shape(1, 4)[0];
  requireShape(call, 0, {kAnyExtent, 1}, "the steps");
  requireShape(call, 1, {batch, 1, 1, 1}, "the starts");
  requireShape(call, 2, {batch}, "seqlens_k");
  return Type::tensor(DType::Int64, {batch, 1, call.shape(0)[0], 1});
}

Value paddedPositions(const Call& call) {
  const Ints steps = integersAt(call, 0);
  const Ints starts = integersAt(call, 1);
  const Ints last = integersAt(call, 2);
  Tensor result = call.allocate();
  int64_t* position = result.data<int64_t>();
  for (size_t i = 0; i < starts.size(); ++i) {
    // A prompt of padding alone, as a generated mask may give, sees its first key.
    const int64_t end = std::max<int64_t>(last[i], 0);
    for (const int64_t step : steps) *position++ = std::min(scalar::add(starts[i], step), end);
  }
  return result;
}

/// (steps, start, number of keys): the queries' positions among keys that may outnumber them. The last sees every key.
Type crossRule(const Call& call) {
  requireShape(call, 0, {kAnyExtent, 1}, "the steps");
  requireSingle(call, 1, "the start");
  requireSingle(call, 2, "the number of keys");
  return Type::tensor(DType::Int64, call.shape(0));
}

Value crossPositions(const Call& call) {
  Ints positions = integersAt(call, 0);
  const int64_t start = integersAt(call, 1)[0];
  for (int64_t& position : positions) position = scalar::add(position, start);
  if (!positions.empty()) positions.back() = std::max(positions.back(), extentFrom(integersAt(call, 2)[0]) - 1);
  return tensorOf(DType::Int64, call.result().shape(), positions);
}

/// (cache, places, current, past, last): `current` written into `cache`, which holds what is kept of `past`, at a run
/// of places for each sequence. If `current` is empty the cache is another layer's, and `past` is kept up to `last`.
Type updateRule(const Call& call) {
  const Shape& current = call.shape(2, 4);
  const Shape anyLength = withExtent(current, 2, kAnyExtent);
  requireShape(call, 0, anyLength, "the cache");
  requireShape(call, 1, current, "the places");
  requireShape(call, 3, anyLength, "the past");
  requireShape(call, 4, {current[0]}, "seqlens_k");
  requireIntegers(call, 1, "the places");
  call.commonDType(0, 3);
  return Type::tensor(call.commonDType(0, 2), call.shape(0));
}

Value updateCache(const Call& call) {
  Tensor result = copyOf(call.tensor(0));
  const Tensor& places = call.tensor(1);
  const Ints last = integersAt(call, 4);
  const int64_t room = result.shape()[2];
  const int64_t added = call.shape(2)[2];
  const int64_t cached = call.shape(3)[2];
  for (size_t i = 0; i < last.size(); ++i) {
    const auto rows = [&](const Tensor& heads, int64_t first, int64_t count) {
      return sliceAxis(sliceAxis(heads, 0, {static_cast<int64_t>(i), 1}), 2, {first, count});
    };
    if (last[i] < -1 || last[i] >= room) failLength(last[i], i, "but the cache has ", countOf(room, "position"));
    const int64_t kept =
        places.size() == 0 ? last[i] + 1 : elementAt<int64_t>(places, i * (places.size() / last.size()));
    if (kept < 0) failLength(last[i], i, "which is too few for its new tokens");
    if (kept > cached)
      failLength(last[i], i, "which needs ", countOf(kept, "earlier key"), ", but the past has ", cached);
    if (result.size() == 0) continue;
    if (kept + added > room) failLength(last[i], i, "which leaves no room for ", countOf(added, "new token"));
    if (added > 0) {
      copyElements(rows(call.tensor(2), 0, added), rows(result, kept, added));
    } else if (kept > 0) {
      copyElements(rows(call.tensor(3), 0, kept), rows(result, 0, kept));
    }
  }
  return result;
}

/// (angles, features): cosines or sines of (batch, position, pair), made to broadcast to the heads of one feature from
/// each pair. Heads with no positions get no angles.
Type anglesRule(const Call& call) {
  const Shape& angles = call.shape(0, 3);
  const Shape& features = call.shape(1, 4);
  require(extentsAgree(angles[2], features[3]), "the cosines and sines must have one column for each of the ",
          features[3], " pairs of rotated features, but have ", angles[2]);
  require(features[2] == 0 || extentsAgree(angles[1], features[2]), "there must be a position for each of the ",
          features[2], " tokens, but there are ", angles[1]);
  return Type::tensor(call.dtype(0), {angles[0], 1, features[2], angles[2]});
}

Value anglesForHeads(const Call& call) {
  const Shape& shape = call.result().shape();
  return shape[2] == 0 ? call.allocate() : call.tensor(0).reshaped(shape);
}

/// (mask, shape), where the shape is (-1, batch): a row of each sequence's end, and perhaps one of its start. A mask of
/// 3 * batch + 2 entries has the ends, and then offsets that serve only packed sequences.
Type boundsRule(const Call& call) {
  const int64_t length = call.shape(0, 1)[0];
  requireShape(call, 1, {2}, "the shape");
  const std::optional<Ints> shape = knownList(call, 1);
  if (!shape) return Type::tensor(call.dtype(0), {kAnyExtent, kAnyExtent});
  const int64_t batch = extentFrom(shape->back());
  if (length == kAnyExtent) return Type::tensor(call.dtype(0), {kAnyExtent, batch});
  require(length == batch || length == 2 * batch || length == 3 * batch + 2,
          "a mask of rank 1 must have b, 2b or 3b + 2 entries for a batch of b, but has ", length, " for ", batch);
  return Type::tensor(call.dtype(0), {length == 2 * batch ? 2 : 1, batch});
}

Value maskBounds(const Call& call) {
  const Shape& shape = call.result().shape();
  return sliceAxis(call.tensor(0), 0, {0, elementCount(shape)}).reshaped(shape);
}

constexpr Declaration kOperators[] = {
    {"onnx.padded_positions", "indices indices setting", traits::kIndices, "", paddedRule, paddedPositions},
    {"onnx.cross_positions", "indices indices setting", traits::kIndices, "", crossRule, crossPositions},
    {"onnx.update_cache", "data indices data data setting", traits::kScatter, "", updateRule, updateCache},
    {"onnx.head_angles", "data like", traits::kSlice.with(AxisRule::Other).with(Fusion::Opaque), "", anglesRule,
     anglesForHeads},
    {"onnx.mask_bounds", "data shape", traits::kSlice.with(AxisRule::Other).with(Fusion::Opaque), "", boundsRule,
     maskBounds},
};

}  // namespace

OnnxFamily onnxAttentionOperators() { return kOperators; }

}  // namespace relayscope
