// Operators that give the same elements, in the same order, another shape.
#include <algorithm>

#include "core/base/limits.h"
#include "core/ops/loops/reduce.h"
#include "core/ops/loops/rules.h"
#include "core/ops/tensor/families.h"

namespace relayscope {
namespace {

/// The entries of `newshape` that are not extents.
enum Code : int64_t { kCopy = 0, kInfer = -1, kCopyRest = -2, kMerge = -3, kSplit = -4 };

std::string listed(const std::vector<int64_t>& codes) { return toString(Attribute::integers(codes)); }

/// Walks the input's axes with a cursor, as the codes say.
class ShapeDecoder {
 public:
  ShapeDecoder(Shape input, std::vector<int64_t> codes) : input_(std::move(input)), codes_(std::move(codes)) {}

  Shape decode(bool allowZero) {
    for (size_t i = 0; i < codes_.size(); ++i) {
      const int64_t code = codes_[i];
      if (code > 0 || code == kInfer || (code == kCopy && allowZero)) {
        state(code);
      } else if (code == kCopy) {
        result_.push_back(consume());
      } else if (code == kCopyRest) {
        while (cursor_ < input_.size()) result_.push_back(consume());
      } else if (code == kMerge) {
        const int64_t first = consume();
        result_.push_back(multiplyExtents(first, consume()));
      } else {
        require(code == kSplit, "newshape cannot hold ", code, ": its codes go down to -4");
        require(i + 2 < codes_.size(), "-4 in newshape must be followed by two extents");
        split(codes_[i + 1], codes_[i + 2]);
        i += 2;
      }
    }
    if (inferred_) result_[*inferred_] = quotient(multiplyExtents(passedOver_, elementCount(input_, cursor_)), stated_);
    return result_;
  }

 private:
  /// A remainder is left for the caller's check of the element counts to report.
  static int64_t quotient(int64_t whole, int64_t part) {
    require(part != 0, "-1 in newshape cannot be inferred beside an extent of 0");
    return whole == kAnyExtent ? kAnyExtent : whole / part;
  }

  int64_t consume() {
    require(cursor_ < input_.size(), "newshape ", listed(codes_), " copies more axes than ", input_, " has");
    return input_[cursor_++];
  }

  void state(int64_t code) {
    if (code == kInfer) {
      require(!inferred_, "newshape may hold only one -1, but is ", listed(codes_));
      inferred_ = result_.size();
    } else {
      stated_ = checkedMultiply(stated_, code);
    }
    result_.push_back(code);
    if (cursor_ < input_.size()) passedOver_ = multiplyExtents(passedOver_, consume());
  }

  void split(int64_t first, int64_t second) {
    require(std::min(first, second) >= kInfer && std::max(first, second) > 0,
            "-4 in newshape must be followed by two extents, of which one may be -1, not by ", first, " and ", second);
    const int64_t whole = consume();
    result_.push_back(first == kInfer ? quotient(whole, second) : first);
    result_.push_back(second == kInfer ? quotient(whole, first) : second);
  }

  Shape input_;
  std::vector<int64_t> codes_;
  Shape result_;
  size_t cursor_ = 0;
  std::optional<size_t> inferred_;
  /// -1 is what is left of the axes that were not copied, so a copied `?` or 0 does not hide it.
  int64_t passedOver_ = 1;
  int64_t stated_ = 1;
};

Type reshapedType(const Call& call, Shape shape, const std::string& asked = "") {
  const int64_t before = elementCount(call.shape(0));
  const int64_t after = elementCount(shape);
  require(extentsAgree(before, after), "cannot reshape ", call.shape(0), ", which has ", before, " elements, to ",
          shape, ", which has ", after, asked);
  return Type::tensor(call.dtype(0), std::move(shape));
}

Type decodedType(const Call& call, const std::vector<int64_t>& codes, Shape shape) {
  const bool fits = extentsAgree(elementCount(call.shape(0)), elementCount(shape));
  const std::string asked = fits || codes == shape ? "" : concat(" (newshape is ", listed(codes), ")");
  return reshapedType(call, std::move(shape), asked);
}

Type typeFromCodes(const Call& call, const std::vector<int64_t>& codes) {
  return decodedType(call, codes, ShapeDecoder(call.shape(0), codes).decode(call.flag("allowzero")));
}

Type reshapeRule(const Call& call) { return typeFromCodes(call, call.integers("newshape")); }

Type reverseReshapeRule(const Call& call) {
  const auto reversed = [](const Shape& values) { return Shape(values.rbegin(), values.rend()); };
  const std::vector<int64_t> codes = call.integers("newshape");
  const Shape backwards = ShapeDecoder(reversed(call.shape(0)), reversed(codes)).decode(call.flag("allowzero"));
  return decodedType(call, codes, reversed(backwards));
}

Type dynamicReshapeRule(const Call& call) {
  const std::optional<size_t> rank = listLength(call, 1);
  const std::optional<std::vector<int64_t>> codes = knownList(call, 1);
  if (!codes) return rank ? Type::tensor(call.dtype(0), Shape(*rank, kAnyExtent)) : Type();
  for (const int64_t code : *codes) {
    require(code != kCopyRest && code != kSplit, "a computed shape cannot hold ", code,
            ", which would change its rank");
  }
  return typeFromCodes(call, *codes);
}

Type reshapeTensorRule(const Call& call) {
  const std::optional<Shape> shape = shapeOperand(call, 1);
  return shape ? reshapedType(call, *shape) : Type();
}

/// The axes [side_begin, side_end) of an operand of reshape_like.
std::pair<size_t, size_t> axisSpan(const Call& call, size_t operand, std::string_view side) {
  const auto rank = static_cast<int64_t>(call.rank(operand));
  const auto bound = [&](const std::string& name, int64_t fallback) {
    const int64_t axis = call.has(name) ? call.integer(name) : fallback;
    require(axis >= -rank && axis <= rank, name, " is ", axis, ", out of range for the shape ", call.shape(operand));
    return static_cast<size_t>(axis < 0 ? axis + rank : axis);
  };
  const size_t first = bound(concat(side, "_begin"), 0);
  const size_t last = bound(concat(side, "_end"), rank);
  require(first <= last, side, "_begin must not come after ", side, "_end, but they are axes ", first, " and ", last);
  return {first, last};
}

Type reshapeLikeRule(const Call& call) {
  const auto [first, last] = axisSpan(call, 0, "lhs");
  const auto [likeFirst, likeLast] = axisSpan(call, 1, "rhs");
  const Shape front = joinShapes(axesOf(call.shape(0), 0, first), axesOf(call.shape(1), likeFirst, likeLast));
  return reshapedType(call, joinShapes(front, axesOf(call.shape(0), last)));
}

Type batchFlattenRule(const Call& call) {
  const Shape& shape = call.shape(0);
  require(!shape.empty(), "the argument must have a batch axis, but is a scalar");
  return Type::tensor(call.dtype(0), {shape[0], elementCount(shape, 1)});
}

Type squeezedType(const Call& call, const std::vector<int64_t>& axes) {
  const Shape& shape = call.shape(0);
  const AxisSet dropped = axisSetOf(axes, shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    require(!dropped[axis] || extentsAgree(shape[axis], 1), "axis ", axis, " of ", shape, " must have extent 1");
  }
  return Type::tensor(call.dtype(0), reducedShape(shape, dropped, false));
}

Type squeezeRule(const Call& call) {
  if (call.has("axis")) return squeezedType(call, call.integers("axis"));
  Shape shape = call.shape(0);
  if (!isStatic(shape)) return {};  // Even the rank depends on the extents.
  std::erase(shape, 1);
  return Type::tensor(call.dtype(0), std::move(shape));
}

Type dynamicSqueezeRule(const Call& call) {
  const std::optional<std::vector<int64_t>> axes = knownList(call, 1);
  const std::optional<size_t> count = listLength(call, 1);
  if (!count) return {};
  require(*count <= call.rank(0), "cannot drop ", *count, " axes from ", call.shape(0));
  if (!axes) return Type::tensor(call.dtype(0), Shape(call.rank(0) - *count, kAnyExtent));
  Type type = squeezedType(call, *axes);
  require(type.shape().size() + *count == call.rank(0), "the axes ", listed(*axes), " name one axis twice");
  return type;
}

Type expandedType(const Call& call, std::optional<int64_t> axis) {
  const int64_t count = call.extent("num_newaxis", 0);
  if (count > int64_t{limits::kRank}) {
    fail(ErrorCode::Limit, "num_newaxis is ", count, ", beyond the limit of ", limits::kRank, " axes");
  }
  Shape shape = call.shape(0);
  if (!axis) return Type::tensor(call.dtype(0), Shape(shape.size() + static_cast<size_t>(count), kAnyExtent));
  shape.insert(shape.begin() + insertionAxis(*axis, shape.size()), static_cast<size_t>(count), 1);
  return Type::tensor(call.dtype(0), std::move(shape));
}

Type expandRule(const Call& call) { return expandedType(call, call.integer("axis")); }
Type dynamicExpandRule(const Call& call) { return expandedType(call, knownInteger(call, 1, "the axis")); }

}  // namespace

void addReshapeOperators(Registry& registry) {
  const char* const codes = "newshape: int[]; allowzero: bool = false";
  const Declaration rows[] = {
      {"reshape", "data", traits::kReshape, codes, reshapeRule, reshapeToResult},
      {"contrib_reverse_reshape", "data", traits::kReshape, codes, reverseReshapeRule, reshapeToResult},
      {"dyn.reshape", "data shape", traits::kReshape, codes, dynamicReshapeRule, reshapeToResult},
      {"vm.reshape_tensor", "data shape", traits::kReshape.with(Fusion::Opaque), "newshape: any", reshapeTensorRule,
       reshapeToResult},
      {"reshape_like", "data like", traits::kReshape,
       "lhs_begin: int = 0; lhs_end: int = None; rhs_begin: int = 0; rhs_end: int = None", reshapeLikeRule,
       reshapeToResult},
      {"nn.batch_flatten", "data", traits::kReshape, "", batchFlattenRule, reshapeToResult},
      {"squeeze", "data", traits::kReshape, "axis: int[] = None", squeezeRule, reshapeToResult},
      {"dyn.squeeze", "data shape", traits::kReshape, "axis: int[] = None", dynamicSqueezeRule, reshapeToResult},
      {"expand_dims", "data", traits::kReshape.with(Fusion::Broadcast), "axis: int; num_newaxis: int = 1", expandRule,
       reshapeToResult},
      {"dyn.expand_dims", "data shape", traits::kReshape, "num_newaxis: int = 1", dynamicExpandRule, reshapeToResult},
  };
  declare(registry, rows);
}

}  // namespace relayscope
