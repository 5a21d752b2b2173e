#include "core/export/relay/constants.h"

#include <cmath>
#include <unordered_set>

#include "core/base/base64.h"
#include "core/base/elements.h"
#include "core/base/lists.h"
#include "core/formats/tvm_params.h"
#include "core/import/relay/parse/numbers.h"

namespace relayscope::text {
namespace {

constexpr std::string_view kReference = "meta[relay.Constant][";
/// The nulls that a table may hold so that absent constants keep their numbers.
constexpr size_t kMostNulls = 100'000;

std::optional<std::string> floatLiteral(const Tensor& scalar, std::string_view suffix) {
  const auto value = elementAt<double>(scalar, 0);
  if (!std::isnan(value)) return concat(exactDigits(value, scalar.dtype() != DType::Float64), suffix);
  const Bytes bits = scalar.bytes();
  const Tensor usual = scalarOf<double>(scalar.dtype(), std::nan(""));
  return std::equal(bits.begin(), bits.end(), usual.data()) ? std::optional(concat("nan", suffix)) : std::nullopt;
}

std::optional<size_t> numberInName(std::string_view name) {
  constexpr size_t kMostDigits = 9;
  if (!name.starts_with(kReference) || !name.ends_with("]")) return std::nullopt;
  const std::string digits(name.substr(kReference.size(), name.size() - kReference.size() - 1));
  return isNumeral(digits) && digits.size() <= kMostDigits ? std::optional<size_t>(std::stoul(digits)) : std::nullopt;
}

/// The constants without a literal, in the order of their first mention.
std::vector<Expr> tabulated(const IndexedGraph& graph) {
  std::vector<Expr> constants;
  std::unordered_set<const ExprNode*> seen;
  for (const IndexedGraph::Node& node : graph.nodes) {
    for (const Expr& operand : node.expr->operands) {
      if (operand->kind == ExprKind::Constant && seen.insert(operand.get()).second && !literalFor(*operand)) {
        constants.push_back(operand);
      }
    }
  }
  return constants;
}

}  // namespace

std::string exactDigits(double value, bool single) {
  std::string digits = shortestDigits(value, single);
  // Six digits that happen to be those of a dtype's limit would be read as that limit.
  if (limitPrintedAs(digits)) digits.insert(digits.find('e'), "0");
  return digits;
}

std::optional<std::string> literalFor(const ExprNode& constant) {
  const Tensor& value = constant.value;
  if (!value || value.rank() > 0) return std::nullopt;
  switch (value.dtype()) {
    case DType::Bool:
      return elementAt<int64_t>(value, 0) != 0 ? "True" : "False";
    case DType::Int16:
      return concat(elementAt<int64_t>(value, 0), "i16");
    case DType::Int32:
      return concat(elementAt<int64_t>(value, 0));
    case DType::Int64:
      return concat(elementAt<int64_t>(value, 0), "i64");
    case DType::Float16:
      return floatLiteral(value, "f16");
    case DType::Float32:
      return floatLiteral(value, "f");
    case DType::Float64:
      return floatLiteral(value, "f64");
    default:
      return std::nullopt;
  }
}

ConstantTable::ConstantTable(const IndexedGraph& graph) {
  const std::vector<Expr> constants = tabulated(graph);
  const bool hasTable = std::any_of(constants.begin(), constants.end(), [](const Expr& one) { return !!one->value; });
  for (const Expr& constant : constants) {
    const std::optional<size_t> number = constant->value ? std::nullopt : numberInName(constant->symbol);
    if (!number || (hasTable && *number > constants.size() + kMostNulls)) continue;
    if (constants_.emplace(*number, constant).second) numbers_[constant.get()] = *number;
  }
  size_t next = 0;
  for (const Expr& constant : constants) {
    if (numbers_.contains(constant.get())) continue;
    while (!constants_.emplace(next, constant).second) ++next;
    numbers_[constant.get()] = next++;
  }
}

std::string ConstantTable::referenceTo(const ExprNode& constant) const {
  return concat(kReference, numbers_.at(&constant), "]");
}

std::vector<Expr> ConstantTable::inOrder() const {
  return mapped(constants_, [](const auto& entry) { return entry.second; });
}

void ConstantTable::appendMetadata(std::string& out) const {
  constexpr size_t kFirstConstantNode = 5;
  constexpr size_t kRoomPerTensor = 640;
  std::vector<Tensor> tensors;
  size_t room = kRoomPerTensor;
  for (const auto& [number, constant] : constants_) {
    if (constant->value) room += kRoomPerTensor + tensors.emplace_back(constant->value).byteSize() / 3 * 4;
  }
  if (tensors.empty()) return;
  std::vector<std::string> entries(constants_.rbegin()->first + 1, "0");
  size_t node = kFirstConstantNode;
  for (const auto& [number, constant] : constants_) {
    if (constant->value) entries[number] = concat(node++);
  }
  out += concat(R"(
#[metadata]
{
  "root": 1,
  "nodes": [
    {"type_key": ""},
    {"type_key": "Map", "keys": ["relay.Constant"], "data": [2]},
    {"type_key": "Array", "data": [)",
                join(entries, ", "), R"(]},
    {"type_key": "VirtualDevice", "attrs": {"device_type_int": "-1", "memory_scope": "4", "target": "0", )",
                R"("virtual_device_id": "-1"}},
    {"type_key": "runtime.String"})");
  out.reserve(out.size() + room);
  for (size_t i = 0; i < tensors.size(); ++i) {
    out += concat(",\n    ", R"({"type_key": "relay.Constant", "attrs": {"_checked_type_": "0", "data": ")", i,
                  R"(", "span": "0", "virtual_device_": "3"}})");
  }
  out += "\n  ],\n  \"b64ndarrays\": [";
  for (size_t i = 0; i < tensors.size(); ++i) {
    out += i == 0 ? "\n    \"" : ",\n    \"";
    appendBase64(out, writeTvmRecord(tensors[i]));
    out += '"';
  }
  out += "\n  ],\n  \"attrs\": {\"tvm_version\": \"0.19.0\"}\n}\n";
}

}  // namespace relayscope::text
