// The parts of a source file's skeleton, ready to be written again.
#pragma once

#include <functional>

#include "core/export/onnx/graph.h"
#include "core/model/source_file.h"

namespace relayscope::to_onnx {

class Copier {
 public:
  /// Gives the value that a weight of the source has now, or no tensor if it has none.
  using Values = std::function<Tensor(const ExprNode& weight)>;

  Copier(const SourceFile& source, Values values) : source_(source), values_(std::move(values)) {}

  /// Without the main graph's nodes, initializers and ports.
  static File shellOf(const SourceFile& source, const onnx::ModelProto& model, bool keepsFunctions);
  static Port port(const onnx::ValueInfoProto& proto);

  Initializer tensor(const onnx::TensorProto& proto);
  Node node(const onnx::NodeProto& proto);

  /// The first tensor so far that had no value.
  const std::optional<std::string>& lacking() const { return lacking_; }

 private:
  Attribute attribute(const onnx::AttributeProto& proto);
  Graph graph(const onnx::GraphProto& proto);

  const SourceFile& source_;
  Values values_;
  std::optional<std::string> lacking_;
};

/// The parameter or constant that a tensor of the skeleton became, if it is a weight that was read.
const ExprNode* weightOf(const SourceFile& source, const onnx::TensorProto& proto);

/// Reserves the names of the node, and of all that its subgraphs hold.
void reserveInnerNames(const Node& node, File& file);

/// Renames what the node reads, in its subgraphs too.
void renameReads(Node& node, const std::unordered_map<std::string, std::string>& names);

}  // namespace relayscope::to_onnx
