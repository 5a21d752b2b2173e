// Reshapes, transposes, broadcasts and joins.
#include <algorithm>

#include "core/base/lists.h"
#include "core/export/onnx/translate/arithmetic.h"
#include "core/export/onnx/translate/rule.h"

namespace relayscope::to_onnx {
namespace {

bool isSettled(const Site& c) { return isStatic(c.resultShape()); }

/// Non-negative and rising.
Ints sortedAxes(const Ints& axes, size_t rank) {
  Ints sorted;
  for (const int64_t axis : numbers(0, rank)) {
    const auto names = [&](int64_t given) { return normalizeAxis(given, rank) == static_cast<size_t>(axis); };
    if (std::ranges::any_of(axes, names)) sorted.push_back(axis);
  }
  return sorted;
}

/// The extents that Relay's codes stand for, with -1 still in its place.
Wires decodedShape(Wire x, Ints codes, bool allowsZero, bool isReversed) {
  Wires input = extents(x);
  if (isReversed) {
    std::ranges::reverse(input);
    std::ranges::reverse(codes);
  }
  Wires lengths;
  size_t next = 0;
  for (size_t i = 0; i < codes.size(); ++i, ++next) {
    if (codes[i] == -2) {
      while (next < input.size()) lengths.push_back(input[next++]);
    } else if (codes[i] == -3) {
      lengths.push_back(input[next] * input[next + 1]);
      ++next;
    } else if (codes[i] == -4) {
      lengths.push_back(codes[i + 1] < 0 ? input[next] / codes[i + 2] : list(x, codes[i + 1]));
      lengths.push_back(codes[i + 2] < 0 ? input[next] / codes[i + 1] : list(x, codes[i + 2]));
      i += 2;
    } else {
      lengths.push_back(codes[i] == 0 && !allowsZero ? input[next] : list(x, codes[i]));
    }
  }
  if (isReversed) std::ranges::reverse(lengths);
  return lengths;
}

Wire reshapeByCodes(const Site& c) {
  if (isSettled(c)) return reshape(c[0], c.resultShape());
  const Wire codes = c.count() > 1 ? asList(c[1]) : list(c[0], c.integers("newshape"));
  // ONNX has the codes 0 and -1, and refuses a lower one in the run.
  if (c.variant == 2 || (codes.known() != nullptr && !isAll(codes < -1, 0))) {
    return reshape(c[0], decodedShape(c[0], knownIntegers(codes), c.flag("allowzero"), c.variant == 2));
  }
  return c.give("Reshape", {c[0], codes}).withAny("allowzero", c.flag("allowzero"));
}

Wire reshapeLike(const Site& c) {
  const auto bound = [&](const char* name, size_t operand) {
    const auto rank = static_cast<int64_t>(c.rank(operand));
    const int64_t axis = c.has(name) ? c.integer(name) : rank;
    return static_cast<size_t>(axis < 0 ? axis + rank : axis);
  };
  return regroup(c[0], bound("lhs_begin", 0), bound("lhs_end", 0),
                 extents(c[1], bound("rhs_begin", 1), bound("rhs_end", 1)));
}

Wire squeezeAxes(const Site& c) {
  if (c.count() == 1 && !c.has("axis")) return reshape(c[0], c.resultShape());
  if (c.count() == 1) return squeeze(c[0], sortedAxes(c.integers("axis"), c.rank(0)));
  if (c.known(1) == nullptr) return c.give("Squeeze", {c[0], asList(c[1])});
  return squeeze(c[0], sortedAxes(knownIntegers(c[1]), c.rank(0)));
}

Wire expandDims(const Site& c) {
  const auto count = static_cast<size_t>(c.integer("num_newaxis"));
  const Wire axis = c.count() > 1 ? asList(c[1]) : list(c[0], c.integer("axis"));
  const Wire axes = floorMod(axis, list(axis, c.rank(0) + 1)) + list(axis, numbers(0, count));
  return axes.known() != nullptr ? unsqueeze(c[0], knownIntegers(axes)) : c.give("Unsqueeze", {c[0], axes});
}

Wire unsqueezeAxes(const Site& c) {
  if (c.known(1) == nullptr) return c.give("Unsqueeze", {c[0], asList(c[1])});
  return unsqueeze(c[0], sortedAxes(knownIntegers(c[1]), c.resultShape().size()));
}

Wire transposeAxes(const Site& c) {
  Ints order = c.integers("axes");
  for (size_t i = order.size(); i < c.rank(0); ++i) order.push_back(static_cast<int64_t>(c.rank(0) - 1 - i));
  for (int64_t& axis : order) axis = static_cast<int64_t>(normalizeAxis(axis, order.size()));
  return transpose(c[0], order);
}

/// broadcast_to, broadcast_to_like, and those whose shape is an operand.
Wire broadcast(const Site& c) {
  if (isSettled(c) || c.variant == 0)
    return c.give("Expand", {c[0], list(c[0], mapped(c.resultShape(), [](int64_t each) { return std::abs(each); }))});
  return c.give("Expand", {c[0], c.variant == 1 ? shapeOf(c[1]) : asList(c[1])});
}

Wire tile(const Site& c) {
  const Wire counts = c.count() > 1 ? asList(c[1]) : list(c[0], c.integers("reps"));
  const size_t rank = c.resultShape().size();
  const Wire ones = list(counts, Ints(rank - static_cast<size_t>(counts.shape()[0]), 1));
  const Wire x = unsqueeze(c[0], numbers(0, rank - c.rank(0)));
  return rank == 0 ? x : c.give("Tile", {x, ones.shape()[0] == 0 ? counts : concatenate({ones, counts}, 0)});
}

Wire repeat(const Site& c) {
  const int64_t count = c.integer("repeats");
  return gather(c[0], c.axis(), positions(extent(c[0], c.axis()) * count) / count);
}

Wire meshgrid(const Site& c) {
  Wires grids = mapped(c[0]->fields, flatten);
  Wires lengths(grids.size());
  for (size_t i = 0; i < grids.size(); ++i) {
    const size_t axis = c.says("indexing", "xy") && grids.size() > 1 && i < 2 ? 1 - i : i;
    lengths[axis] = extent(grids[i], 0);
    grids[i] = alongAxis(grids[i], axis, grids.size());
  }
  const Wire shape = concatenate(lengths, 0);
  for (Wire& grid : grids) grid = node("Expand", {grid, shape}, c.result().parts()[0].shape());
  return c.sketch.tuple(grids);
}

Wire slidingWindow(const Site& c) {
  const size_t first = c.axis();
  const Ints sizes = c.extents("window_shape", c.rank(0) - first, 1);
  const Ints strides = c.extents("strides", sizes.size(), 1);
  Wire x = c[0];
  for (size_t i = 0; i < sizes.size(); ++i) {
    x = moveAxis(windowsAlong(x, first + i, sizes[i], strides[i]), first + i + 1, x.rank());
  }
  return x;
}

Wire join(const Site& c) {
  const size_t axis = c.axis("axis", c.resultShape().size());
  Wires parts = c[0]->fields;
  for (size_t i = 0; c.variant == 1 && i < parts.size(); ++i) parts[i] = unsqueeze(parts[i], axis);
  return concatenate(parts, axis);
}

Wire splitInto(const Site& c, Wire sizes) {
  const size_t axis = c.axis();
  Sketch& sketch = c.sketch;
  const Wire inputs[] = {c[0], sizes};
  Draft& draft = sketch.draft("Split", inputs);
  Wires parts;
  for (const Type& part : c.result().parts()) {
    const bool keepsAxis = part.shape().size() == c.rank(0);
    const Wire piece =
        sketch.addOutput(draft, keepsAxis ? part : Type::tensor(c.dtype(0), withExtent(c.shape(0), axis, 1)));
    parts.push_back(keepsAxis ? piece : squeeze(piece, numbers(axis, axis + 1)));
  }
  draft.outputs[0].withAny("axis", axis);
  return sketch.tuple(parts);
}

Wire split(const Site& c) {
  const Wire whole = extent(c[0], c.axis());
  const size_t count = c.result().parts().size();
  if (c[1] && c.rank(1) == 1) return splitInto(c, asList(c[1]));
  Wire ends;
  if (c.variant == 0 && c.attribute("indices_or_sections").kind == relayscope::Attribute::Kind::List) {
    ends = concatenate({list(whole, 0), list(whole, c.integers("indices_or_sections")), whole}, 0);
  } else {
    ends = minimum(list(whole, numbers(0, count + 1)) * (c[1] ? asList(c[1]) : (whole + (count - 1)) / count), whole);
  }
  return splitInto(c, slice(ends, 0, 1, INT64_MAX) - slice(ends, 0, 0, -1));
}

Wire fifo(const Site& c) {
  const size_t axis = c.axis();
  return concatenate({slice(c[1], axis, extent(c[0], axis), list(c[0], INT64_MAX)), c[0]}, axis);
}

/// The batch axes of two stacks of matrices, broadcast together.
Wires batchExtents(Wire left, Wire right) {
  if (left.rank() < right.rank()) std::swap(left, right);
  Wires lengths = extents(left, 0, left.rank() - 2);
  for (size_t axis = 0; axis + 2 < right.rank(); ++axis) {
    Wire& length = lengths[left.rank() - right.rank() + axis];
    const Wire other = extent(right, axis);
    if (knownExtent(length) <= 1 && knownExtent(other) != 1) {
      length = knownExtent(other) > 1 || knownExtent(length) == 1 ? other : where(equal(length, 1), other, length);
    }
  }
  return lengths;
}

Wire foldBatch(const Site& c) {
  Wires lengths = batchExtents(c[0], c[1]);
  lengths.resize(lengths.size() + 2, list(c[0], 1));
  const Wire whole =
      node("Expand", {c[0], concatenate(lengths, 0)}, broadcastTogether(c.shape(0), mapped(lengths, knownExtent)));
  return regroup(whole, 0, whole.rank() - 2, {volume(whole, 0, whole.rank() - 2)});
}

Wire append(const Site& c) {
  const Wire row = unsqueeze(c[1], 0);
  // No rows may be of any type.
  if (c.shape(0)[0] == 0) return row;
  const bool fits = c.dtype(0) == row.dtype() && isStatic(c.shape(1)) && axesOf(c.shape(0), 1) == c.shape(1);
  Wires lengths = extents(row);
  lengths[0] = extent(c[0], 0);
  return concatenate({fits ? c[0] : reshape(cast(c[0], row.dtype()), lengths), row}, 0);
}

/// sequence_at, sequence_insert and sequence_erase.
Wire editSequence(const Site& c) {
  Wires items = c[0]->fields;
  const Wire given = c[c.variant == 1 ? 2 : 1];
  int64_t place = given ? knownIntegers(given)[0] : c.variant == 1 ? std::ssize(items) : -1;
  if (place < 0) place += std::ssize(items);
  if (c.variant == 0) return items[place];
  if (c.variant == 1) {
    items.insert(items.begin() + place, c[1]);
  } else {
    items.erase(items.begin() + place);
  }
  return c.sketch.tuple(items);
}

constexpr Rule kRules[] = {
    {"reshape dyn.reshape contrib_reverse_reshape", reshapeByCodes},
    {"vm.reshape_tensor", [](const Site& c) { return reshape(c[0], asList(c[1]), c.resultShape()); }},
    {"reshape_like", reshapeLike},
    {"nn.batch_flatten", [](const Site& c) { return c.give("Flatten", {c[0]}); }},
    {"squeeze dyn.squeeze", squeezeAxes},
    {"expand_dims dyn.expand_dims", expandDims},
    {"onnx.unsqueeze", unsqueezeAxes},
    {"transpose", transposeAxes},
    {"reverse", [](const Site& c) { return slice(c[0], c.axis(), -1, INT64_MIN, -1); }},
    {"broadcast_to broadcast_to_like dyn.broadcast_to onnx.expand", broadcast},
    {"tile dyn.tile", tile},
    {"repeat", repeat},
    {"meshgrid", meshgrid},
    {"sliding_window", slidingWindow},
    {"concatenate stack", join},
    {"split onnx.split", split},
    {"nn.fifo_buffer", fifo},
    {"onnx.fold_batch", foldBatch},
    {"onnx.unfold_batch", [](const Site& c) { return regroup(c[0], 0, 1, batchExtents(c[1], c[2])); }},
    {"onnx.append", append},
    {"onnx.sequence_at onnx.sequence_insert onnx.sequence_erase", editSequence},
};

}  // namespace

Rules movementRules() { return kRules; }

}  // namespace relayscope::to_onnx
