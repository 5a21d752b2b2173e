// Sorts nodes without recursing along the graph, and measures functions before they are inlined.
#include "core/import/onnx/order.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/base/error.h"
#include "core/import/onnx/layers.h"

namespace relayscope::onnx {
namespace {

void addFreeNames(const GraphProto& graph, Names& free);

Names namesUsedBy(const NodeProto& node) {
  Names used = node.inputs;
  for (const AttributeProto& attribute : node.attributes) {
    for (const GraphProto& graph : attribute.graphs) addFreeNames(graph, used);
  }
  return used;
}

void addFreeNames(const GraphProto& graph, Names& free) {
  std::unordered_set<std::string_view> seen;
  for (const ValueInfoProto& input : graph.inputs) seen.insert(input.name);
  for (const TensorProto& initializer : graph.initializers) seen.insert(initializer.name);
  for (const NodeProto& node : graph.nodes) seen.insert(node.outputs.begin(), node.outputs.end());
  const auto use = [&](std::string_view name) {
    if (seen.insert(name).second) free.push_back(name);
  };
  for (const NodeProto& node : graph.nodes) {
    for (const std::string_view name : namesUsedBy(node)) use(name);
  }
  for (const ValueInfoProto& output : graph.outputs) use(output.name);
}

std::unordered_map<std::string_view, size_t> producersOf(const GraphProto& graph) {
  std::unordered_map<std::string_view, size_t> producers;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    for (const std::string_view name : graph.nodes[i].outputs) {
      if (name.empty() || producers.emplace(name, i).second) continue;
      fail(ErrorCode::Name, describe(layerOf(graph.nodes[i])), " yields \"", name, "\", as ",
           describe(layerOf(graph.nodes[producers[name]])), " does already");
    }
  }
  return producers;
}

class Expansion {
 public:
  explicit Expansion(const ModelProto& model) : model_(model) {}

  /// Nodes, with a share for their inputs, outputs and attributes, which may be many.
  uint64_t sizeOf(const GraphProto& graph, size_t depth) {
    if (depth > kGraphNesting) fail(ErrorCode::Limit, "functions are nested more than ", kGraphNesting, " deep");
    uint64_t size = (graph.inputs.size() + graph.outputs.size() + graph.initializers.size()) / kPartsPerNode;
    for (const NodeProto& node : graph.nodes) {
      size += 1 + (node.inputs.size() + node.outputs.size() + node.attributes.size()) / kPartsPerNode;
      for (const AttributeProto& attribute : node.attributes) {
        for (const GraphProto& inner : attribute.graphs) size += sizeOf(inner, depth + 1);
      }
      if (const FunctionProto* function = model_.functionFor(node)) size += sizeOfCall(node, *function, depth + 1);
      if (size > kGraphNodes) {
        fail(ErrorCode::Limit, "with its functions inlined the model has more than ", kGraphNodes, " nodes");
      }
    }
    return size;
  }

 private:
  static constexpr size_t kPartsPerNode = 16;

  uint64_t sizeOfCall(const NodeProto& node, const FunctionProto& function, size_t depth) {
    if (std::find(active_.begin(), active_.end(), &function) != active_.end()) {
      fail(ErrorCode::File, "the ONNX function ", node.opType, " is recursive, which ONNX does not allow");
    }
    const std::pair key(&function, depth);
    if (const auto found = sizes_.find(key); found != sizes_.end()) return found->second;
    active_.push_back(&function);
    const uint64_t size = sizeOf(function.body, depth);
    active_.pop_back();
    return sizes_[key] = size;
  }

  const ModelProto& model_;
  std::vector<const FunctionProto*> active_;
  std::map<std::pair<const FunctionProto*, size_t>, uint64_t> sizes_;
};

}  // namespace

std::vector<const NodeProto*> sortedNodes(const GraphProto& graph) {
  enum class State : uint8_t { Waiting, Open, Done };
  const auto producers = producersOf(graph);
  std::vector<State> states(graph.nodes.size(), State::Waiting);
  std::vector<const NodeProto*> sorted;
  std::vector<size_t> stack;
  for (size_t i = graph.nodes.size(); i-- > 0;) stack.push_back(i);
  while (!stack.empty()) {
    const size_t index = stack.back();
    if (states[index] != State::Waiting) {
      if (states[index] == State::Open) sorted.push_back(&graph.nodes[index]);
      states[index] = State::Done;
      stack.pop_back();
      continue;
    }
    states[index] = State::Open;
    for (const std::string_view name : namesUsedBy(graph.nodes[index])) {
      const auto producer = producers.find(name);
      if (producer == producers.end() || states[producer->second] == State::Done) continue;
      if (states[producer->second] == State::Open) {
        fail(ErrorCode::File, "the ONNX graph has a cycle: ", describe(layerOf(graph.nodes[index])), " uses \"", name,
             "\", which depends on it");
      }
      stack.push_back(producer->second);
    }
  }
  return sorted;
}

void checkExpansion(const ModelProto& model) { Expansion(model).sizeOf(model.graph, 0); }

}  // namespace relayscope::onnx
