// Builds attention from nn.batch_matmul and elementwise operators.
#include "core/import/onnx/convert/heads.h"

#include <cmath>

#include "core/import/onnx/convert/checks.h"
#include "core/import/onnx/convert/converters.h"

namespace relayscope::onnx {

Term splitHeads(Term packed, int64_t heads) { return transpose(reshape(packed, {0, 0, -4, heads, -1}), {0, 2, 1, 3}); }

Term mergeHeads(Term heads) { return reshape(transpose(heads, {0, 2, 1, 3}), {0, 0, -3}); }

Term afterPast(Term past, Term current) { return past ? concatenate({past, current}, 2) : current; }

Term matchHeads(Term shared, Term query) {
  const int64_t have = shared.extent(1);
  const int64_t wanted = query.extent(1);
  if (have > 0 && wanted > 0) {
    require(wanted % have == 0, "the ", wanted, " query heads do not divide among ", have, " key heads");
    return have == wanted ? shared : call("repeat", {shared}, {{"repeats", wanted / have}, {"axis", 1}});
  }
  return gather(shared, countTo(extentOf(query, 1)) * extentOf(shared, 1) / extentOf(query, 1), 1);
}

double defaultScale(int64_t features) { return 1 / std::sqrt(static_cast<double>(features)); }

Term defaultScale(Term query) {
  const int64_t features = query.extent(-1);
  if (features > 0) return scalarLike(query, defaultScale(features));
  return call("rsqrt", {castLike(extentOf(query, -1), query)});
}

Term attentionScores(Term query, Term key, double scale) {
  require(query.rank() == 4 && key.rank() == 4,
          "the queries and keys must have rank 4 once split into heads, but have the shapes ", query.shape(), " and ",
          key.shape());
  return matMulTransposed(query * (scale != 0 ? scalarLike(query, scale) : defaultScale(query)),
                          matchHeads(key, query));
}

Term softCap(Term scores, double cap) { return cap > 0 ? call("tanh", {scores / cap}) * cap : scores; }

Term keyDistances(Term scores, Term offset) {
  return positionsAlong(scores, 2) + alongAxis(cast(offset, DType::Int64), 0, 4) - positionsAlong(scores, 3);
}

Term biasFrom(Term allowed, Term scores, double excluded) { return where(allowed, scalarLike(scores, 0), excluded); }

Term rotateHeads(Term heads, Term cosines, Term sines, Term width, bool interleaved) {
  Builder& build = heads.builder();
  const std::optional<int64_t> known = width.knownInteger();
  require(!known || heads.extent(3) == kAnyExtent || *known <= heads.extent(3), "it rotates ", known.value_or(0),
          " features, but a head has ", heads.extent(3));
  const bool whole = known == heads.extent(3);
  const Term turned = whole ? heads : slice(heads, 3, build.integer(0), width);
  const int64_t pairAxis = interleaved ? 4 : 3;
  const Term pairs = reshape(turned, interleaved ? Ints{0, 0, 0, -4, -1, 2} : Ints{0, 0, 0, -4, 2, -1});
  const Term x = pick(pairs, pairAxis, 0);
  const Term y = pick(pairs, pairAxis, 1);
  const auto spread = [&](Term angles) {
    const bool fits =
        angles.isStatic() && angles.rank() == 3 && angles.extent(1) == x.extent(2) && angles.extent(2) == x.extent(3);
    return fits ? unsqueeze(angles, 1) : call("onnx.head_angles", {angles, x});
  };
  const Term cos = spread(cosines);
  const Term sin = spread(sines);
  const Term rotated = reshape(stack({x * cos - y * sin, x * sin + y * cos}, pairAxis), {0, 0, 0, -3});
  return whole ? rotated : concatenate({rotated, slice(heads, 3, width, build.integer(kToEnd))}, 3);
}

Term rotateAt(Term heads, Term positions, Term cosines, Term sines, int64_t width, bool interleaved) {
  const Term turned = width > 0 ? heads.builder().integer(width) : extentOf(cosines, 1) * 2;
  const Term cos = lookUp(cosines, positions, 0);
  return rotateHeads(heads, cos, lookUp(sines, positions, 0), turned, interleaved);
}

}  // namespace relayscope::onnx
