// Which integer tensors are quantised, and the real numbers that they stand for.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/facts/links.h"
#include "core/ops/network/qnn/quantization.h"

namespace relayscope {

/// An integer `q` stands for `(q - zeroPoint) * scale`. Each of the two is a scalar, or has the tensor's rank and
/// broadcasts to it.
struct TensorQuantization {
  /// In the kernels' form. Nothing if the scale and the zero point vary along more than one axis.
  std::optional<Quantization> alongOneAxis() const;
  /// The result is float32.
  Tensor dequantize(const Tensor& data) const;

  Tensor scale;
  Tensor zeroPoint;
  /// The call that says so.
  NodeId source = kNoId;
};

/// These go by the call that made a tensor's integers and, where that does not say, by the nearest that reads them.
class QuantizationFacts {
 public:
  /// The tensor that a node had in a run, or none.
  using Reader = std::function<Tensor(NodeId)>;

  QuantizationFacts(const Program& program, const std::vector<Type>& types, const Links& links);

  /// Nothing if the program does not say. `type` is that of the node's tensor, or of the field that is meant.
  std::optional<TensorQuantization> of(NodeId id, const Type& type, const Reader& read) const;
  /// Whether its integers come of rounding, unlike indices, stored weights and the exact sums of a convolution.
  bool isRounded(NodeId id) const { return rounded_[links_.makerOf(id)].value_or(false); }
  /// The call whose result had these integers first, or kNoId.
  NodeId quantizerOf(NodeId id) const;

 private:
  /// A call that gives a tensor's scale and zero point.
  struct Statement {
    NodeId call;
    /// Nothing if it speaks of its result.
    std::optional<size_t> operand{};
    /// Whether the elements have left the places that they have for the call.
    bool moved = false;
  };

  bool holdsIntegers(NodeId id) const;
  bool sharesScale(NodeId id, const Type& field) const;
  bool keepsScale(const Link& link) const;
  void findStatements();
  void findRounded();
  std::optional<TensorQuantization> resolve(const Statement& statement, const Shape& shape, const Reader& read) const;
  Tensor appliedScale(NodeId quantize, const Reader& read) const;

  const Program& program_;
  const std::vector<Type>& types_;
  const Links& links_;
  std::vector<std::optional<Statement>> byMakers_;
  std::vector<std::optional<Statement>> byReaders_;
  std::vector<std::optional<bool>> rounded_;
};

double largestStep(const Quantization& quantization);

}  // namespace relayscope
