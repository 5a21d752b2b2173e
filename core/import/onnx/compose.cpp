// Picks between Relay's static operators and the forms that take shapes as operands.
#include "core/import/onnx/compose.h"

#include <algorithm>

#include "core/base/elements.h"

namespace relayscope::onnx {

Term scalarLike(Term model, double value) {
  if (model.isTyped()) return model.builder().number(model.dtype(), value);
  return castLike(model.builder().number(DType::Float64, value), model);
}

Term operator+(Term left, Term right) { return call("add", {left, right}); }
Term operator-(Term left, Term right) { return call("subtract", {left, right}); }
Term operator*(Term left, Term right) { return call("multiply", {left, right}); }
Term operator/(Term left, Term right) { return call("divide", {left, right}); }

Term plusOptional(Term sum, Term addend) { return sum && addend ? sum + addend : sum ? sum : addend; }
Term scaled(Term term, double factor) { return factor == 1 || !term ? term : term * factor; }

Term withNumber(std::string_view op, Term left, double right) { return call(op, {left, scalarLike(left, right)}); }
Term both(Term left, Term right) { return call("logical_and", {left, right}); }
Term where(Term condition, Term then, Term otherwise) { return call("where", {condition, then, otherwise}); }
Term where(Term condition, Term then, double otherwise) { return where(condition, then, scalarLike(then, otherwise)); }

Term cast(Term term, DType dtype) {
  return term.isTyped() && term.dtype() == dtype ? term : call("cast", {term}, {{"dtype", dtype}});
}

Term castLike(Term term, Term model) {
  return model.isTyped() ? cast(term, model.dtype()) : call("cast_like", {term, model});
}

Term shapeOf(Term term) { return call("shape_of", {term}, {{"dtype", DType::Int64}}); }

Term extentsOf(Term term, int64_t first, int64_t last) {
  if (first == 0 && last == kToEnd) return shapeOf(term);
  const Term extents = slice(shapeOf(term), 0, first, last);
  return extents.known() != nullptr ? term.builder().constant(*extents.known()) : extents;
}

Term extentOf(Term term, int64_t axis) {
  if (term.isTyped() && term.extent(axis) != kAnyExtent) return term.builder().integer(term.extent(axis));
  return pick(shapeOf(term), 0, axis);
}

Term listOf(std::initializer_list<Term> parts) {
  Terms lists;
  for (const Term part : parts) {
    const Term list = cast(part, DType::Int64);
    lists.push_back(list.isTyped() && list.rank() == 1 ? list : reshape(list, {-1}));
  }
  const Term whole = concatenate(lists, 0);
  return whole.known() != nullptr ? whole.builder().constant(*whole.known()) : whole;
}

Term countTo(Term count) { return call("onnx.range", {scalarLike(count, 0), count, scalarLike(count, 1)}); }

Term positionsAlong(Term term, int64_t axis) {
  return alongAxis(countTo(extentOf(term, axis)), term.axis(axis), term.rank());
}

Term reshape(Term term, const Ints& shape) { return call("reshape", {term}, {{"newshape", shape}}); }

Term reshapeTo(Term term, Term shape) {
  const std::optional<Ints> known = shape.knownIntegers();
  if (!known) return call("dyn.reshape", {term, shape}, {{"allowzero", true}});
  const bool hasZero = std::find(known->begin(), known->end(), 0) != known->end();
  return call("reshape", {term}, {{"newshape", *known}, {"allowzero", hasZero}});
}

Term asScalar(Term term) { return term.isTyped() && term.rank() == 0 ? term : reshape(term, {}); }

Term transpose(Term term, const Ints& order) { return call("transpose", {term}, {{"axes", order}}); }

Term moveAxis(Term term, int64_t from, int64_t to) {
  if (term.axis(from) == term.axis(to)) return term;
  Ints order = axesFrom(0, term.rank());
  order.erase(order.begin() + term.axis(from));
  order.insert(order.begin() + term.axis(to), term.axis(from));
  return transpose(term, order);
}

Term unsqueeze(Term term, int64_t axis, int64_t count) {
  return count == 0 ? term : call("expand_dims", {term}, {{"axis", axis}, {"num_newaxis", count}});
}

Term squeeze(Term term, int64_t axis) { return call("squeeze", {term}, {{"axis", Ints{axis}}}); }

Term alongAxis(Term list, int64_t axis, int64_t rank) {
  return list.rank() == 0 ? list : unsqueeze(list, 1, rank - axis - 1);
}

Term concatenate(const Terms& parts, int64_t axis) {
  return call("concatenate", {parts[0].builder().tuple(parts)}, {{"axis", axis}});
}

Term stack(const Terms& parts, int64_t axis) {
  if (parts.size() == 1) return unsqueeze(parts[0], axis);
  return call("stack", {parts[0].builder().tuple(parts)}, {{"axis", axis}});
}

Term slice(Term term, int64_t axis, int64_t begin, int64_t end, int64_t step) {
  const Ints axes = {axis < 0 ? term.axis(axis) : axis};
  return call("strided_slice", {term},
              {{"begin", Ints{begin}}, {"end", Ints{end}}, {"strides", Ints{step}}, {"axes", axes}});
}

Term slice(Term term, int64_t axis, Term begin, Term end) {
  if (begin.knownInteger() && end.knownInteger()) return slice(term, axis, *begin.knownInteger(), *end.knownInteger());
  return call("onnx.slice", {term, listOf({begin}), listOf({end}), term.builder().integers({axis})});
}

Term pick(Term term, int64_t axis, int64_t position) { return gather(term, term.builder().integer(position), axis); }

Term checkedIndices(Term indices, Term data, int64_t axis) {
  std::optional<Ints> known = indices.knownIntegers();
  const int64_t extent = data.isTyped() ? data.extent(axis) : kAnyExtent;
  const auto allFrom = [&](int64_t least) {
    return std::ranges::all_of(*known, [&](int64_t index) { return index >= least && index < extent; });
  };
  if (!known || extent == kAnyExtent || !allFrom(-extent))
    return call("onnx.indices", {indices, data}, {{"axis", axis}});
  if (allFrom(0)) return indices;
  for (int64_t& index : *known) index += index < 0 ? extent : 0;
  return data.builder().constant(tensorOf(DType::Int64, indices.shape(), *known));
}

Term gather(Term data, Term indices, int64_t axis) {
  return call("take", {data, checkedIndices(indices, data, axis)}, {{"axis", axis}});
}

Term expand(Term term, Term shape) {
  const Term expanded = call("onnx.expand", {term, shape});
  if (!expanded.isStatic() || !term.isStatic() || !shape.knownIntegers()) return expanded;
  return call("broadcast_to", {term}, {{"shape", expanded.shape()}});
}

Term padEnd(Term term, int64_t axis, Term amount, double value) {
  if (amount.knownInteger() == 0) return term;
  Builder& build = term.builder();
  return call("onnx.pad", {term, listOf({build.integer(0), amount}), scalarLike(term, value), build.integers({axis})});
}

Term reduce(std::string_view op, Term term, const Ints& axes, bool keepAxes) {
  return axes.empty() ? term : call(op, {term}, {{"axis", axes}, {"keepdims", keepAxes}});
}

Ints axesFrom(int64_t first, int64_t last) {
  Ints axes;
  for (int64_t axis = first; axis < last; ++axis) axes.push_back(axis);
  return axes;
}

}  // namespace relayscope::onnx
