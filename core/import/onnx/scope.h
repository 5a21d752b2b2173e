// The conversion of one graph: the main one, a branch, a loop's body, or a function being inlined.
#pragma once

#include <unordered_map>

#include "core/import/onnx/node.h"
#include "core/import/onnx/parameters.h"
#include "core/ir/layer.h"

namespace relayscope::onnx {

/// What all the graphs of a model share.
struct Import {
  Import(const ModelProto& model, const OnnxOptions& options, Defaults defaults)
      : model(model), parameters(model, options, defaults, builder) {}

  const ModelProto& model;
  Builder builder;
  Parameters parameters;
  LayerRecorder layers;
  /// The named values that are not inside a branch or a loop.
  std::vector<Expr> named;
  /// Nodes so far, by which unseeded random operators differ.
  int64_t nodeCount = 0;
};

/// The outer values that a branch or a loop uses. Relay computes a shared node in the innermost scope that holds its
/// uses, and ONNX where it is written, so each is bound by a let outside.
class Captures {
 public:
  Term hold(Term value);
  /// `body` within the lets.
  Term bindAround(Term body) const;
  /// The variables that stand for the values.
  Terms variables() const;

 private:
  std::vector<std::pair<Term, Term>> lets_;
  std::unordered_map<const TermInfo*, Term> variables_;
};

/// The declarations of the `count` inputs that a body is given. Before IR version 4 its initializers are listed too.
std::vector<const ValueInfoProto*> bodyInputs(const GraphProto& body, size_t count);

class Scope {
 public:
  /// For the main graph.
  explicit Scope(Import& import);
  /// For a subgraph, which is inlined if there are no `captures`.
  Scope(Scope& parent, Captures* captures);

  /// The graph's outputs. A scope converts one graph.
  Terms convert(const GraphProto& graph, const Terms& inputs);

  /// The same for the body of a branch or loop, which must be given each of its bodyInputs().
  Terms convertBody(const GraphProto& body, const Terms& inputs, size_t leastOutputs);

  /// The tensors that the graph has defined.
  std::vector<SourceFile::NamedValue> tensors() const;

  Import& import() const { return import_; }

  /// Inside loops: an int64 that differs from one iteration to the next.
  Term iteration;

 private:
  Term lookUp(std::string_view name);
  Term find(std::string_view name);
  void define(std::string_view name, Term term);
  Type declared(std::string_view name) const;
  BoundAttributes bindAttributes(const NodeProto& proto) const;

  void convertNode(const NodeProto& proto);
  Terms resultsOf(const NodeProto& proto, const Terms& inputs);
  Terms inlineFunction(const NodeProto& proto, const FunctionProto& function, Terms inputs);
  Terms placeholders(const NodeProto& proto, const Terms& inputs, const Refusal& refusal);
  void nameTensors(const NodeProto& proto, const Terms& results);
  int64_t opsetOf(const NodeProto& proto) const;

  Import& import_;
  /// Null in a function, which sees no outer names.
  Scope* parent_ = nullptr;
  Captures* captures_ = nullptr;
  bool inMainScope_ = true;
  const Opsets* opsets_;
  /// In a function: the caller's attributes, and what sets this call's names apart from those of others.
  BoundAttributes arguments_;
  std::string prefix_;
  std::unordered_map<std::string_view, Term> values_;
  std::unordered_map<std::string_view, const ValueInfoProto*> declarations_;
};

}  // namespace relayscope::onnx
