#include "core/compare/side.h"

#include <algorithm>

#include "core/base/characters.h"
#include "core/ir/node.h"

namespace relayscope::compare {
namespace {

/// For each function that is called from one place and used in no other way, that call.
std::vector<NodeId> findSoleCalls(const Program& program) {
  std::vector<NodeId> calls(program.nodes.size(), kNoId);
  std::vector<uint32_t> uses(program.nodes.size());
  for (NodeId id = 0; id < calls.size(); ++id) {
    if (program.nodes[id].source != id) continue;
    for (const NodeId argument : program.nodes[id].arguments) ++uses[argument];
    if (program.expr(id).kind == ExprKind::Apply) calls[program.nodes[id].arguments[0]] = id;
  }
  for (NodeId id = 0; id < calls.size(); ++id) {
    const bool fits = calls[id] != kNoId && program.expr(id).kind == ExprKind::Function && id != program.main &&
                      program.expr(id).operands.size() == program.nodes[calls[id]].arguments.size();
    if (uses[id] != 1 || !fits) calls[id] = kNoId;
  }
  return calls;
}

/// Whether the node is evaluated at most once in a run.
bool isFlat(const Program& program, const std::vector<NodeId>& soleCalls, NodeId id) {
  constexpr int kDeepestCall = 64;
  for (int depth = 0; depth < kDeepestCall && id != kNoId; ++depth) {
    const NodeId function = program.nodes[id].function;
    if (function == kNoId || function == program.main) return true;
    id = soleCalls[function];
  }
  return false;
}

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

Side::Side(std::shared_ptr<Trace> trace) : trace_(std::move(trace)), nodes_(trace_->values.size()) {
  for (const NodeId id : trace_->readable()) nodes_[id].readable = true;
  connect();
  sort();
  inferPrecision();
  inferLayouts();
}

void Side::connect() {
  const Program& program = plan().program();
  const std::vector<NodeId> soleCalls = findSoleCalls(program);
  std::vector<NodeId> passed(size(), kNoId);
  for (NodeId function = 0; function < size(); ++function) {
    if (soleCalls[function] == kNoId || !isFlat(program, soleCalls, soleCalls[function])) continue;
    const std::vector<NodeId>& variables = program.graph.bodyOf(function).variables;
    for (size_t i = 0; i < variables.size(); ++i)
      passed[variables[i]] = program.nodes[soleCalls[function]].arguments[i + 1];
  }
  for (const NodeId id : model().names().listed()) {
    Node& node = nodes_[id];
    const std::vector<NodeId>& arguments = program.nodes[id].arguments;
    const bool isSoleCall = expr(id).kind == ExprKind::Apply && soleCalls[arguments[0]] == id;
    if (plan().key.given.contains(id) || expr(id).kind == ExprKind::Function) continue;
    node.computable = (isSoleCall || !program.isControl(id)) && isFlat(program, soleCalls, id);
    node.inputs = program.isControl(id) ? program.nodes[id].dependencies : arguments;
    if (isSoleCall && node.computable)
      node.inputs = {program.blocks[program.graph.nodes[arguments[0]].inner[0]].result};
    for (NodeId& input : node.inputs) {
      while (passed[input] != kNoId) input = passed[input];
      nodes_[input].users.push_back(id);
    }
  }
}

void Side::sort() {
  const Program& program = plan().program();
  const std::vector<NodeId>& listed = model().names().listed();
  // The body of a loop or branch comes after all else that the loop or branch reads.
  std::vector<std::vector<NodeId>> contents(size());
  for (const NodeId id : listed) {
    if (program.nodes[id].enclosure != kNoId) contents[program.nodes[id].enclosure].push_back(id);
  }
  const auto isFunction = [&](NodeId id) { return expr(id).kind == ExprKind::Function; };
  std::vector<std::pair<NodeId, bool>> pending;
  const auto await = [&](const std::vector<NodeId>& ids, auto wanted) {
    for (auto id = ids.rbegin(); id != ids.rend(); ++id) {
      if (wanted(*id)) pending.emplace_back(*id, false);
    }
  };
  await(listed, [](NodeId) { return true; });
  await(listed, [&](NodeId id) { return program.nodes[id].enclosure == kNoId && !isFunction(id); });
  std::vector<bool> seen(size());
  while (!pending.empty()) {
    const auto [id, ready] = pending.back();
    pending.pop_back();
    if (ready) {
      nodes_[id].position = static_cast<uint32_t>(order_.size());
      order_.push_back(id);
    }
    if (seen[id]) continue;
    seen[id] = true;
    pending.emplace_back(id, true);
    await(contents[id], [](NodeId) { return true; });
    await(nodes_[id].inputs, isFunction);
    await(nodes_[id].inputs, [&](NodeId input) { return !isFunction(input); });
  }
}

void Side::inferPrecision() {
  for (const NodeId id : order_) {
    Node& node = nodes_[id];
    const bool isCall = expr(id).kind == ExprKind::Call;
    const std::string& symbol = expr(id).symbol;
    node.afterQuantization = isCall && (symbol.starts_with("qnn.") || symbol.ends_with("quantize") ||
                                        symbol.starts_with("fixed_point_multiply"));
    if (isCall && typeOf(id).isTensor() && !plan().fixed[id])
      node.precision = coarser(node.precision, typeOf(id).dtype());
    for (const NodeId input : node.inputs) {
      node.precision = coarser(node.precision, nodes_[input].precision);
      node.afterQuantization = node.afterQuantization || nodes_[input].afterQuantization;
    }
  }
}

void Side::inferLayouts() {
  for (const NodeId id : order_) {
    Node& node = nodes_[id];
    node.layout = statedLayout(expr(id), expr(id).symbol == "layout_transform" ? "dst_layout" : "out_layout");
    for (const NodeId input : node.inputs) {
      if (node.layout.empty() && keepsAxes(expr(id))) node.layout = nodes_[input].layout;
    }
  }
  for (auto id = order_.rbegin(); id != order_.rend(); ++id) {
    if (nodes_[*id].inputs.empty() || !keepsAxes(expr(*id))) continue;
    std::string_view& layout = nodes_[nodes_[*id].inputs[0]].layout;
    if (layout.empty()) layout = statedLayout(expr(*id), "src_layout");
    if (layout.empty()) layout = nodes_[*id].layout;
  }
}

bool Side::has(NodeId id) const {
  if (nodes_[id].readable) return true;
  if (plan().program().nodes[id].enclosure != kNoId && expr(id).kind != ExprKind::Constant) return false;
  return trace_->values[id] || (nodes_[id].computable && (trace_->evaluated[id] || trace_->reused[id]));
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
