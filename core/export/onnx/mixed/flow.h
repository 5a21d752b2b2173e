// Where each tensor of an ONNX graph comes from and where it goes, and the small edits that conversions share.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/export/onnx/graph.h"

namespace relayscope::to_onnx {

using Names = std::vector<std::string>;
using NameSet = std::unordered_set<std::string>;
using NameMap = std::unordered_map<std::string, std::string>;

struct Use {
  bool has(DType dtype) const { return type.isTensor() && type.dtype() == dtype; }
  bool isFloat32() const { return has(DType::Float32); }
  bool isUsed() const { return isOutput || !readers.empty(); }

  Type type{};
  const Node* maker = nullptr;
  /// With those whose subgraphs read it.
  std::vector<const Node*> readers{};
  /// Of an initializer, a Constant, or an Identity of either.
  Tensor constant{};
  /// The first tensor to hold that constant.
  std::string origin{};
  /// As in an Initializer.
  int64_t elementType = 0;
  bool isOutput = false;
  bool isReadBySubgraph = false;
  /// Whether it depends on the elements of an input, and not just on weights and shapes.
  bool isLive = false;
  /// Whether a shape or an index is worked out from it, so that rounding it could change a shape.
  bool isExact = false;
};

/// The graph must outlive it, unchanged.
class Flow {
 public:
  Flow(const File& file, const Graph& graph, const Flow* outer = nullptr);

  /// An unknown name has no type, maker or readers.
  const Use& operator[](const std::string& tensor) const;
  /// Whether the node only works out shapes, indices or the factors of a Resize.
  bool isExact(const Node& node) const;
  bool touchesFloat32(const Node& node) const;
  /// Whether the node only holds or passes on a constant.
  bool isConstant(const Node& node) const;

 private:
  Use& add(const File& file, const std::string& tensor);
  void addNode(const File& file, const Node& node);

  const Flow* outer_;
  std::unordered_map<std::string, Use> uses_;
};

/// `ops` is separated by spaces. False for null.
bool isOneOf(const Node* node, std::string_view ops);
bool holds(const Names& names, const std::string& name);
/// Whether it reads only the shape of its input.
bool readsShape(const Node& node);
/// Whether the elements of its first input are in its result unchanged.
bool onlyMoves(const Node* node);
/// Whether that input is a setting of a Resize or an Upsample, which is float32 whatever the data is.
bool isResizeSetting(const Node& node, size_t input);
/// The name itself if the map does not have it.
const std::string& renamed(const NameMap& names, const std::string& name);

/// Appends a node that is named after its output, which must be reserved already.
Node& addNode(File& file, Graph& graph, const char* op, Names inputs, const std::string& output);
void addCast(File& file, Graph& graph, const std::string& input, const std::string& output, DType dtype);
/// Gives the name that it took.
std::string addInitializer(File& file, const std::string& wanted, const Tensor& value);

/// When onnxruntime loads a model, it quantises the float weights of a layer that reads dequantised data. This puts a
/// Sum of one operand before each such node among those named, which changes no value and hides the pattern.
void shieldFloatWeights(File& file, const NameSet& layers);

}  // namespace relayscope::to_onnx
