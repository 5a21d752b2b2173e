// Attributes that later releases made arguments, and arguments that they made attributes.
#include <array>

#include "core/base/elements.h"
#include "core/import/relay/upgrade/upgrades.h"

namespace relayscope::text {
namespace {

struct Moved {
  std::string_view name;
  /// Before the move.
  size_t arguments;
  /// In the order of the arguments that they became.
  std::array<std::string_view, 6> attributes;
};

constexpr std::array<std::string_view, 6> kBinary = {"lhs_scale",      "lhs_zero_point", "rhs_scale",
                                                     "rhs_zero_point", "output_scale",   "output_zero_point"};
constexpr std::array<std::string_view, 6> kProduct = {"input_zero_point", "kernel_zero_point", "input_scale",
                                                      "kernel_scale"};

/// The quantised operators of 0.6.
constexpr std::array<Moved, 8> kQuantized = {{
    {"qnn.add", 2, kBinary},
    {"qnn.mul", 2, kBinary},
    {"qnn.conv2d", 2, kProduct},
    {"qnn.dense", 2, kProduct},
    {"qnn.quantize", 1, {"output_scale", "output_zero_point"}},
    {"qnn.dequantize", 1, {"input_scale", "input_zero_point"}},
    {"qnn.requantize", 1, {"input_scale", "input_zero_point", "output_scale", "output_zero_point"}},
    {"qnn.concatenate", 1, {"input_scales", "input_zero_points", "output_scale", "output_zero_point"}},
}};

/// For some months of 2020 these took their attributes as arguments too. Releases have `dyn.*` for that.
constexpr std::array<Moved, 7> kDoubled = {{
    {"reshape", 1, {"newshape"}},
    {"strided_slice", 1, {"begin", "end", "strides"}},
    {"topk", 1, {"k"}},
    {"broadcast_to", 1, {"shape"}},
    {"full", 1, {"shape"}},
    {"zeros", 0, {"shape"}},
    {"ones", 0, {"shape"}},
}};

std::span<const std::string_view> attributesOf(const Moved& moved) {
  return {moved.attributes.begin(), std::find(moved.attributes.begin(), moved.attributes.end(), "")};
}

Expr constantFrom(const WrittenCall& call, std::string_view name, const Attribute& value, DType dtype) {
  if (value.kind == Attribute::Kind::Real) return makeConstant(scalarOf<double>(dtype, value.number));
  if (value.kind == Attribute::Kind::Integer) return makeConstant(scalarOf<int64_t>(dtype, value.whole));
  failAt(call.place, ErrorCode::Attribute, call.name, ": ", name, " must be a number, but is ", value);
}

void moveToArgument(WrittenCall& call, std::string_view name, DType dtype, const Attribute& fallback = {}) {
  const Attribute value = call.take(name).value_or(fallback);
  if (value.kind != Attribute::Kind::List) return call.arguments.push_back(constantFrom(call, name, value, dtype));
  std::vector<Expr> fields;
  for (const Attribute& item : value.items) fields.push_back(constantFrom(call, name, item, dtype));
  call.arguments.push_back(makeTuple(std::move(fields)));
}

void upgradeQuantized(WrittenCall& call, const Moved& moved, Era& era) {
  if (call.arguments.size() != moved.arguments || !call.find(moved.attributes[0])) return;
  era.before08 = true;
  era.before07 = true;
  // A product's scales do not enter its result, and early builds have none.
  const Attribute fallback = moved.attributes == kProduct ? Attribute::integer(1) : Attribute();
  for (const std::string_view name : attributesOf(moved)) {
    const bool scale = contains(name, "scale");
    moveToArgument(call, name, scale ? DType::Float32 : DType::Int32, scale ? fallback : Attribute());
  }
}

void upgradeDoubled(WrittenCall& call, const Moved& moved) {
  const std::span<const std::string_view> names = attributesOf(moved);
  if (call.arguments.size() != moved.arguments + names.size()) return;
  const bool spelledOut = std::all_of(names.begin(), names.end(), [&](std::string_view name) {
    const Attribute* value = call.find(name);
    return value != nullptr && !value->isNone() && !isUnresolved(*value);
  });
  if (spelledOut) {
    const auto isConstant = [](const Expr& argument) { return argument->kind == ExprKind::Constant; };
    const std::span<const Expr> extra = std::span(call.arguments).last(names.size());
    if (std::all_of(extra.begin(), extra.end(), isConstant)) call.arguments.resize(moved.arguments);
    return;
  }
  for (const std::string_view name : names) call.take(name);
  call.name = "dyn." + call.name;
}

void upgradePad(WrittenCall& call, Evidence& evidence) {
  const Type data = evidence.typeOf(call.arguments[0]);
  evidence.era.before08 = true;
  moveToArgument(call, "pad_value", data.isTensor() ? data.dtype() : DType::Float32, Attribute::integer(0));
}

/// Each box's own position, which is what releases without the `indices` argument report.
Expr positionsOfBoxes(WrittenCall& call, Evidence& evidence) {
  const Shape boxes = evidence.shapeOf(call, 0);
  if (boxes.size() != 3 || !isStatic(boxes)) {
    failAt(call.place, ErrorCode::Type, call.name, " with 2 arguments, as in TVM 0.6, needs boxes of a known shape");
  }
  constexpr int64_t kMostBoxes = int64_t{1} << 24;
  if (elementCount(boxes, 0, 2) > kMostBoxes) {
    failAt(call.place, ErrorCode::Limit, call.name, " with 2 arguments takes at most ", kMostBoxes, " boxes");
  }
  std::vector<int64_t> positions(static_cast<size_t>(boxes[0] * boxes[1]));
  for (size_t i = 0; i < positions.size(); ++i) positions[i] = static_cast<int64_t>(i) % boxes[1];
  return makeConstant(tensorOf<int64_t>(DType::Int32, {boxes[0], boxes[1]}, positions));
}

void upgradeSuppression(WrittenCall& call, Evidence& evidence) {
  if (call.arguments.size() == 2) {
    call.arguments.push_back(positionsOfBoxes(call, evidence));
    moveToArgument(call, "max_output_size", DType::Int32, Attribute::integer(-1));
  }
  if (call.arguments.size() == 4) moveToArgument(call, "iou_threshold", DType::Float32, Attribute::real(0.5));
  if (call.arguments.size() == 5) {
    call.take("max_output_size");
    call.take("iou_threshold");
  }
}

}  // namespace

void upgradeOperands(WrittenCall& call, Evidence& evidence) {
  for (const Moved& moved : kQuantized) {
    if (call.name == moved.name) upgradeQuantized(call, moved, evidence.era);
  }
  for (const Moved& moved : kDoubled) {
    if (call.name == moved.name) upgradeDoubled(call, moved);
  }
  const size_t count = call.arguments.size();
  if (call.name == "nn.pad" && count == 1) upgradePad(call, evidence);
  if (call.name == "vision.non_max_suppression") upgradeSuppression(call, evidence);
  if (call.name == "vision.get_valid_counts") {
    if (call.find("score_threshold") && call.find("score_threshold")->isNone()) call.take("score_threshold");
    if (count == 1) moveToArgument(call, "score_threshold", DType::Float32, Attribute::real(0));
    call.take("score_threshold");
  }
  if (call.name == "dyn.image.resize2d" && count == 2) {
    call.arguments.push_back(makeConstant(Tensor::zeros(DType::Float32, {4})));
  }
  if (call.name == "qnn.leaky_relu" && count == 3) {
    call.arguments.insert(call.arguments.end(), {call.arguments[1], call.arguments[2]});
  }
  if (call.name == "arange" && count == 3) {
    for (const std::string_view repeated : {"start", "stop", "step"}) call.take(repeated);
  }
}

}  // namespace relayscope::text
