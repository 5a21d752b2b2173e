// Main's parameters: the graph's inputs, then the initializers of every graph.
#pragma once

#include <set>
#include <unordered_set>

#include "core/import/onnx/import.h"
#include "core/import/onnx/skeleton.h"
#include "core/import/onnx/term.h"

namespace relayscope::onnx {

/// Unknown unless the declaration gives a rank and an element type that Relay has.
Type declaredType(const ValueInfoProto& info);

/// An initializer that is also an input is a default. An open one may be given any value that the input admits. A fixed
/// one keeps its shape and, in a model that lists all its initializers as inputs, is read like any other.
enum class Defaults : uint8_t { Open, Fixed };

class Parameters {
 public:
  Parameters(const ModelProto& model, const OnnxOptions& options, Defaults defaults, Builder& builder);

  /// One for each of the main graph's inputs; no term for those that are initializers.
  Terms addInputs();
  /// A parameter, or a constant if it is a shape, a bound or the like.
  Term addInitializer(const TensorProto& proto);
  /// A constant, or a parameter if its external data is missing.
  Term addConstant(const TensorProto& proto, std::string_view name);

  /// Whether Defaults::Fixed would have told the converters more.
  bool leftDefaultsOpen() const { return leftDefaultsOpen_; }

  ReadTensors tensorsRead() const;

  /// Hands over the values and warnings, and gives the variables.
  std::vector<Expr> finish(LoadedModule& loaded);

 private:
  void findSettings();
  void findDefaults();
  void collectPins();
  Type pinnedType(const ValueInfoProto& input) const;
  Term addVariable(std::string_view name, const Type& type);
  Term addTensor(const TensorProto& proto, std::string_view name, bool asConstant);
  Type variableType(const TensorProto& proto, DType dtype);

  const ModelProto& model_;
  const OnnxOptions& options_;
  Builder& builder_;
  std::map<std::string, int64_t> pinnedExtents_;
  /// Names that some node takes as a setting and not as data.
  std::unordered_set<std::string_view> settings_;
  /// Inputs whose initializer is only a default.
  std::map<const TensorProto*, const ValueInfoProto*> defaults_;
  bool opensDefaults_;
  bool listsAll_ = false;
  bool leftDefaultsOpen_ = false;
  std::unordered_set<std::string> taken_;
  std::vector<Expr> variables_;
  NamedTensors bound_;
  /// A function's tensors are read once, however often it is inlined.
  std::map<const TensorProto*, Term> added_;
  std::set<std::string> missingFiles_;
  size_t missingTensors_ = 0;
};

}  // namespace relayscope::onnx
