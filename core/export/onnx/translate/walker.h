// Goes through a program as its interpreter would, but with tensors that are not there yet. Functions are inlined, and
// a choice is made at once if its subject is known.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "core/export/onnx/translate.h"
#include "core/export/onnx/translate/wire.h"

namespace relayscope::to_onnx {

/// The values of one call of a function.
struct Frame {
  Frame* outer = nullptr;
  std::map<NodeId, Wire> values{};
};

/// Thrown by a branch or a loop that cannot be written only because something in it has been refused.
struct Abandoned {};

class Walker {
 public:
  Walker(const Model& model, Sketch& sketch) : model_(model), program_(model.program()), sketch_(sketch) {}

  void define(NodeId id, TensorNames tensors) { defined_[id] = std::move(tensors); }
  /// Null unless it was defined.
  const TensorNames* definitionOf(NodeId id) const;
  /// Of a constant, or of what main has defined or evaluated.
  Wire valueOf(NodeId id) { return valueOf(id, main_); }
  Wire evaluate(NodeId statement) {
    depth_ = 0;
    return evaluate(statement, main_);
  }

  /// The layers that cannot be written, by operator and reason.
  const std::map<std::string, std::vector<std::string>>& refusals() const { return refusals_; }

 private:
  struct Loop;

  Wire valueOf(NodeId id, Frame& frame);
  Wire fromOutside(NodeId id);
  Wire standIn(const Type& type, const Value& value, std::span<const std::string>& names);
  Wire failed();
  Wire evaluate(NodeId statement, Frame& frame);
  Wire compute(NodeId id, const Wires& arguments, Frame& frame);
  Wire refused(NodeId id, const std::string& why, const Type& type);
  void claim(NodeId id, Wire result);
  Wire run(ScopeId scope, Frame& frame, NodeId until = kNoId);
  Wire callOperator(NodeId id, const Wires& arguments);
  Frame& enter(Wire function, std::span<const Wire> arguments);
  Wire callFunction(NodeId id, Wire function, std::span<const Wire> arguments);
  Wire branch(NodeId id, Wire condition, Frame& frame);
  Wire match(NodeId id, Wire subject, Frame& frame);
  bool fits(const Pattern& pattern, Wire subject, std::span<const NodeId>& variables, Frame& frame);
  Wire repeat(NodeId id, const Loop& loop, std::span<const Wire> arguments);

  const Model& model_;
  const Program& program_;
  Sketch& sketch_;
  Frame main_;
  std::deque<Frame> frames_;
  std::map<NodeId, TensorNames> defined_;
  /// What holds in every run. The model's own deductions also trust the types that its file states.
  std::vector<Deduction> certain_;
  std::map<std::string, std::vector<std::string>> refusals_;
  size_t depth_ = 0;
};

}  // namespace relayscope::to_onnx
