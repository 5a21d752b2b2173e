// One side of a comparison: a trace, seen as a flat graph of values.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/run/trace.h"

namespace relayscope::compare {

/// A function that is called from one place, such as a fused kernel, is seen through: its nodes read the call's
/// arguments, and the call only passes its result on.
class Side {
 public:
  struct Node {
    std::vector<NodeId> inputs;
    std::vector<NodeId> users;
    uint32_t position = kNoId;
    /// Whether its value follows from those of its inputs, unlike that of a loop, a branch or anything in a loop.
    bool computable = false;
    /// Whether the trace can give it to users.
    bool readable = false;
    /// The least precise float dtype in which anything on the way to it was computed.
    DType precision = DType::Float64;
    /// Whether anything on the way to it was quantised.
    bool afterQuantization = false;
    /// As the layers around it say, or empty.
    std::string_view layout;
  };

  explicit Side(std::shared_ptr<Trace> trace);

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  size_t size() const { return nodes_.size(); }
  /// The listed nodes and what they read, each after its inputs.
  const std::vector<NodeId>& order() const { return order_; }

  const Plan& plan() const { return trace_->plan(); }
  const Model& model() const { return *plan().model; }
  const ExprNode& expr(NodeId id) const { return plan().program().expr(id); }
  const std::string& nameOf(NodeId id) const { return model().names().nameOf(id); }
  bool isListed(NodeId id) const { return model().names().indexOf(id) != kNoId; }
  /// As planned, so it may be unknown.
  const Type& typeOf(NodeId id) const { return plan().types[id]; }

  /// Whether the run gave it a value that can still be had, kept or not.
  bool has(NodeId id) const;
  Value value(NodeId id) const;
  /// One of the tensors in its value, counted as by flattenValue(), or no tensor.
  Tensor leaf(NodeId id, size_t index) const;

  /// The order of a tensor's axes, which is channels first unless the layers around it say otherwise. Empty for a rank
  /// that has no such order.
  std::string layoutOf(NodeId id, size_t rank) const;

 private:
  void connect();
  void sort();
  void inferPrecision();
  void inferLayouts();

  std::shared_ptr<Trace> trace_;
  std::vector<Node> nodes_;
  std::vector<NodeId> order_;
};

/// The paths of the tensors in a value, such as ".0", in the order of flattenValue().
std::vector<std::string> leafPaths(const Value& value);

/// Whichever rounds more. An integer dtype does not round.
DType coarser(DType left, DType right);

}  // namespace relayscope::compare
