// A model in its user's terms. A layer is a node of the user's own file, and Relay nodes are its inside. In Relay text,
// each line is a layer.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "core/model/names.h"

namespace relayscope {

struct Layer {
  /// No other layer has it, and it selects `result` wherever a name is taken.
  std::string name;
  /// The format's own word.
  std::string op;
  /// Tensor names.
  std::vector<std::string> inputs{};
  std::vector<std::string> outputs{};
  /// The module path, if the file has one.
  std::string scope{};
  /// The layer whose branch, body or function it lies in.
  const Layer* parent = nullptr;
  /// As in its record.
  DType precision = DType::Float64;
  /// The listed nodes that it became, in evaluation order, without those of the layers inside it. A layer that only
  /// passes a value on has none.
  std::vector<NodeId> nodes{};
  /// A node or a parameter. kNoId if the program does not compute it, as when a pass has folded a scale into the layer.
  NodeId result = kNoId;
  /// The holders of those of its outputs that the program has.
  std::vector<NodeId> results{};
};

/// The innermost function, if or match around a listed node, which may be main.
NodeId parentOf(const Program& program, NodeId id);

class LayerTable {
 public:
  LayerTable(const Program& program, const NameTable& names);
  LayerTable(const LayerTable&) = delete;
  LayerTable& operator=(const LayerTable&) = delete;
  ~LayerTable() = default;

  /// In the file's order. A derived model has the layers of which something is left.
  const std::deque<Layer>& all() const { return layers_; }
  /// False for Relay text.
  bool fromFile() const { return fromFile_; }

  /// The layer whose work a node does. Null for what does none: a parameter, an initializer, the tuple of the outputs.
  const Layer* of(NodeId id) const { return owners_[id]; }
  /// Whether the user's file has the node's value, unlike that of a convolution before its bias.
  bool isResult(NodeId id) const;
  /// The user's name for that very value: a layer's, else a tensor's, else the node's own.
  const std::string& nameOf(NodeId id) const { return labels_[id] != nullptr ? *labels_[id] : names_.nameOf(id); }
  /// "conv1 (Conv)" for any node of that layer, "%3 (nn.relu)" for a line of text, and the name of anything else.
  std::string describe(NodeId id) const;
  /// The same, but only "%3" for a line of text.
  std::string subject(NodeId id) const;
  /// For a message about that very value: subject() for a layer's result, and otherwise nameOf().
  std::string mention(NodeId id) const;

 private:
  void addLayers();
  void findResults(Layer& layer, NodeId declared);
  void addLabels();
  bool selects(const std::string& name, NodeId id) const;

  const Program& program_;
  const NameTable& names_;
  bool fromFile_ = false;
  std::deque<Layer> layers_;
  std::vector<Layer*> owners_;
  std::vector<const std::string*> labels_;
};

}  // namespace relayscope
