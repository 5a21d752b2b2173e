#include "core/backend/loops/define/definition.h"

#include <algorithm>

namespace relayscope::loops {
namespace {

constexpr int64_t kLongestSingleSum = int64_t{1} << 14;

double initialOf(Op reducer, DType dtype) {
  if (reducer == Op::Minimum || reducer == Op::Maximum) {
    return reducer == Op::Minimum ? highestValue(dtype) : lowestValue(dtype);
  }
  return reducer == Op::Multiply || reducer == Op::And ? 1 : 0;
}

}  // namespace

Indices Definition::axes(const Shape& extents, const char* prefix) const {
  Indices variables;
  for (const int64_t extent : extents) variables.push_back(pool.variable(concat(prefix, variables.size()), extent));
  return variables;
}

const Array& Definition::compute(const std::string& name, Indices axes, Scalar body) const {
  const Array& output = pool.addArray(name, body->dtype, extentsOf(axes));
  target.stages.push_back({.nodes = {node}, .output = &output, .axes = std::move(axes), .body = body});
  return output;
}

const Array& Definition::reduce(const std::string& name, Indices axes, Indices reduced, Op reducer, Scalar body,
                                Scalar initial) const {
  const Array& output = compute(name, std::move(axes), body);
  Stage& stage = target.stages.back();
  stage.reducedAxes = std::move(reduced);
  stage.reducer = reducer;
  stage.initial = initial.node != nullptr ? initial : like(body, initialOf(reducer, body->dtype));
  return output;
}

const Array& Definition::converted(const Array& array, DType dtype) const {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): arrays live in their pool.
  if (array.dtype == dtype) return array;
  const Indices at = axes(array.shape);
  return compute("T_cast", at, cast(load(array, at), dtype));
}

Value Definition::probe(const Tensor& first) const {
  std::vector<Type> types{Type::of(first)};
  std::vector<Value> values{first};
  for (size_t operand = 1; operand < call.count(); ++operand) {
    types.push_back(call.type(operand));
    values.push_back(call.value(operand));
  }
  return call.op().kernel(Call(call.op(), attributes, types, values, call.result()));
}

Definer findDefiner(const std::string& name) {
  const std::string word = concat(" ", name, " ");
  for (const std::span<const Row> rows : {elementwiseRows(), movementRows(), paddingRows(), reductionRows(),
                                          normalizationRows(), productRows(), poolRows()}) {
    for (const Row& row : rows) {
      if (concat(" ", row.operators, " ").find(word) != std::string::npos) return row.define;
    }
  }
  return nullptr;
}

Scalar loadBroadcast(const Array& array, const Indices& indices) {
  Indices own(indices.end() - std::ssize(array.shape), indices.end());
  for (size_t axis = 0; axis < own.size(); ++axis) {
    if (array.shape[axis] == 1 && own[axis]->high > 0) own[axis] = array.pool->index(0);
  }
  return load(array, own);
}

Scalar loadFirst(const Array& array) { return load(array, Indices(array.shape.size(), array.pool->index(0))); }

Indices joined(Indices front, const Indices& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Indices storedIndices(const Layout& layout, const Indices& canonical) {
  Indices rest = canonical;
  Indices stored(layout.axes().size());
  for (size_t i = stored.size(); i-- > 0;) {
    const auto [place, block] = layout.axes()[i];
    if (block == 0) continue;
    stored[i] = floorRemainder(rest[place], block);
    rest[place] = floorDivide(rest[place], block);
  }
  for (size_t i = 0; i < stored.size(); ++i) {
    if (layout.axes()[i].block == 0) stored[i] = rest[layout.axes()[i].place];
  }
  return stored;
}

Indices canonicalIndices(const Layout& layout, const Indices& stored) {
  Indices canonical(layout.canonicalRank(), stored[0]->pool->index(0));
  for (const bool blocks : {false, true}) {
    for (size_t i = 0; i < stored.size(); ++i) {
      const auto [place, block] = layout.axes()[i];
      if ((block != 0) == blocks) canonical[place] = canonical[place] * block + stored[i];
    }
  }
  return canonical;
}

Layout canonicalOf(const Layout& layout) { return {layout.canonicalLetters(), layout.canonicalLetters()}; }

const Array& relaid(const Definition& definition, const Array& array, const Layout& from, const Layout& to) {
  const Shape whole = from.canonicalShape(array.shape);
  const Indices at = definition.axes(to.storedShape(whole));
  const Indices canonical = canonicalIndices(to, at);
  Scalar inside = definition.pool.truth(true);
  for (size_t axis = 0; axis < whole.size(); ++axis) inside = andWithin(inside, canonical[axis], 0, whole[axis]);
  const Scalar element = load(array, storedIndices(from, canonical));
  return definition.compute("T_layout_trans", at, ifThenElse(inside, element, like(element, 0)));
}

DType workingType(DType dtype) { return dtype == DType::Float16 || dtype == DType::BFloat16 ? DType::Float32 : dtype; }

DType sumType(DType dtype, const Indices& reduced) {
  const Shape extents = extentsOf(reduced);
  checkShape(extents);
  return isFloat(dtype) && elementCount(extents) > kLongestSingleSum ? DType::Float64 : workingType(dtype);
}

const Array& padded(const Definition& definition, const char* name, const Array& array, const Shape& before,
                    const Shape& after, Scalar value) {
  const Shape none(before.size());
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): arrays live in their pool.
  if (before == none && after == none) return array;
  Shape shape = array.shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] += before[axis] + after[axis];
  const Indices at = definition.axes(shape, "i");
  Indices source = at;
  Scalar inside = definition.pool.truth(true);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    inside = andWithin(inside, at[axis], before[axis], before[axis] + array.shape[axis]);
    source[axis] = at[axis] + -before[axis];
  }
  return definition.compute(name, at, ifThenElse(inside, load(array, source), value));
}

}  // namespace relayscope::loops
