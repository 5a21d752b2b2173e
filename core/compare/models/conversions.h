// The layers that a quantiser or a float16 converter puts between a model's own.
//
// In `y = Conv(x); q = QuantizeLinear(y); r = DequantizeLinear(q)`, all three tensors hold one value. `y` is its
// origin, and `q` and `r` are its forms. Tools move a tensor's name freely among these, so models are paired by values.
#pragma once

#include <vector>

#include "core/compare/side.h"

namespace relayscope::compare {

class Conversions {
 public:
  /// Relay text has none, since each of its lines is a layer in its own right.
  explicit Conversions(const Side& side);

  /// The node itself, unless it converts a computed tensor.
  NodeId originOf(NodeId id) const { return nodes_[id].origin; }
  /// In the order of evaluation.
  const std::vector<NodeId>& formsOf(NodeId origin) const { return nodes_[origin].forms; }
  /// The last form that all the value's readers depend on, or else the origin.
  NodeId deliveredFrom(NodeId origin) const;
  /// Whether the origin or one of its forms is quantised.
  bool isQuantized(NodeId origin) const;
  /// The ReLU or clip that is the value's only reader, or kNoId. A quantiser gives the value the range of that layer.
  NodeId clampAfter(NodeId origin) const;

  /// The tensor that the node's layer only quantises, dequantises or casts, or kNoId.
  NodeId sourceOf(NodeId id) const { return nodes_[id].source; }
  /// Whether it is a step of a product on integers: its quantised operand, a scale, or its sums before their scale.
  bool isIntegerStep(NodeId id) const { return nodes_[id].isScale || nodes_[id].isSums; }
  /// Whether it is a convolution or a product with weights, or finishes one, however many layers a quantiser made of
  /// it.
  bool isWeightProduct(NodeId id) const { return nodes_[id].isWeightProduct; }
  bool isAuxiliary(NodeId id) const { return sourceOf(id) != kNoId || isIntegerStep(id); }
  bool hasAuxiliaries() const { return hasAuxiliaries_; }

  /// Whether it depends on the elements of an input, and not just on weights and shapes.
  bool isLive(NodeId id) const { return nodes_[id].isLive; }
  /// The nodes that read its elements, if it is live.
  const std::vector<NodeId>& readersOf(NodeId id) const { return nodes_[id].readers; }
  /// Its live inputs, without those that only give it a shape.
  const std::vector<NodeId>& dataOf(NodeId id) const { return nodes_[id].data; }

 private:
  struct Note {
    NodeId origin = kNoId;
    NodeId source = kNoId;
    std::vector<NodeId> forms{};
    std::vector<NodeId> data{};
    std::vector<NodeId> readers{};
    bool isLive = false;
    bool isScale = false;
    bool isSums = false;
    bool isWeightProduct = false;
  };

  void findData(NodeId id);
  void findConversion(NodeId id);
  void findIntegerStep(NodeId id);
  void findWeightProduct(NodeId id);

  const Side& side_;
  std::vector<Note> nodes_;
  bool hasAuxiliaries_ = false;
};

bool holdsIntegers(const Side& side, NodeId id);

}  // namespace relayscope::compare
