// One ONNX node, as its converter sees it.
#pragma once

#include "core/import/onnx/compose.h"

namespace relayscope::onnx {

class Scope;

/// With any reference to a function's attribute resolved.
struct BoundAttribute {
  std::string_view name;
  const AttributeProto* value;
};
using BoundAttributes = std::vector<BoundAttribute>;

/// Remembers which inputs and attributes were asked for. A node with one that its converter never looked at is
/// refused, since its result might be wrong.
class Node {
 public:
  Node(const NodeProto& proto, Terms inputs, BoundAttributes attributes, int64_t opset, Scope& scope);

  std::string_view opType() const { return proto_.opType; }
  /// The version of the node's domain that is in force.
  int64_t opset() const { return opset_; }
  Scope& scope() const { return scope_; }
  Builder& build() const;

  Term input(size_t index);
  /// No term if it is omitted.
  Term optional(size_t index);
  /// The input at `first`, and all after it.
  Terms inputs(size_t first = 0);
  /// A list that earlier opsets give as an attribute and later ones as an input. No term if it is neither.
  Term attributeOrInput(std::string_view name, size_t index);

  size_t outputCount() const { return proto_.outputs.size(); }
  std::string_view outputName() const { return outputCount() > 0 ? proto_.outputs[0] : ""; }
  bool wants(size_t output) const { return output < outputCount() && !proto_.outputs[output].empty(); }

  // Attributes. One without a fallback is required.

  bool has(std::string_view name) const;
  int64_t integer(std::string_view name, std::optional<int64_t> fallback = std::nullopt);
  bool flag(std::string_view name, bool fallback = false) { return integer(name, fallback) != 0; }
  /// From `least` to limits::kExtent, so that sums and one product of such cannot overflow.
  int64_t extent(std::string_view name, int64_t least, std::optional<int64_t> fallback = std::nullopt);
  double real(std::string_view name, std::optional<double> fallback = std::nullopt);
  std::string_view text(std::string_view name, std::optional<std::string_view> fallback = std::nullopt);
  /// The position of a string among `choices`, the first being its default. Any other is refused.
  size_t choice(std::string_view name, std::initializer_list<std::string_view> choices);
  DType dtype(std::string_view name, std::optional<DType> fallback = std::nullopt);
  const TensorProto& tensor(std::string_view name);
  const GraphProto& graph(std::string_view name);
  /// These are empty if the attribute is omitted.
  Ints integers(std::string_view name);
  std::vector<double> reals(std::string_view name);
  Names texts(std::string_view name);
  /// `count` integers, each 0 if the attribute is omitted.
  Ints integers(std::string_view name, size_t count);
  /// `count` integers in the range of extent(), each `least` if the attribute is omitted.
  Ints extents(std::string_view name, size_t count, int64_t least);

  /// For attributes that cannot change the result.
  void ignore(std::initializer_list<std::string_view> names);
  /// Refuses the node if something was not asked for, or if `results` lacks an output.
  void checkCovered(const Terms& results) const;

 private:
  const AttributeProto* find(std::string_view name, AttributeProto::Kind kind, bool required);

  const NodeProto& proto_;
  Terms inputs_;
  BoundAttributes unread_;
  BoundAttributes attributes_;
  std::vector<bool> inputRead_;
  int64_t opset_;
  Scope& scope_;
};

}  // namespace relayscope::onnx
