#include "core/compare/side.h"

#include <algorithm>

#include "core/base/characters.h"
#include "core/ir/node.h"

namespace relayscope::compare {
namespace {

std::string_view statedLayout(const ExprNode& node, std::string_view first) {
  if (node.op == nullptr) return {};
  for (const std::string_view name : {first, std::string_view("data_layout"), std::string_view("layout")}) {
    const std::string& text = attributeOf(node, name).text;
    if (!text.empty()) return text;
  }
  return {};
}

bool keepsAxes(const ExprNode& node) {
  return node.kind != ExprKind::Call || !text::isListed(node.symbol, "transpose reshape");
}

void appendPaths(const Value& value, const std::string& path, std::vector<std::string>& paths) {
  if (value.isTensor()) return paths.push_back(path);
  if (value.isTuple()) {
    for (size_t i = 0; i < value.fields().size(); ++i) appendPaths(value.fields()[i], concat(path, ".", i), paths);
    return;
  }
  for (size_t i = 0, count = flattenValue(value).size(); i < count; ++i) paths.push_back(concat(path, ".", i));
}

}  // namespace

std::vector<std::string> leafPaths(const Value& value) {
  std::vector<std::string> paths;
  appendPaths(value, "", paths);
  return paths;
}

DType coarser(DType left, DType right) {
  for (const DType dtype : {DType::BFloat16, DType::Float16, DType::Float32}) {
    if (left == dtype || right == dtype) return dtype;
  }
  return DType::Float64;
}

Side::Side(std::shared_ptr<Trace> trace)
    : FlatGraph(trace->plan().program(), trace->plan().model->names().listed(), trace->plan().key.given),
      trace_(std::move(trace)),
      nodes_(size()) {
  for (const NodeId id : trace_->readable()) nodes_[id].readable = true;
  inferPrecision();
  inferLayouts();
}

void Side::inferPrecision() {
  for (const NodeId id : order()) {
    Note& node = nodes_[id];
    const bool isCall = expr(id).kind == ExprKind::Call;
    const std::string& symbol = expr(id).symbol;
    node.afterQuantization = isCall && (symbol.starts_with("qnn.") || symbol.ends_with("quantize") ||
                                        symbol.starts_with("fixed_point_multiply"));
    if (isCall && typeOf(id).isTensor() && !plan().precomputed[id])
      node.precision = coarser(node.precision, typeOf(id).dtype());
    for (const NodeId input : (*this)[id].inputs) {
      node.precision = coarser(node.precision, nodes_[input].precision);
      node.afterQuantization = node.afterQuantization || nodes_[input].afterQuantization;
    }
  }
}

void Side::inferLayouts() {
  for (const NodeId id : order()) {
    Note& node = nodes_[id];
    node.layout = statedLayout(expr(id), expr(id).symbol == "layout_transform" ? "dst_layout" : "out_layout");
    for (const NodeId input : (*this)[id].inputs) {
      if (node.layout.empty() && keepsAxes(expr(id))) node.layout = nodes_[input].layout;
    }
  }
  for (auto id = order().rbegin(); id != order().rend(); ++id) {
    if ((*this)[*id].inputs.empty() || !keepsAxes(expr(*id))) continue;
    std::string_view& layout = nodes_[(*this)[*id].inputs[0]].layout;
    if (layout.empty()) layout = statedLayout(expr(*id), "src_layout");
    if (layout.empty()) layout = nodes_[*id].layout;
  }
}

bool Side::has(NodeId id) const {
  if (nodes_[id].readable) return true;
  if (plan().program().nodes[id].enclosure != kNoId && expr(id).kind != ExprKind::Constant) return false;
  return trace_->values[id] || ((*this)[id].computable && (trace_->evaluated[id] || trace_->reused[id]));
}

Value Side::value(NodeId id) const { return nodes_[id].readable ? trace_->get({id}) : trace_->obtain(id); }

Tensor Side::leaf(NodeId id, size_t index) const {
  const std::vector<Tensor> leaves = flattenValue(value(id));
  return index < leaves.size() ? leaves[index] : Tensor();
}

std::string Side::layoutOf(NodeId id, size_t rank) const {
  const std::string_view stated = nodes_[id].layout;
  if (stated.find_first_of("0123456789") != std::string_view::npos) return "";
  if (stated.size() == rank) return std::string(stated);
  return rank == 3 ? "NCW" : rank == 4 ? "NCHW" : rank == 5 ? "NCDHW" : "";
}

}  // namespace relayscope::compare
