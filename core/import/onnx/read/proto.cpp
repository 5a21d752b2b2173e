// Reads ONNX's messages. The field numbers are those of onnx.proto.
#include "core/import/onnx/read/proto.h"

#include <cstring>

#include "core/base/error.h"
#include "core/formats/binary.h"
#include "core/formats/core_ml.h"
#include "core/import/onnx/read/wire.h"

namespace relayscope::onnx {
namespace {

using Kind = AttributeProto::Kind;

/// Two bytes of file can stand for a hundred of memory, so the messages are counted.
constexpr size_t kMessages = 5 * kGraphNodes;

std::string_view domainOf(std::string_view written) { return written == "ai.onnx" ? "" : written; }

std::string functionKey(std::string_view domain, std::string_view name, std::string_view overload) {
  return concat(domain, '\0', name, '\0', overload);
}

void readOpset(Fields fields, Opsets& opsets) {
  std::string_view domain;
  int64_t version = 0;
  while (fields.next()) {
    if (fields.number() == 1) domain = domainOf(fields.bytes());
    if (fields.number() == 2) version = fields.integer();
  }
  opsets[domain] = version;
}

/// A StringStringEntryProto.
std::pair<std::string_view, std::string_view> readEntry(Fields fields) {
  std::string_view key;
  std::string_view value;
  while (fields.next()) {
    if (fields.number() == 1) key = fields.bytes();
    if (fields.number() == 2) value = fields.bytes();
  }
  return {key, value};
}

void readExternalEntry(Fields fields, TensorProto& tensor) {
  const auto [key, value] = readEntry(fields);
  if (key == "location") tensor.location = value;
  if (key == "offset") tensor.offset = value;
  if (key == "length") tensor.length = value;
}

TensorProto readTensor(Fields fields) {
  TensorProto tensor;
  tensor.message = fields.message();
  while (fields.next()) {
    if (fields.number() == 1) fields.appendIntegers(tensor.dims);
    if (fields.number() == 2) tensor.elementType = fields.integer();
    if (fields.number() == 8) tensor.name = fields.bytes();
    if (fields.number() == 9) tensor.rawData = fields.bytes();
    if (fields.number() == 13) readExternalEntry(fields.nested(), tensor);
    if (fields.number() == 14) tensor.external = fields.integer() == 1;
  }
  return tensor;
}

TensorProto readSparseTensor(Fields fields) {
  TensorProto tensor;
  tensor.message = fields.message();
  tensor.sparse.resize(2);
  while (fields.next()) {
    if (fields.number() <= 2) tensor.sparse[fields.number() - 1] = readTensor(fields.nested());
    if (fields.number() == 3) fields.appendIntegers(tensor.dims);
  }
  tensor.name = tensor.sparse[0].name;
  tensor.elementType = tensor.sparse[0].elementType;
  return tensor;
}

void readDimension(Fields fields, ValueInfoProto& info) {
  int64_t& extent = info.shape->emplace_back(kAnyExtent);
  std::string& name = info.extentNames.emplace_back();
  while (fields.next()) {
    if (fields.number() == 1) extent = std::max(fields.integer(), kAnyExtent);
    if (fields.number() == 2) name = fields.bytes();
  }
}

void readTensorType(Fields fields, ValueInfoProto& info) {
  while (fields.next()) {
    if (fields.number() == 1) info.elementType = fields.integer();
    if (fields.number() != 2) continue;
    if (!info.shape) info.shape.emplace();
    for (Fields dimensions = fields.nested(); dimensions.next();) {
      if (dimensions.number() == 1) readDimension(dimensions.nested(), info);
    }
  }
}

void readType(Fields fields, ValueInfoProto& info) {
  while (fields.next()) {
    if (fields.number() == 1) readTensorType(fields.nested(), info);
    if (fields.number() > 1 && fields.number() != 6) info.compound = true;
  }
}

ValueInfoProto readValueInfo(Fields fields) {
  ValueInfoProto info;
  info.message = fields.message();

  while (fields.next()) {
    if (fields.number() == 1) info.name = fields.bytes();
    if (fields.number() == 2) readType(fields.nested(), info);
  }
  return info;
}

void appendFloats(std::string_view bytes, std::vector<double>& values) {
  for (size_t at = 0; at < bytes.size(); at += sizeof(float)) {
    float value = 0;
    std::memcpy(&value, bytes.data() + at, sizeof value);
    values.push_back(value);
  }
}

/// A writer may leave out a value that is zero or empty.
void supplyOmittedValue(AttributeProto& attribute) {
  if (attribute.kind == Kind::Float) attribute.floats.resize(1);
  if (attribute.kind == Kind::Int) attribute.ints.resize(1);
  if (attribute.kind == Kind::String) attribute.strings.resize(1);
  if (attribute.kind == Kind::Tensor) attribute.tensors.resize(1);
  if (attribute.kind == Kind::Graph) attribute.graphs.resize(1);
}

/// The messages that hold graphs, and so one another.
class GraphReader {
 public:
  /// As in all of protobuf, a message that is written twice is the two merged.
  void readGraph(Fields fields, GraphProto& graph) {
    if (++depth_ > kGraphNesting) fail(ErrorCode::Limit, "subgraphs are nested more than ", kGraphNesting, " deep");
    graph.message = fields.message();
    while (next(fields)) {
      if (fields.number() == 1) graph.nodes.push_back(readNode(fields.nested()));
      if (fields.number() == 5) graph.initializers.push_back(readTensor(fields.nested()));
      if (fields.number() == 11) graph.inputs.push_back(readValueInfo(fields.nested()));
      if (fields.number() == 12) graph.outputs.push_back(readValueInfo(fields.nested()));
      if (fields.number() == 13) graph.valueInfo.push_back(readValueInfo(fields.nested()));
      if (fields.number() == 15) graph.initializers.push_back(readSparseTensor(fields.nested()));
    }
    --depth_;
  }

  void readFunction(Fields fields, ModelProto& model) {
    FunctionProto function;
    std::string_view name;
    std::string_view domain;
    std::string_view overload;
    while (next(fields)) {
      if (fields.number() == 1) name = fields.bytes();
      if (fields.number() == 4) function.body.inputs.push_back({.name = fields.bytes()});
      if (fields.number() == 5) function.body.outputs.push_back({.name = fields.bytes()});
      if (fields.number() == 7) function.body.nodes.push_back(readNode(fields.nested()));
      if (fields.number() == 9) readOpset(fields.nested(), function.opsets);
      if (fields.number() == 10) domain = domainOf(fields.bytes());
      if (fields.number() == 11) function.defaults.push_back(readAttribute(fields.nested()));
      if (fields.number() == 13) overload = fields.bytes();
    }
    model.functions[functionKey(domain, name, overload)] = std::move(function);
  }

 private:
  void count() {
    if (++messages_ > kMessages) fail(ErrorCode::Limit, "the ONNX file has more than ", kMessages, " parts");
  }

  bool next(Fields& fields) {
    count();
    return fields.next();
  }

  NodeProto readNode(Fields fields) {
    NodeProto node;
    node.message = fields.message();

    while (fields.next()) {
      if (fields.number() == 1) node.inputs.push_back(fields.bytes());
      if (fields.number() == 2) node.outputs.push_back(fields.bytes());
      if (fields.number() == 3) node.name = fields.bytes();
      if (fields.number() == 4) node.opType = fields.bytes();
      if (fields.number() == 5) node.attributes.push_back(readAttribute(fields.nested()));
      if (fields.number() == 7) node.domain = domainOf(fields.bytes());
      if (fields.number() == 8) node.overload = fields.bytes();
      if (fields.number() == 9) readMetadata(fields.nested(), node);
    }
    return node;
  }

  static void readMetadata(Fields fields, NodeProto& node) {
    const auto [key, value] = readEntry(fields);
    if (key == "pkg.torch.onnx.name_scopes") node.nameScopes = value;
  }

  AttributeProto readAttribute(Fields fields) {
    count();
    AttributeProto attribute;
    attribute.message = fields.message();

    while (fields.next()) {
      const uint32_t number = fields.number();
      if (number == 1) attribute.name = fields.bytes();
      if (number == 2 || number == 7) appendFloats(fields.fixed(sizeof(float)), attribute.floats);
      if (number == 3 || number == 8) fields.appendIntegers(attribute.ints);
      if (number == 4 || number == 9) attribute.strings.push_back(fields.bytes());
      if (number == 5) attribute.tensors = {readTensor(fields.nested())};
      if (number == 6)
        readGraph(fields.nested(), attribute.graphs.empty() ? attribute.graphs.emplace_back() : attribute.graphs[0]);
      if (number == 21) attribute.reference = fields.bytes();
      if (number == 22) attribute.tensors = {readSparseTensor(fields.nested())};
      if (number == 20) attribute.kind = kindOf(fields.integer());
      // The oldest files do not state the kind, which the field of the value then tells.
      if (number >= 2 && number <= 9 && attribute.kind == Kind::Other) attribute.kind = kindOf(number - 1);
    }
    supplyOmittedValue(attribute);
    return attribute;
  }

  static Kind kindOf(int64_t stated) {
    constexpr int64_t kSparseTensor = 11;
    if (stated == kSparseTensor) return Kind::Tensor;
    return stated >= 0 && stated <= static_cast<int64_t>(Kind::Strings) ? static_cast<Kind>(stated) : Kind::Other;
  }

  size_t depth_ = 0;
  size_t messages_ = 0;
};

/// For writers that do not put the fields in order: whether the whole is a message with a version and a graph.
bool hasVersionAndGraph(std::string_view file) {
  bool version = false;
  bool graph = false;
  try {
    for (Fields fields(file, file); fields.next();) {
      if (fields.number() == 1) version = fields.integer() > 0;
      if (fields.number() == 7) graph = !fields.bytes().empty();
      if (fields.number() > 32) return false;
    }
  } catch (const Error&) {
    return false;
  }
  return version && graph;
}

}  // namespace

const FunctionProto* ModelProto::functionFor(const NodeProto& node) const {
  if (functions.empty()) return nullptr;
  const auto found = functions.find(functionKey(node.domain, node.opType, node.overload));
  return found == functions.end() ? nullptr : &found->second;
}

std::vector<const GraphProto*> ModelProto::allGraphs() const {
  std::vector<const GraphProto*> graphs = {&graph};
  for (const auto& entry : functions) graphs.push_back(&entry.second.body);
  for (size_t i = 0; i < graphs.size(); ++i) {
    for (const NodeProto& node : graphs[i]->nodes) {
      for (const AttributeProto& attribute : node.attributes) {
        for (const GraphProto& inner : attribute.graphs) graphs.push_back(&inner);
      }
    }
  }
  return graphs;
}

TensorProto readTensorProto(Bytes message) { return readTensor(Fields(asText(message), asText(message))); }

TensorProto readSparseTensorProto(Bytes message) { return readSparseTensor(Fields(asText(message), asText(message))); }

bool beginsLikeModel(Bytes file) {
  if (looksLikeCoreMl(file)) return false;
  // The key of ir_version, a small version, and the key of a field that may follow.
  constexpr std::string_view kNextKeys = "\x12\x1a\x22\x28\x32\x3a\x42\x72";
  const std::string_view text = asText(file);
  const bool versionFirst = text.starts_with('\x08') && (text.size() < 2 || (text[1] > 0 && text[1] < 64));
  if (versionFirst && (text.size() < 3 || kNextKeys.find(text[2]) != std::string_view::npos)) return true;
  return hasVersionAndGraph(text);
}

ModelProto readModel(Bytes file) {
  ModelProto model;
  GraphReader reader;
  bool hasGraph = false;
  for (Fields fields(asText(file), asText(file)); fields.next();) {
    if (fields.number() == 1) model.irVersion = fields.integer();
    if (fields.number() == 7) reader.readGraph(fields.nested(), model.graph);
    if (fields.number() == 8) readOpset(fields.nested(), model.opsets);
    if (fields.number() == 25) reader.readFunction(fields.nested(), model);
    hasGraph = hasGraph || fields.number() == 7;
  }
  if (model.opsets.empty() && model.irVersion < 3) model.opsets[""] = 1;
  if (!hasGraph || model.opsets.empty()) {
    fail(ErrorCode::File, "the ONNX file is cut short (truncated): it ends after ", file.size(), " bytes, without ",
         hasGraph ? "naming its opset" : "a graph", "; download or copy it again");
  }
  return model;
}

}  // namespace relayscope::onnx
