// Operators and their registry. An operator is declared once, in core/ops/.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/ir/attribute_spec.h"
#include "core/ir/traits.h"
#include "core/ir/type.h"
#include "core/ir/value.h"

namespace relayscope {

class Call;
struct Terms;

/// TVM's operator patterns, with its numbers.
enum class Fusion : uint8_t {
  Elementwise = 0,
  Broadcast = 1,
  Injective = 2,
  Reduction = 3,
  OutputFusable = 4,
  Opaque = 8,
};

/// What a kernel needs of its operands.
enum class Reads : uint8_t {
  /// Their elements, in row-major order.
  Elements,
  /// Views with any strides; it may give one back. For transposes, reshapes and slices that need not copy.
  Views,
  /// Their types alone, so the result is known as soon as the shapes are.
  Types,
};

struct Operator {
  std::string name;
  OperandRoles operands;
  Traits traits;
  Fusion fusion = Fusion::Opaque;
  /// In the notation of parseAttributeSpecs().
  std::string attributes{};

  /// The one shape rule, which also makes every check that needs no elements. It runs at load, when extents may be
  /// kAnyExtent and Call::known() may give nothing, and again before the kernel, when all is known. A result whose
  /// size only the kernel can tell keeps kAnyExtent even then. Operand types are always tensorial.
  std::function<Type(const Call&)> type{};
  /// The plain kernel. It may rely on every check in `type`.
  std::function<Value(const Call&)> kernel{};
  Reads reads = Reads::Elements;

  /// Optional: the type that an untyped operand must have, going by the attributes and the other operands (whose types
  /// may be unknown too), or Unknown. This is how a weight gets its shape.
  std::function<Type(const Call&, size_t operand)> operandType{};
  /// Optional: the terms that make one element of a window or a product.
  Terms (*terms)(const Call&, size_t element) = nullptr;

  Dialect dialect() const;
  const std::vector<AttributeSpec>& specs() const;
  const AttributeSpec* findSpec(std::string_view attribute) const;

  /// Filled by specs(): most operators are never used, and start-up should not pay for them.
  mutable std::optional<std::vector<AttributeSpec>> parsedSpecs{};
};

/// Whether there is an operator, and it has one of these traits: `is(node.op, Family::Convolution, Family::Product)`.
inline bool is(const Operator* op, Family family) { return op != nullptr && op->traits.family == family; }
inline bool is(const Operator* op, Computation computation) {
  return op != nullptr && op->traits.computation == computation;
}
inline bool is(const Operator* op, AxisRule axes) { return op != nullptr && op->traits.axes == axes; }
inline bool is(const Operator* op, CostRule cost) { return op != nullptr && op->traits.cost == cost; }
inline bool is(const Operator* op, QuantizationRule rule) { return op != nullptr && op->traits.quantization == rule; }
inline bool is(const Operator* op, Dialect dialect) { return op != nullptr && op->dialect() == dialect; }
template <class... Trait>
  requires(sizeof...(Trait) > 1)
bool is(const Operator* op, Trait... traits) {
  return (is(op, traits) || ...);
}

class Registry {
 public:
  void add(Operator op);
  const Operator* find(std::string_view name) const;
  /// In alphabetical order.
  std::vector<std::string> names() const;

 private:
  std::map<std::string, Operator, std::less<>> operators_;
};

}  // namespace relayscope
