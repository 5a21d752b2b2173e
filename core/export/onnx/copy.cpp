// The field numbers are those of onnx.proto.
#include "core/export/onnx/copy.h"

#include <algorithm>
#include <charconv>

#include "core/import/onnx/order.h"
#include "core/import/onnx/parameters.h"
#include "core/import/onnx/read/tensors.h"
#include "core/import/onnx/read/wire.h"

namespace relayscope::to_onnx {
namespace {

std::string fieldsExcept(std::string_view message, std::initializer_list<uint32_t> numbers) {
  std::string rest;
  for (onnx::Fields fields(message, message); fields.next();) {
    if (std::ranges::count(numbers, fields.number()) == 0) rest += fields.encoded();
  }
  return rest;
}

Graph emptyGraph(const onnx::GraphProto& proto) {
  Graph graph{.rest = fieldsExcept(proto.message, {1, 2, 5, 11, 12, 13, 15})};
  for (onnx::Fields fields(proto.message, proto.message); fields.next();) {
    if (fields.number() == 2 && !fields.bytes().empty()) graph.name = fields.bytes();
  }
  return graph;
}

}  // namespace

const ExprNode* weightOf(const SourceFile& source, const onnx::TensorProto& proto) {
  size_t place = source.weights.size();
  if (proto.location.empty()) std::from_chars(proto.offset.data(), proto.offset.data() + proto.offset.size(), place);
  return proto.external && place < source.weights.size() ? source.weights[place].get() : nullptr;
}

File Copier::shellOf(const SourceFile& source, const onnx::ModelProto& model, bool keepsFunctions) {
  File file{.irVersion = model.irVersion,
            .graph = emptyGraph(model.graph),
            .rest = fieldsExcept(source.skeleton, {1, 7, 8, keepsFunctions ? 1U : 25U})};
  for (const auto& [domain, version] : model.opsets) file.opsets.emplace(domain, version);
  for (const onnx::GraphProto* graph : model.allGraphs()) {
    for (const onnx::NodeProto& node : graph->nodes) {
      for (const onnx::AttributeProto& attribute : node.attributes) {
        // Functions are passed on unread, so such a tensor would name a file that is not written.
        if (!keepsFunctions || attribute.tensors.empty() || attribute.tensors[0].location.empty()) continue;
        fail(ErrorCode::Operator, "the model cannot be written as ONNX: one of its functions has external data");
      }
    }
  }
  return file;
}

Port Copier::port(const onnx::ValueInfoProto& proto) {
  return {std::string(proto.name), onnx::declaredType(proto), std::string(proto.message)};
}

Initializer Copier::tensor(const onnx::TensorProto& proto) {
  Initializer copy{.name = std::string(proto.name)};
  if (!proto.external && proto.sparse.empty()) {
    // Whoever changes a model needs the values, and a tensor that is ill-formed must stay so.
    try {
      if (onnx::dtypeOf(proto.elementType)) copy.value = onnx::readTensor(proto, {});
    } catch (const Error& error) {
      if (error.code == ErrorCode::Memory) throw;
    }
    if (!copy.value) copy.encoded = proto.message;
    return copy;
  }
  if (const ExprNode* weight = weightOf(source_, proto)) copy.value = weight->value ? weight->value : values_(*weight);
  if (onnx::isFourBit(proto.elementType)) copy.elementType = proto.elementType;
  if (!copy.value && !lacking_) lacking_ = copy.name;
  return copy;
}

Attribute Copier::attribute(const onnx::AttributeProto& proto) {
  using Kind = Attribute::Kind;
  Attribute copy{.name = std::string(proto.name), .kind = proto.kind};
  if (proto.kind == Kind::Other || (proto.kind == Kind::Tensor && !proto.tensors[0].sparse.empty())) {
    copy.kind = Kind::Other;
    copy.encoded = proto.message;
  }
  if (copy.kind == Kind::Float || copy.kind == Kind::Floats) copy.floats = proto.floats;
  if (copy.kind == Kind::Int || copy.kind == Kind::Ints) copy.ints = proto.ints;
  if (copy.kind == Kind::String || copy.kind == Kind::Strings)
    copy.strings.assign(proto.strings.begin(), proto.strings.end());
  if (copy.kind == Kind::Tensor) copy.tensors.push_back(tensor(proto.tensors[0]));
  if (copy.kind == Kind::Graph) copy.graphs.push_back(graph(proto.graphs[0]));
  return copy;
}

Node Copier::node(const onnx::NodeProto& proto) {
  Node copy{.name = std::string(proto.name),
            .op = std::string(proto.opType),
            .inputs = {proto.inputs.begin(), proto.inputs.end()},
            .outputs = {proto.outputs.begin(), proto.outputs.end()},
            .domain = std::string(proto.domain),
            .rest = fieldsExcept(proto.message, {1, 2, 3, 4, 5, 7})};
  for (const onnx::AttributeProto& item : proto.attributes) copy.attributes.push_back(attribute(item));
  return copy;
}

Graph Copier::graph(const onnx::GraphProto& proto) {
  Graph copy = emptyGraph(proto);
  for (const onnx::NodeProto* item : onnx::sortedNodes(proto)) copy.nodes.push_back(node(*item));
  for (const onnx::TensorProto& item : proto.initializers) copy.initializers.push_back(tensor(item));
  for (const onnx::ValueInfoProto& item : proto.inputs) copy.inputs.push_back(port(item));
  for (const onnx::ValueInfoProto& item : proto.outputs) copy.outputs.push_back(port(item));
  for (const onnx::ValueInfoProto& item : proto.valueInfo) copy.declared.push_back(port(item));
  return copy;
}

void reserveInnerNames(const Node& node, File& file) {
  file.nodeNames.reserve(node.name);
  for (const Attribute& attribute : node.attributes) {
    for (const Graph& graph : attribute.graphs) {
      for (const Port& input : graph.inputs) file.tensorNames.reserve(input.name);
      for (const Initializer& initializer : graph.initializers) file.tensorNames.reserve(initializer.name);
      for (const Node& inner : graph.nodes) {
        for (const std::string& name : inner.outputs) file.tensorNames.reserve(name);
        reserveInnerNames(inner, file);
      }
    }
  }
}

void renameReads(Node& node, const std::unordered_map<std::string, std::string>& names) {
  const auto rename = [&](std::string& name) {
    const auto found = names.find(name);
    if (found == names.end() || found->second == name) return false;
    name = found->second;
    return true;
  };
  for (std::string& name : node.inputs) rename(name);
  for (Attribute& attribute : node.attributes) {
    for (Graph& graph : attribute.graphs) {
      for (Node& inner : graph.nodes) renameReads(inner, names);
      for (Port& output : graph.outputs) {
        if (rename(output.name)) output.encoded.clear();
      }
    }
  }
}

}  // namespace relayscope::to_onnx
