// The parts of ONNX's messages that an import needs. Names and weights stay in the file, which must outlive them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/buffer.h"
#include "core/base/shape.h"

namespace relayscope::onnx {

using Ints = std::vector<int64_t>;
using Names = std::vector<std::string_view>;
/// Versions by domain, ONNX's own being "".
using Opsets = std::map<std::string_view, int64_t>;

/// Subgraphs and calls of functions within one another.
inline constexpr size_t kGraphNesting = 48;
/// Nodes of a model once its functions are inlined.
inline constexpr size_t kGraphNodes = 1'000'000;

struct TensorProto {
  std::string_view name;
  int64_t elementType = 0;
  Shape dims;
  /// The whole message, from which typed lists of elements are read when they are wanted.
  std::string_view message;
  std::optional<std::string_view> rawData;
  bool external = false;
  std::string_view location;
  std::string_view offset;
  std::string_view length;
  /// Of a sparse tensor: its values and their indices.
  std::vector<TensorProto> sparse;
};

struct ValueInfoProto {
  std::string_view name;
  std::string_view message;
  /// Whether it is declared as a sequence, a map or the like.
  bool compound = false;
  int64_t elementType = 0;
  std::optional<Shape> shape;
  std::vector<std::string> extentNames;
};

struct GraphProto;

struct AttributeProto {
  /// With ONNX's numbers.
  enum class Kind : uint8_t { Other, Float, Int, String, Tensor, Graph, Floats, Ints, Strings };

  std::string_view name;
  std::string_view message;
  /// In a function: the caller's attribute that this one stands for.
  std::string_view reference;
  Kind kind = Kind::Other;
  /// A single value is a list of one.
  std::vector<double> floats;
  Ints ints;
  Names strings;
  std::vector<TensorProto> tensors;
  std::vector<GraphProto> graphs;
};

struct NodeProto {
  std::string_view name;
  std::string_view message;
  std::string_view opType;
  std::string_view domain;
  std::string_view overload;
  /// The modules that it came from, as PyTorch's exporter notes them.
  std::string_view nameScopes;
  Names inputs;
  Names outputs;
  std::vector<AttributeProto> attributes;
};

struct GraphProto {
  std::string_view message;

  std::vector<NodeProto> nodes;
  std::vector<TensorProto> initializers;
  std::vector<ValueInfoProto> inputs;
  std::vector<ValueInfoProto> outputs;
  std::vector<ValueInfoProto> valueInfo;
};

struct FunctionProto {
  GraphProto body;
  std::vector<AttributeProto> defaults;
  Opsets opsets;
};

struct ModelProto {
  /// The model's own function that the node calls, if any.
  const FunctionProto* functionFor(const NodeProto& node) const;
  /// The main graph, the functions' bodies, and every graph within them.
  std::vector<const GraphProto*> allGraphs() const;

  int64_t irVersion = 0;
  GraphProto graph;
  Opsets opsets;
  std::map<std::string, FunctionProto> functions;
};

/// Whether the bytes begin as a model does, whole or not.
bool beginsLikeModel(Bytes file);

ModelProto readModel(Bytes file);
TensorProto readTensorProto(Bytes message);
TensorProto readSparseTensorProto(Bytes message);

}  // namespace relayscope::onnx
