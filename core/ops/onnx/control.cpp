// What ONNX's loops, branches and sequences need. A sequence is a tuple whose length may be known only at run time.
#include <algorithm>

#include "core/base/elements.h"
#include "core/ops/loops/indexing.h"
#include "core/ops/loops/views.h"
#include "core/ops/onnx/families.h"

namespace relayscope {
namespace {

/// Its operand unchanged, where an import had to assume the rank and dtype.
Type expectRule(const Call& call) {
  const Type expected = Type::tensor(call.dtypeAttribute("dtype"), call.integers("shape"));
  require(typesAgree(call.type(0), expected), "the import assumed ", expected,
          " for a tensor whose rank the model leaves open, but it is ", call.type(0),
          "; give the input shapes at load, so that the rank is known");
  return refine(call.type(0), expected);
}

Value failNow(const Call& call) { fail(ErrorCode::Operator, call.text("reason")); }

/// (rows, row). No rows, of whatever type, are taken to be of the right one.
Type appendRule(const Call& call) {
  require(call.rank(0) > 0, "the rows cannot be a scalar");
  const int64_t count = call.shape(0)[0];
  const Type earlier = Type::tensor(call.dtype(0), axesOf(call.shape(0), 1));
  require(count <= 0 || typesAgree(earlier, call.type(1)), "each iteration must yield the same type, but after ",
          earlier, " comes ", call.type(1));
  return Type::tensor(call.dtype(1), joinShapes({addExtents(count, 1)}, call.shape(1)));
}

Value append(const Call& call) {
  const Tensor row = call.tensor(1).reshaped(joinShapes({1}, call.shape(1)));
  return call.shape(0)[0] == 0 ? row : concatenateInto(call.allocate(), {call.tensor(0), row}, 0);
}

/// A stack of no rows of `shape`, each open extent of which is that of the next operand along the next of `axes`.
Type noRowsRule(const Call& call) {
  Shape shape = call.integers("shape");
  const std::vector<int64_t> axes = call.integers("axes");
  require(axes.size() == call.count() && std::ranges::count(shape, kAnyExtent) == std::ssize(axes),
          "there must be an argument and an axis for each open extent of ", shape);
  size_t next = 0;
  for (int64_t& extent : shape) {
    if (extent != kAnyExtent) continue;
    extent = call.shape(next)[normalizeAxis(axes[next], call.rank(next))];
    ++next;
  }
  return Type::tensor(call.dtypeAttribute("dtype"), joinShapes({0}, shape));
}

Value noRows(const Call& call) { return call.allocate(); }

/// (position, data, first): a position on the data's axis, which a Scan walks together with an axis of its first input.
Type scanIndexRule(const Call& call) {
  requireIntegers(call, 0, "the position");
  requireSingle(call, 0, "the position");
  const int64_t extent = call.shape(1)[call.axis("axis", call.rank(1))];
  const int64_t first = call.shape(2)[call.axis("first_axis", call.rank(2))];
  require(extentsAgree(extent, first), "the scanned inputs must be equally long, but have the lengths ", first, " and ",
          extent);
  return Type::tensor(DType::Int64, {});
}

Value scanIndex(const Call& call) {
  const int64_t extent = call.shape(1)[call.axis("axis", call.rank(1))];
  return scalarOf(DType::Int64, resolveIndices(call.tensor(0), extent, IndexMode::FromEnd)[0]);
}

/// A place in the sequence, or just past it if `extra` is 1; the last if the operand is left out.
std::optional<size_t> placeIn(const Call& call, size_t operand, int64_t extra) {
  const int64_t length = std::ssize(call.fieldTypes(0));
  const std::optional<int64_t> place =
      isGiven(call, operand) ? knownInteger(call, operand, "the position") : length + extra - 1;
  if (!place) return std::nullopt;
  require(*place >= -length && *place < length + extra, "the position ", *place, " is out of range for a sequence of ",
          length);
  return static_cast<size_t>(*place < 0 ? *place + length : *place);
}

/// What all of the types say, as when it is not known which one a position picks.
Type commonType(const std::vector<Type>& types) {
  Type common = types.empty() ? Type() : types[0];
  for (const Type& type : types) common = generalize(common, type);
  return common;
}

Type atRule(const Call& call) {
  const std::optional<size_t> place = placeIn(call, 1, 0);
  return place ? call.fieldTypes(0)[*place] : commonType(call.fieldTypes(0));
}

template <class Item>
std::vector<Item> inserted(std::vector<Item> items, size_t place, const Item& item) {
  items.insert(items.begin() + place, item);
  return items;
}

template <class Item>
std::vector<Item> erased(std::vector<Item> items, size_t place) {
  items.erase(items.begin() + place);
  return items;
}

Type insertRule(const Call& call) {
  const std::optional<size_t> place = placeIn(call, 2, 1);
  const Type item = Type::tensor(call.dtype(1), call.shape(1));
  const std::vector<Type> fields = inserted(call.fieldTypes(0), place.value_or(0), item);
  return Type::tuple(place ? fields : std::vector(fields.size(), commonType(fields)));
}

Type eraseRule(const Call& call) {
  const std::optional<size_t> place = placeIn(call, 1, 0);
  const std::vector<Type>& fields = call.fieldTypes(0);
  require(!fields.empty(), "the sequence is empty");
  return Type::tuple(place ? erased(fields, *place) : std::vector(fields.size() - 1, commonType(fields)));
}

Value at(const Call& call) { return call.value(0).fields()[*placeIn(call, 1, 0)]; }
Value insert(const Call& call) { return Value::tuple(inserted(call.tensors(0), *placeIn(call, 2, 1), call.tensor(1))); }
Value erase(const Call& call) { return Value::tuple(erased(call.tensors(0), *placeIn(call, 1, 0))); }

/// Of one sequence, or of several that are walked together.
Type lengthRule(const Call& call) {
  for (size_t i = 0; i < call.count(); ++i) {
    require(call.fieldTypes(i).size() == call.fieldTypes(0).size(), "the sequences must be equally long, but have ",
            call.fieldTypes(0).size(), " and ", call.fieldTypes(i).size(), " tensors");
  }
  return Type::tensor(DType::Int64, {});
}

Value length(const Call& call) { return scalarOf<int64_t>(DType::Int64, std::ssize(call.fieldTypes(0))); }

constexpr Declaration kOperators[] = {
    {"onnx.expect", "data", traits::kIdentity, "shape: int[]; dtype: dtype", expectRule, reshapeToResult},
    {"onnx.fail", "like", traits::kOther, "reason: string", [](const Call&) { return Type(); }, failNow},
    {"onnx.append", "data data", traits::kJoin.with(Fusion::Opaque).with(Reads::Elements), "", appendRule, append},
    {"onnx.no_rows", "like like? like? like?", traits::kFromTypes, "shape: int[]; axes: int[]; dtype: dtype",
     noRowsRule, noRows},
    {"onnx.scan_index", "indices like like", traits::kIndices.with(CostRule::Free).with(Reads::Views),
     "axis: int = 0; first_axis: int = 0", scanIndexRule, scanIndex},
    {"onnx.sequence_at", "data indices", traits::kSequence, "", atRule, at},
    {"onnx.sequence_insert", "data data indices?", traits::kSequence, "", insertRule, insert},
    {"onnx.sequence_erase", "data indices?", traits::kSequence, "", eraseRule, erase},
    {"onnx.sequence_length", "like like? like? like?", traits::kSequence.with(CostRule::Free).with(Reads::Types), "",
     lengthRule, length},
};

}  // namespace

OnnxFamily onnxControlOperators() { return kOperators; }

}  // namespace relayscope
