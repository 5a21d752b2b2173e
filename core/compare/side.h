// One side of a comparison: a trace, seen as a flat graph of values.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/facts/flat_graph.h"
#include "core/facts/quantization.h"
#include "core/model/layers.h"
#include "core/run/recompute.h"
#include "core/run/trace.h"

namespace relayscope::compare {

class Side : public FlatGraph {
 public:
  /// With `byNode`, the layers of the model's file are ignored.
  Side(std::shared_ptr<Trace> trace, bool byNode);

  const Plan& plan() const { return trace_->plan(); }
  Trace& trace() const { return *trace_; }
  const Model& model() const { return *plan().model; }
  const ExprNode& expr(NodeId id) const { return plan().program().expr(id); }
  const std::string& nameOf(NodeId id) const { return model().names().nameOf(id); }
  bool isListed(NodeId id) const { return model().names().indexOf(id) != kNoId; }
  /// As planned, so it may be unknown.
  const Type& typeOf(NodeId id) const { return plan().types()[id]; }

  /// False for Relay text, and when nodes were asked for.
  bool isByLayer() const { return isByLayer_; }
  /// The layer whose result the node holds, or else that it lies inside. Null unless the side is by layer.
  const Layer* layerOf(NodeId id) const { return nodes_[id].layer; }
  /// Whether the user's file does not have its value.
  bool isInner(NodeId id) const { return isByLayer_ && isListed(id) && !model().layers().isResult(id); }
  /// An input or a weight. An initializer that was imported as a constant is one too, unless the side is by node.
  bool isParameter(NodeId id) const {
    return !isListed(id) || (isByLayer_ && layerOf(id) == nullptr && expr(id).kind == ExprKind::Constant);
  }
  /// The user's name for its value.
  const std::string& labelOf(NodeId id) const { return isByLayer_ ? model().layers().nameOf(id) : nameOf(id); }
  /// The same in a sentence, where an inner node goes by its layer.
  std::string phraseFor(NodeId id) const;

  /// Whether the trace can give it to users.
  bool isReadable(NodeId id) const { return nodes_[id].readable; }
  /// The least precise float dtype in which anything on the way to it was computed.
  DType precisionOf(NodeId id) const { return nodes_[id].precision; }
  /// Whether anything on the way to it was quantised.
  bool isAfterQuantization(NodeId id) const { return nodes_[id].afterQuantization; }
  /// Whether anything on the way to it drew random numbers, or sorted values.
  bool isAfterRandom(NodeId id) const { return nodes_[id].afterRandom; }
  bool isAfterOrdering(NodeId id) const { return nodes_[id].afterOrdering; }
  /// Whether anything on the way to it jumps when a value crosses a threshold.
  bool isAfterThreshold(NodeId id) const { return nodes_[id].afterThreshold; }

  /// Whether chance or a near tie may decide its shape, as they do a spoken word's length and the count of boxes.
  bool mayVaryInShape(NodeId id) const { return isAfterRandom(id) || (isAfterThreshold(id) && !typeOf(id).isStatic()); }
  /// Whether it is a loop or a function that draws random numbers, or quantises, where no probe reaches.
  bool hidesDraws(NodeId id) const { return nodes_[id].hidesDraws; }
  bool hidesQuantizer(NodeId id) const { return nodes_[id].hidesQuantizer; }
  /// Whether it lies in one that quantises, so that each round reads what the last has rounded.
  bool isInQuantizingLoop(NodeId id) const;

  /// Its inputs, or for an `if` the result of the branch that was taken.
  std::span<const NodeId> sourcesOf(NodeId id) const;
  bool isBranch(NodeId id) const { return nodes_[id].taken != kNoId; }
  /// Whether it draws numbers from a generator that each implementation chooses for itself.
  bool draws(NodeId id) const { return is(expr(id).op, Family::Random) && is(expr(id).op, Dialect::Onnx); }
  /// Whether it makes or reads quantised integers, and whether it reads that operand as such.
  bool quantizes(NodeId id) const;
  bool readsLevels(NodeId id, size_t position) const;

  /// Whether the run gave it a value that can still be had, kept or not.
  bool has(NodeId id) const;
  Value value(NodeId id) const;
  /// For running its nodes on the other side's values, which tells a node's own error from what it inherits.
  Recomputation recomputation() const { return Recomputation(*trace_, this); }
  /// One of the tensors in its value, counted as by flattenValue(), or no tensor.
  Tensor leaf(NodeId id, size_t index) const;

  /// The order of an activation's axes, which is channels first unless the layers around it say otherwise. Empty for a
  /// blocked layout, and for a rank that has no such order.
  std::string layoutOf(NodeId id, const Shape& shape) const;
  /// Past the last axis for a list or a scalar.
  size_t channelAxisOf(NodeId id, const Shape& shape) const;
  /// Nothing if the program does not say.
  std::optional<Quantization> quantizationOf(NodeId id) const;
  bool isRounded(NodeId id) const { return trace_->plan().facts().quantization().isRounded(id); }
  /// The largest real value of one step of the integers, if the node dequantises rounded ones, else 0.
  double stepBehind(NodeId id) const;

 private:
  struct Note {
    const Layer* layer = nullptr;
    bool readable = false;
    DType precision = DType::Float64;
    bool afterQuantization = false;
    bool afterRandom = false;
    bool hidesDraws = false;
    bool hidesQuantizer = false;
    bool afterOrdering = false;
    bool afterThreshold = false;
    /// Whether it holds narrow integers that a quantiser made, in this run or before the weights were saved.
    bool holdsLevels = false;
    NodeId taken = kNoId;
  };

  void findLayers();
  void findTakenBranch(NodeId id);
  void findHistory(NodeId id);

  std::shared_ptr<Trace> trace_;
  /// A comparison reads the trace in order.
  std::shared_ptr<LiveValues> pass_ = trace_->beginPass(*this);
  bool isByLayer_;
  std::vector<Note> nodes_;
};

/// The paths of the tensors in a value, such as ".0", in the order of flattenValue().
std::vector<std::string> leafPaths(const Value& value);

/// One of the tensors in a value, in the same order, or no tensor.
Tensor leafOf(const Value& value, size_t index);

/// Whichever rounds more. An integer dtype does not round.
DType coarser(DType left, DType right);

}  // namespace relayscope::compare
