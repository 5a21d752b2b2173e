#include "core/run/shortcuts.h"

#include <algorithm>

#include "core/base/elements.h"
#include "core/ir/deduce.h"
#include "core/ops/loops/rules.h"
#include "core/ops/loops/views.h"
#include "core/run/growth.h"
#include "core/run/sequence.h"

namespace relayscope {
namespace {

/// Anything smaller is as quick to copy.
constexpr size_t kLargeBytes = 2048;
/// A part counts as little if the whole is this many times as large.
constexpr size_t kLittle = 8;

bool isLarge(const Value& value) { return value.isTensor() && value.tensor().byteSize() >= kLargeBytes; }

/// A call that has passed its shape rule.
struct Checked {
  Checked(const ExprNode& node, std::vector<Value> values) : node(node), operands(std::move(values)) {
    for (const Value& operand : operands) {
      types.push_back(operand.type());
      require(types.back().isTensorial(), "argument ", types.size(), " must be a tensor");
    }
    result = node.op->type(call());
  }

  Call call() const { return {*node.op, node.attributes, types, operands, result}; }

  const ExprNode& node;
  std::vector<Value> operands;
  std::vector<Type> types;
  Type result;
};

/// With every operand but the first row-major.
Checked checked(const ExprNode& node, const Value& first, std::span<const Value> operands) {
  std::vector<Value> values = {first};
  for (const Value& operand : operands.subspan(1)) values.push_back(operand.rowMajor());
  return {node, std::move(values)};
}

/// A few slices of a strided view, of which the plain kernel would first copy the whole.
Value take(const ExprNode& node, std::span<const Value> operands) {
  const Checked checks = checked(node, operands[0], operands);
  const Call call = checks.call();
  if (!call.has("axis") || call.integer("batch_dims") != 0) return {};
  const Tensor& data = call.tensor(0);
  const size_t axis = call.axis("axis", data.rank());
  const int64_t extent = data.shape()[axis];
  if (call.tensor(1).size() > extent / kLittle) return {};
  std::vector<Tensor> slices;
  for (const int64_t index : elementsOf<int64_t>(call.tensor(1))) {
    if (index < 0 || index >= extent) return {};
    slices.push_back(sliceAxis(data, axis, {index, 1}));
  }
  const Tensor result = Tensor::uninitialized(data.dtype(), withExtent(data.shape(), axis, std::ssize(slices)));
  return concatenateInto(result, slices, axis).reshaped(checks.result.shape());
}

bool isSameView(const Tensor& left, const Tensor& right) {
  return left.data() == right.data() && left.dtype() == right.dtype() && left.shape() == right.shape() &&
         left.strides() == right.strides();
}

}  // namespace

Shortcuts::Kind Shortcuts::kindOf(const ExprNode& node) {
  if (node.op == nullptr) return Kind::None;
  const std::string& name = node.symbol;
  if (name == "onnx.append") return Kind::Append;
  if (name == "concatenate") return Kind::Concatenate;
  if (name == "scatter_nd" || name == "scatter_elements") return Kind::Scatter;
  if (name == "take") return Kind::Take;
  return name == "gather" || name == "gather_nd" ? Kind::Gather : Kind::None;
}

Value Shortcuts::evaluate(NodeId id, const ExprNode& node, std::span<const Value> operands) {
  edit_.reset();
  if (operands.empty() || node.kind == ExprKind::Tuple) return {};
  if (isPacked(operands[0])) return evaluatePacked(node, operands);
  const auto known = sites_.find(id);
  if (known == sites_.end()) {
    // What runs only once gains nothing, and may be a weight, whose buffer must never change.
    sites_.emplace(id, Site{kindOf(node)});
    return {};
  }
  Site& site = known->second;
  switch (site.kind) {
    case Kind::Append:
      return append(site, operands);
    case Kind::Concatenate:
      return concatenate(site, node, operands);
    case Kind::Scatter:
      return scatter(node, operands);
    case Kind::Take:
    case Kind::Gather:
      return gather(site, node, operands);
    default:
      return {};
  }
}

Value Shortcuts::append(Site& site, std::span<const Value> operands) {
  if (!isLarge(operands[0]) || !operands[1].isTensor()) return {};
  const Tensor& rows = operands[0].tensor();
  const Tensor& row = operands[1].tensor();
  if (row.dtype() != rows.dtype() || row.shape() != axesOf(rows.shape(), 1)) return {};
  return join(site, {rows, row.reshaped(withExtent(rows.shape(), 0, 1))}, 0);
}

Value Shortcuts::concatenate(Site& site, const ExprNode& node, std::span<const Value> operands) {
  if (std::ranges::none_of(operands[0].fields(), isLarge)) return {};
  const Checked checks = checked(node, operands[0], operands);
  return join(site, checks.call().tensors(0), checks.call().axis("axis", checks.result.shape().size()));
}

Value Shortcuts::join(Site& site, const std::vector<Tensor>& parts, size_t axis) {
  const auto base = static_cast<size_t>(std::ranges::max_element(parts, {}, &Tensor::size) - parts.begin());
  const bool grows = parts[base].size() >= site.size;
  site.size = 0;
  for (const Tensor& part : parts) site.size += part.size();
  if (Tensor result = joinInPlace(parts, base, axis, edit_)) return result;
  return grows ? joinWithRoom(parts, base, axis) : Tensor();
}

Value Shortcuts::scatter(const ExprNode& node, std::span<const Value> operands) {
  if (!isLarge(operands[0]) || !operands[2].isTensor()) return {};
  if (operands[2].tensor().size() > operands[0].tensor().size() / kLittle) return {};
  const Checked checks = checked(node, operands[0], operands);
  const Scattering scattering = scatteringOf(checks.call());
  if (scattering.blocks.empty()) return operands[0];
  return operands[0].tensor().isRowMajor() ? recycler_.scatter(operands[0].tensor(), scattering, edit_) : Tensor();
}

Value Shortcuts::gather(Site& site, const ExprNode& node, std::span<const Value> operands) {
  if (!isLarge(operands[0]) || operands[0].tensor().isRowMajor()) return {};
  if (Value result = site.kind == Kind::Take ? take(node, operands) : Value()) return result;
  const Tensor& data = operands[0].tensor();
  if (!site.operand || !isSameView(site.operand, data)) {
    site.copy = data.rowMajor();
    site.operand = data;
  }
  const Checked checks = checked(node, site.copy, operands);
  return runPlainKernel(node, checks.types, checks.operands, checks.result);
}

}  // namespace relayscope
