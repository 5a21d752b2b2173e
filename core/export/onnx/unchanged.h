// Finds the layers of a source file whose Relay nodes a model still has as they were imported.
#pragma once

#include <optional>

#include "core/export/onnx/graph.h"
#include "core/model/model.h"
#include "core/model/source_file.h"

namespace relayscope::to_onnx {

class UnchangedLayers {
 public:
  /// A tensor of the source's main graph.
  struct SourceTensor {
    std::string name;
    int64_t foreignType = 0;
    /// Its node as it was imported, and what was known of it then.
    NodeId imported = kNoId;
    Deduction known{};
    /// The parameter or statement of main that answers to its name now, if any.
    NodeId node = kNoId;
    /// The unchanged layer that gives it, if any.
    std::optional<size_t> layer{};
  };

  /// Where a value comes from: an unchanged layer's tensor, else a node of the model, else what the import knew.
  struct Operand {
    const SourceTensor* tensor = nullptr;
    NodeId node = kNoId;

    bool isCopied() const { return node == kNoId && tensor->layer; }
  };

  struct Copy {
    Node node;
    /// One for each tensor that the node reads.
    std::vector<Operand> operands;
  };

  /// Layers whose meaning would be another in `opset` count as changed, and so may those that call the file's
  /// functions.
  UnchangedLayers(const Model& model, const onnx::ModelProto& proto, int64_t opset, bool keepsFunctions);

  /// In the file's order.
  const std::vector<Copy>& layers() const { return layers_; }
  /// Null if the source has none of that name.
  const SourceTensor* tensorNamed(const std::string& name) const;
  const SourceTensor* resultOfLayer(const std::string& name) const;
  const onnx::ValueInfoProto* declarationOf(const std::string& name) const;
  /// Whether it is an initializer that the source lets a run replace.
  bool isDefault(const std::string& name) const { return defaults_.contains(name); }
  /// The tensor of an unchanged layer that is the node's value, or null.
  const SourceTensor* holderOf(NodeId id) const;
  /// The best way to have that tensor's value, which is `id` if that is not kNoId.
  std::optional<Operand> operandFor(const SourceTensor& tensor, NodeId id) const;

 private:
  using Pairs = std::unordered_map<NodeId, NodeId>;

  void findTensors();
  void add(const onnx::NodeProto& proto, const LayerRecord& layer, int64_t fromOpset, int64_t toOpset);
  bool pair(NodeId imported, NodeId id, const LayerRecord& layer, const std::vector<NodeId>& inputs,
            Pairs& pairs) const;
  bool mayStandFor(NodeId imported, NodeId id) const;

  const Model& model_;
  const SourceFile& source_;
  Program imported_;
  std::vector<Deduction> known_;
  std::unordered_map<const ExprNode*, NodeId> importedIds_;
  std::unordered_map<std::string, SourceTensor> tensors_;
  std::unordered_map<std::string, std::string> soleOutputs_;
  std::unordered_map<std::string_view, const onnx::ValueInfoProto*> declarations_;
  std::unordered_set<std::string_view> defaults_;
  std::unordered_map<NodeId, const SourceTensor*> holders_;
  std::vector<Copy> layers_;
};

/// The value of a constant or a bound parameter, or no tensor.
Tensor givenValueOf(const Model& model, NodeId id);

}  // namespace relayscope::to_onnx
