// Which of a run's values a report speaks of, and what it calls them: the layers of the user's file, or Relay nodes.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "core/run/replay.h"

namespace relayscope {

/// Whether the layer is the outer one, or inside it at any depth. Null is neither.
bool liesIn(const Layer* layer, const Layer* outer);

/// The fused function that the node calls, if nothing else calls it. Otherwise kNoId.
NodeId fusedCalleeOf(const Program& program, NodeId id);

struct Subject {
  /// What the trace gives its value under. Nothing for a literal.
  std::optional<std::string> name;
  /// Only in a report by layer, where `op` is the format's own word.
  std::optional<std::string> layer;
  std::string op;
  /// How a sentence about it begins.
  std::string title;
};

class Subjects {
 public:
  /// With `nodes`, and in Relay text, every node is a subject.
  Subjects(const Plan& plan, bool nodes)
      : plan_(plan), layers_(plan.model->layers()), byLayer_(layers_.fromFile() && !nodes) {}

  bool byLayer() const { return byLayer_; }
  /// Null unless the report is by layer.
  const Layer* layerOf(NodeId id) const { return byLayer_ && id != kNoId ? layers_.of(id) : nullptr; }
  /// False for a value that stays inside its layer.
  bool includes(NodeId id) const;
  /// Whether the evaluation is the first subject to hold the tensor, which a node inside a layer may have made. It must
  /// be asked once for each tensor of each evaluation of a replay.
  bool introduces(const Evaluation& evaluation, const Tensor& tensor);

  Subject describe(NodeId id) const;
  /// The layer that a node lies inside, or else the node.
  Subject describeOwner(NodeId id) const;
  /// The name of the node's value. Nothing for a literal, or for kNoId.
  std::optional<std::string> nameOf(NodeId id) const;
  /// The same for what does the node's work, which is its layer.
  std::optional<std::string> ownerOf(NodeId id) const { return layerOf(id) ? layerOf(id)->name : nameOf(id); }
  /// Whether it is in a layer, and the user's file has no name for its value.
  bool isNameless(NodeId id) const { return layerOf(id) != nullptr && !layers_.isResult(id); }

 private:
  const Plan& plan_;
  const LayerTable& layers_;
  bool byLayer_;
  /// The tensors that no subject has held so far.
  std::set<TensorKey> inner_;
};

}  // namespace relayscope
