#include "core/ops/loops/reduce.h"

#include "core/ir/call.h"

namespace relayscope {

AxisSet axisSetOf(const std::vector<int64_t>& axes, size_t rank) {
  AxisSet chosen(rank, false);
  for (const int64_t axis : axes) chosen[normalizeAxis(axis, rank)] = true;
  return chosen;
}

AxisSet axesToReduce(const Call& call) {
  const std::vector<int64_t> axes = call.has("axis") ? call.integers("axis") : std::vector<int64_t>();
  AxisSet reduced = axisSetOf(axes, call.rank(0));
  if (axes.empty() || call.flag("exclude")) reduced.flip();
  return reduced;
}

Shape reducedShape(const Shape& shape, const AxisSet& reduced, bool keepDims) {
  Shape result;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (keepDims || !reduced[axis]) result.push_back(reduced[axis] ? 1 : shape[axis]);
  }
  return result;
}

int64_t reducedCount(const Shape& shape, const AxisSet& reduced) {
  int64_t count = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (reduced[axis]) count = multiplyExtents(count, shape[axis]);
  }
  return count;
}

std::vector<int64_t> reducedAxesLast(const AxisSet& reduced) {
  std::vector<int64_t> order;
  for (const bool last : {false, true}) {
    for (size_t axis = 0; axis < reduced.size(); ++axis) {
      if (reduced[axis] == last) order.push_back(static_cast<int64_t>(axis));
    }
  }
  return order;
}

Tensor findExtremes(const Call& call, const AxisSet& reduced, bool largest, bool takesFirst) {
  const bool last = call.flag("select_last_index");
  return withWideType(call.dtype(0), [&]<class T>(T) {
    struct Search {
      T best;
      int64_t position = -1;
      int64_t seen = 0;
    };
    const auto step = [=](Search search, T x) {
      const bool ties = x == search.best || (scalar::isNan(x) && scalar::isNan(search.best));
      const bool beats = scalar::isNan(x) || (largest ? x > search.best : x < search.best);
      if ((takesFirst && search.seen == 0) || (ties ? last : beats)) search = {x, search.seen, search.seen};
      ++search.seen;
      return search;
    };
    return reduceAs<T>(call.allocate(), call.tensor(0), reduced, Search{farthestFrom<T>(largest, call.dtype(0))}, step,
                       [](Search search) { return search.position; });
  });
}

}  // namespace relayscope
