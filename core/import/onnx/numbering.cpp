#include "core/import/onnx/numbering.h"

#include <map>

#include "core/base/error.h"
#include "core/ir/graph.h"
#include "core/ir/indexed_graph.h"
#include "core/ir/layer.h"

namespace relayscope::onnx {
namespace {

/// A number for each description of a node that has been seen.
using Keys = std::map<std::string, size_t>;

/// A node is described by its ONNX name, or else by how it follows from those that have one.
std::map<size_t, const ExprNode*> nodesByKey(const Module& module, Keys& keys) {
  const IndexedGraph graph = indexModule(module, SideValues::Omit);
  std::vector<size_t> keyOf(graph.nodes.size());
  std::map<std::string, size_t> repeats;
  std::map<size_t, const ExprNode*> nodes;
  for (NodeId id = 0; id < keyOf.size(); ++id) {
    const ExprNode& node = graph.expr(id);
    const std::vector<std::string>& names = node.origin.tensors;
    const std::string layer = node.kind == ExprKind::Call && node.origin.layer ? node.origin.layer->name : "";
    std::string text = names.empty()
                           ? concat(static_cast<int>(node.kind), ' ', node.symbol, ' ', node.index, ' ', layer)
                           : concat('"', names[0]);
    for (const NodeId operand : graph.nodes[id].operands) text += names.empty() ? concat(' ', keyOf[operand]) : "";
    if (node.kind != ExprKind::Constant) text += concat(" #", repeats[text]++);
    keyOf[id] = keys.emplace(text, keys.size() + 1).first->second;
    nodes[keyOf[id]] = &node;
  }
  return nodes;
}

}  // namespace

void borrowNumbers(const Module& module, const Module& numbered) {
  Keys keys;
  const std::map<size_t, const ExprNode*> counterparts = nodesByKey(numbered, keys);
  for (const auto& [key, node] : nodesByKey(module, keys)) {
    const auto counterpart = counterparts.find(key);
    if (counterpart != counterparts.end()) node->origin.names = counterpart->second->origin.names;
  }
  module.main()->origin.numbersTaken = firstFreeNumber(numbered);
}

}  // namespace relayscope::onnx
