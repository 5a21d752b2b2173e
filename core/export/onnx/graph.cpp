#include "core/export/onnx/graph.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/import/onnx/read/tensors.h"

namespace relayscope::to_onnx {
namespace {

void addOuterTensors(const Graph& graph, std::vector<std::string>& read) {
  std::unordered_set<std::string> own;
  for (const Port& input : graph.inputs) own.insert(input.name);
  for (const Initializer& initializer : graph.initializers) own.insert(initializer.name);
  for (const Node& node : graph.nodes) own.insert(node.outputs.begin(), node.outputs.end());
  const auto add = [&](const std::string& name) {
    if (own.insert(name).second) read.push_back(name);
  };
  for (const Node& node : graph.nodes) {
    for (const std::string& name : tensorsReadBy(node)) add(name);
  }
  for (const Port& output : graph.outputs) add(output.name);
}

}  // namespace

int64_t elementTypeOf(DType dtype) {
  int64_t number = 1;
  while (onnx::dtypeOf(number) != dtype) ++number;
  return number;
}

int64_t irVersionFor(int64_t opset) {
  constexpr std::array<int64_t, 9> kFirstOpsets = {10, 11, 12, 15, 19, 21, 23, 24, 25};
  return 4 + (std::ranges::upper_bound(kFirstOpsets, opset) - kFirstOpsets.begin());
}

Attribute Attribute::integer(std::string name, int64_t value) {
  return {.name = std::move(name), .kind = Kind::Int, .ints = {value}};
}

Attribute Attribute::integers(std::string name, std::vector<int64_t> values) {
  return {.name = std::move(name), .kind = Kind::Ints, .ints = std::move(values)};
}

Attribute Attribute::real(std::string name, double value) {
  return {.name = std::move(name), .kind = Kind::Float, .floats = {value}};
}

Attribute Attribute::reals(std::string name, std::vector<double> values) {
  return {.name = std::move(name), .kind = Kind::Floats, .floats = std::move(values)};
}

Attribute Attribute::text(std::string name, std::string value) {
  return {.name = std::move(name), .kind = Kind::String, .strings = {std::move(value)}};
}

Attribute Attribute::texts(std::string name, std::vector<std::string> values) {
  return {.name = std::move(name), .kind = Kind::Strings, .strings = std::move(values)};
}

Attribute Attribute::tensor(std::string name, Tensor value) {
  return {.name = std::move(name), .kind = Kind::Tensor, .tensors = {{"", std::move(value)}}};
}

Attribute Attribute::graph(std::string name, Graph value) {
  Attribute attribute{.name = std::move(name), .kind = Kind::Graph};
  attribute.graphs.push_back(std::move(value));
  return attribute;
}

const Attribute* Node::attribute(std::string_view wanted) const {
  const auto found = std::ranges::find(attributes, wanted, &Attribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

std::vector<std::string> tensorsReadBy(const Node& node) {
  std::vector<std::string> read = node.inputs;
  std::erase(read, "");
  for (const Attribute& attribute : node.attributes) {
    for (const Graph& graph : attribute.graphs) addOuterTensors(graph, read);
  }
  return read;
}

void prune(Graph& graph) {
  std::unordered_set<std::string> needed;
  for (const Port& port : graph.outputs) needed.insert(port.name);
  for (const Port& port : graph.inputs) needed.insert(port.name);
  const auto isNeeded = [&](const std::string& name) { return !name.empty() && needed.contains(name); };
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (std::ranges::none_of(node->outputs, isNeeded)) continue;
    for (std::string& name : tensorsReadBy(*node)) needed.insert(std::move(name));
    needed.insert(node->outputs.begin(), node->outputs.end());
  }
  std::erase_if(graph.nodes, [&](const Node& node) { return std::ranges::none_of(node.outputs, isNeeded); });
  std::erase_if(graph.initializers, [&](const Initializer& initializer) { return !isNeeded(initializer.name); });
  std::erase_if(graph.declared, [&](const Port& port) { return !isNeeded(port.name); });
}

void addDefault(File& file, const std::string& input, const Tensor& value) {
  Graph& graph = file.graph;
  const auto port = std::ranges::find(graph.inputs, input, &Port::name);
  if (port == graph.inputs.end()) fail(ErrorCode::Name, "the ONNX file has no input ", input);
  if (!typesAgree(port->type, Type::of(value)))
    fail(ErrorCode::Binding, input, " is ", port->type, ", but its default is ", Type::of(value));
  std::erase_if(graph.initializers, [&](const Initializer& initializer) { return initializer.name == input; });
  graph.initializers.push_back({input, value});
  if (file.irVersion != 0) file.irVersion = std::max(file.irVersion, kFirstIrWithDefaults);
}

std::string UniqueNames::take(const std::string& wanted) {
  std::string name = wanted;
  while (name.empty() || !taken_.insert(name).second) name = concat(wanted, '_', ++counters_[wanted]);
  return name;
}

}  // namespace relayscope::to_onnx
