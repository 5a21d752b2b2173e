// A layer is a node of the user's own file, such as an ONNX node. This is what an importer records of each, whatever
// the format. core/model/layers.h is the view of them that everything else uses.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/ir/module.h"

namespace relayscope {

struct LayerRecord {
  /// An importer gives a layer without one its first output's.
  std::string name;
  /// The format's own word, such as "Conv".
  std::string op;
  /// Tensor names, as in the file.
  std::vector<std::string> inputs{};
  std::vector<std::string> outputs{};
  /// The module path, if the file has one.
  std::string scope{};
  /// The layer whose branch, body or function it lies in.
  LayerRef parent{};
  /// The least precise floats that the file lets an implementation compute it in, whatever its dtypes are.
  DType precision = DType::Float64;
  /// From the count of the nodes' serials, so it gives the layers' order, and the layer's own nodes have greater ones.
  uint64_t serial = 0;
};

/// "conv1 (Conv)".
std::string describe(const LayerRecord& layer);

/// Records a layer whose nodes are known already, as in code that builds a model. `result` may be null.
LayerRef addLayer(LayerRecord layer, std::span<const Expr> nodes, const Expr& result);

/// Layers' names as spans, for the formats that have only those. Read back, a span selects the last line that has it,
/// so a layer's name is on its lines only up to its result.
class LayerSpans {
 public:
  /// Shows it each node before any is written.
  void expect(const ExprNode& node);
  /// Of the next line to be written. Empty if it has none.
  std::string next(const ExprNode& node);

 private:
  /// The line of each layer's result, until it has been written.
  std::unordered_map<const LayerRecord*, const ExprNode*> unfinished_;
};

/// Takes an importer's layers one by one: begin(), make the nodes, assign(), end(). Layers nest as the calls do.
class LayerRecorder {
 public:
  LayerRef begin(LayerRecord layer);
  /// Gives the current layer the nodes below `outputs` that were made since it began, but for inner layers'. Its name
  /// will select `result`, if there is one.
  void assign(std::span<const Expr> outputs, const Expr& result);
  void end() { open_.pop_back(); }
  /// Lists the layers in the module, once its nodes have their tensors' names. A layer whose name is taken, by a later
  /// layer or by another tensor, takes its first output's, so that each name has one meaning.
  void finish(Module& module);

 private:
  std::vector<std::shared_ptr<LayerRecord>> layers_;
  std::vector<LayerRef> open_;
};

}  // namespace relayscope
