// Puts drafts in the file, and names them and their tensors.
#pragma once

#include <string>
#include <unordered_map>

#include "core/export/onnx/translate/wire.h"
#include "core/model/model.h"

namespace relayscope::to_onnx {

class Emitter {
 public:
  Emitter(const Model& model, File& file) : model_(model), file_(file) {}

  /// Appends to the main graph those of the drafts that are needed for `results`.
  void emit(Drafts& drafts, const Wires& results);
  /// Of a tensor that is in the file, or of a literal, which it puts there.
  const std::string& nameOf(Wire tensor);
  /// Writes a literal as an initializer of its own.
  void addInitializer(Wire literal, const std::string& name);

 private:
  void write(Drafts& drafts, Graph& graph);
  void write(Draft& draft, Graph& graph);
  Graph graphOf(Body& body, const std::string& owner);
  std::string stemOf(NodeId source) const;
  bool givesResult(const Draft& draft) const;

  const Model& model_;
  File& file_;
  /// The names of small literals, by their types and bytes.
  std::unordered_map<std::string, std::string> shared_;
};

}  // namespace relayscope::to_onnx
