// A tree is a value of a data type, so its tensors can be listed like any other's. A node's tag counts the tensors
// below it.
#include "core/run/sequence.h"

#include <algorithm>
#include <optional>

#include "core/base/elements.h"
#include "core/base/error.h"
#include "core/base/limits.h"

namespace relayscope {
namespace {

using Values = std::vector<Value>;

/// Sets a node's tag apart from those of constructors.
constexpr uint32_t kTreeTag = uint32_t{1} << 31;
constexpr size_t kMostChildren = 16;
constexpr size_t kLongestUnpacked = 32;

size_t lengthOf(const Value& part) { return part.isTensor() ? 1 : part.tag() - kTreeTag; }

Value nodeOf(Values children) {
  size_t length = 0;
  for (const Value& child : children) length += lengthOf(child);
  return Value::compound(ValueKind::Data, kTreeTag + length, std::move(children));
}

/// The parts, shared out evenly among as few nodes as will hold them.
Values nodesOver(Values parts) {
  const auto count = static_cast<int64_t>((parts.size() + kMostChildren - 1) / kMostChildren);
  if (count == 1) return {nodeOf(std::move(parts))};
  const auto start = [&](int64_t node) { return parts.begin() + node * std::ssize(parts) / count; };
  Values nodes;
  for (int64_t node = 0; node < count; ++node) nodes.push_back(nodeOf({start(node), start(node + 1)}));
  return nodes;
}

Value rootOver(Values nodes) {
  while (nodes.size() > 1) nodes = nodesOver(std::move(nodes));
  return nodes.empty() ? Value::tuple(Values{}) : nodes[0];
}

/// The child that holds `place`, or else the last. `place` becomes the place within it.
size_t childAt(const Values& children, size_t& place) {
  size_t child = 0;
  for (; child + 1 < children.size() && place >= lengthOf(children[child]); ++child) place -= lengthOf(children[child]);
  return child;
}

Value elementOf(const Value& part, size_t place) {
  if (part.isTensor()) return part;
  const size_t child = childAt(part.fields(), place);
  return elementOf(part.fields()[child], place);
}

/// What takes the place of `part` once `item` is inserted at `place` or, if there is no item, what is there is erased.
Values edited(const Value& part, size_t place, const Value& item) {
  if (part.isTensor()) return !item ? Values{} : place == 0 ? Values{item, part} : Values{part, item};
  Values children = part.fields();
  const size_t child = childAt(children, place);
  const Values replacement = edited(children[child], place, item);
  children.insert(children.erase(children.begin() + child), replacement.begin(), replacement.end());
  return nodesOver(std::move(children));
}

void addElements(const Value& part, Values& elements) {
  if (part.isTensor()) elements.push_back(part);
  for (const Value& child : part.fields()) addElements(child, elements);
}

bool holdsTree(const Value& value) {
  return value.isTuple() ? std::ranges::any_of(value.fields(), holdsTree) : isPacked(value);
}

/// A place in the sequence, or just past it if `extra` is 1; the last if the operand is left out.
std::optional<size_t> placeIn(std::span<const Value> operands, size_t operand, int64_t extra) {
  const auto length = static_cast<int64_t>(lengthOf(operands[0]));
  if (operand >= operands.size()) return length + extra - 1;
  const Tensor& given = operands[operand].tensor();
  if (!given || given.size() != 1 || !isInteger(given.dtype())) return std::nullopt;
  const auto place = elementAt<int64_t>(given, 0);
  if (place < -length || place >= length + extra) return std::nullopt;
  return place < 0 ? place + length : place;
}

}  // namespace

bool isPacked(const Value& value) { return value.kind() == ValueKind::Data && value.tag() >= kTreeTag; }

size_t packedLength(const Value& value) { return lengthOf(value); }

Value packed(Value value) {
  const bool isLong = value.isTuple() && value.fields().size() > kLongestUnpacked;
  if (isLong && std::ranges::all_of(value.fields(), &Value::isTensor)) return rootOver(value.fields());
  return value;
}

Value unpacked(const Value& value) {
  if (!holdsTree(value)) return value;
  Values fields;
  if (isPacked(value)) {
    addElements(value, fields);
  } else {
    for (const Value& field : value.fields()) fields.push_back(unpacked(field));
  }
  return Value::tuple(std::move(fields));
}

Value evaluatePacked(const ExprNode& node, std::span<const Value> operands) {
  const Value& tree = operands[0];
  const size_t length = lengthOf(tree);
  if (node.kind == ExprKind::Field) return node.index < length ? elementOf(tree, node.index) : Value();
  if (node.symbol == "onnx.sequence_length") {
    return operands.size() == 1 ? scalarOf<int64_t>(DType::Int64, length) : Tensor();
  }
  const bool inserts = node.symbol == "onnx.sequence_insert";
  const std::optional<size_t> place = inserts ? placeIn(operands, 2, 1) : placeIn(operands, 1, 0);
  if (!place || (inserts && !operands[1].isTensor())) return {};
  if (node.symbol == "onnx.sequence_at") return elementOf(tree, *place);
  if (inserts && length >= limits::kTypeParts) {
    fail(ErrorCode::Limit, "a sequence has more than ", limits::kTypeParts, " tensors");
  }
  return rootOver(edited(tree, *place, inserts ? operands[1] : Value()));
}

}  // namespace relayscope
