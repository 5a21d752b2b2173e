// Writes Relay nodes with ONNX's standard operators.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/export/onnx/graph.h"
#include "core/model/model.h"

namespace relayscope::to_onnx {

/// The opset of a file that has none of its own to keep.
inline constexpr int64_t kDefaultOpset = 18;

/// Thrown if a node cannot be written in the file's opset, but can in a later one.
struct NeedsOpset {
  int64_t version;
};

/// The ONNX tensors that hold a value, with tuples flattened.
using TensorNames = std::vector<std::string>;

/// Appends to the file's main graph, in the opset that the file has. It takes its names from the file's, and notes the
/// type of each tensor that it makes there.
class Translator {
 public:
  Translator(const Model& model, File& file);
  Translator(const Translator&) = delete;
  Translator& operator=(const Translator&) = delete;
  ~Translator();

  /// Says which tensors hold the value of a parameter, or of a statement of main that was written by other means.
  void define(NodeId id, TensorNames tensors);
  /// Writes a statement of main, after each of its `dependencies` that is a statement or a parameter. Its results take
  /// the names in `wanted`, if there are any, which the caller has reserved; a result that is a tensor written before
  /// keeps the name that it has.
  void translate(NodeId statement, const TensorNames& wanted);
  /// Of what was defined or translated, or of a constant, which it writes as an initializer.
  TensorNames tensorsOf(NodeId id);
  /// Fails with one error that names each layer and operator that could not be written.
  void finish() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace relayscope::to_onnx
