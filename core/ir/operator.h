// Operators and their registry. An operator is declared once, in core/ops/.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/ir/attribute_spec.h"
#include "core/ir/type.h"
#include "core/ir/value.h"

namespace relayscope {

class Call;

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
  /// A tuple counts as one.
  size_t operands = 1;
  /// How many of the last operands may be left out.
  size_t optionalOperands = 0;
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

  const std::vector<AttributeSpec>& specs() const;
  const AttributeSpec* findSpec(std::string_view attribute) const;

  /// Filled by specs(): most operators are never used, and start-up should not pay for them.
  mutable std::optional<std::vector<AttributeSpec>> parsedSpecs{};
};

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
