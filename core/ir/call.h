// One use of an operator, as its shape rule and its kernel see it.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "core/ir/operator.h"

namespace relayscope {

/// Every accessor checks what it is asked for and fails with a message for users. Whoever runs the rule or kernel puts
/// the operator's name and the source line on any Error that escapes.
class Call {
 public:
  /// `values` has an entry for each operand, empty where it is not known.
  Call(const Operator& op, const Attributes& attributes, std::span<const Type> types, std::span<const Value> values,
       Type result = {});

  const Operator& op() const { return op_; }

  // Operands.

  size_t count() const { return types_.size(); }
  const Type& type(size_t operand) const;
  /// These fail unless the operand is a tensor.
  DType dtype(size_t operand) const;
  const Shape& shape(size_t operand) const;
  /// The same, and fails for any other rank.
  const Shape& shape(size_t operand, size_t rank) const;
  size_t rank(size_t operand) const { return shape(operand).size(); }
  /// Fails unless the operand is a tuple of tensors.
  const std::vector<Type>& fieldTypes(size_t operand) const;
  /// Fails unless the two operands have one dtype.
  DType commonDType(size_t first, size_t second) const;

  /// For shape rules: the operand's elements if they are known yet, else null.
  const Tensor* known(size_t operand) const;
  /// Whether known() was asked, so that the result's type may change with the operands' values.
  bool consultedValues() const { return consultedValues_; }

  /// For kernels.
  const Value& value(size_t operand) const { return values_[operand]; }
  const Tensor& tensor(size_t operand) const { return values_[operand].tensor(); }
  std::vector<Tensor> tensors(size_t operand) const;
  /// What the shape rule gave.
  const Type& result() const { return result_; }
  /// An uninitialised tensor of the result's type, or of one of its fields.
  Tensor allocate() const;
  Tensor allocate(size_t field) const;

  // Attributes, with their declared defaults. The typed accessors fail for None.

  const Attribute& attribute(std::string_view name) const;
  /// Whether it is neither None nor, for a string or dtype, empty.
  bool has(std::string_view name) const;
  bool flag(std::string_view name) const;
  int64_t integer(std::string_view name) const;
  /// An integer from `least` to limits::kExtent, so that sums and one product of such cannot overflow.
  int64_t extent(std::string_view name, int64_t least) const;
  double real(std::string_view name) const;
  const std::string& text(std::string_view name) const;
  /// The position of a string among `choices`; anything else fails and lists them.
  size_t choice(std::string_view name, std::initializer_list<std::string_view> choices) const;
  /// `fallback` stands for an unset dtype, which fails without one.
  DType dtypeAttribute(std::string_view name, std::optional<DType> fallback = std::nullopt) const;
  std::vector<int64_t> integers(std::string_view name) const;
  /// `count` integers in the range of extent(); a list of one is repeated.
  std::vector<int64_t> extents(std::string_view name, size_t count, int64_t least) const;
  std::vector<double> reals(std::string_view name) const;
  std::vector<std::vector<int64_t>> integerRows(std::string_view name) const;
  /// The attribute as an axis of a tensor of `rank`, negative ones counted from the end.
  size_t axis(std::string_view name, size_t rank) const;

 private:
  const Type& tensorType(size_t operand) const;
  const Attribute& present(std::string_view name) const;

  const Operator& op_;
  const Attributes& attributes_;
  std::span<const Type> types_;
  std::span<const Value> values_;
  Type result_;
  mutable bool consultedValues_ = false;
};

/// An axis of a tensor of `rank`, negative ones counted from the end.
size_t normalizeAxis(int64_t axis, size_t rank);

/// For shape rules: a type error unless `holds`. The message should give the rule and the actual shapes.
template <class... Parts>
void require(bool holds, const Parts&... parts) {
  if (!holds) fail(ErrorCode::Type, parts...);
}

}  // namespace relayscope
