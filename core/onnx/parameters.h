// Main's parameters: the graph's inputs, then the initializers of every graph.
#pragma once

#include <set>
#include <unordered_set>

#include "core/onnx/import.h"
#include "core/onnx/term.h"

namespace relayscope::onnx {

/// Unknown unless the declaration gives a rank and an element type that Relay has.
Type declaredType(const ValueInfoProto& info);

class Parameters {
 public:
  Parameters(const ModelProto& model, const OnnxOptions& options, Builder& builder);

  /// One for each of the main graph's inputs; no term for those that are initializers.
  Terms addInputs();
  /// A parameter, or a constant if it is a shape, a bound or the like.
  Term addInitializer(const TensorProto& proto);
  /// A constant, or a parameter if its external data is missing.
  Term addConstant(const TensorProto& proto, std::string_view name);

  /// Hands over the values and warnings, and gives the variables.
  std::vector<Expr> finish(LoadedModule& loaded);

 private:
  void findSettings();
  void collectPins();
  Type pinnedType(const ValueInfoProto& input) const;
  Term addVariable(std::string_view name, const Type& type);
  Term addTensor(const TensorProto& proto, std::string_view name, bool asConstant);

  const ModelProto& model_;
  const OnnxOptions& options_;
  Builder& builder_;
  std::map<std::string, int64_t> pinnedExtents_;
  /// Names that some node takes as a setting and not as data.
  std::unordered_set<std::string_view> settings_;
  /// Inputs whose initializer is only a default.
  std::unordered_set<std::string_view> defaults_;
  std::unordered_set<std::string> taken_;
  std::vector<Expr> variables_;
  NamedTensors bound_;
  /// A function's tensors are read once, however often it is inlined.
  std::map<const TensorProto*, Term> added_;
  std::set<std::string> missingFiles_;
  size_t missingTensors_ = 0;
};

}  // namespace relayscope::onnx
