// What an expression evaluates to.
#pragma once

#include <memory>
#include <vector>

#include "core/base/tensor.h"
#include "core/ir/type.h"

namespace relayscope {

enum class ValueKind : uint8_t { None, Tensor, Tuple, Data, Closure, Reference };

/// A cheap handle. Operators only meet tensors and tuples of them.
class Value {
 public:
  /// No value.
  Value() = default;
  Value(Tensor tensor) : tensor_(std::move(tensor)) {}  // NOLINT(google-explicit-constructor)

  static Value tuple(std::vector<Value> fields);
  static Value tuple(const std::vector<Tensor>& fields);
  /// `tag` is the interpreter's number for a constructor or a function.
  static Value compound(ValueKind kind, uint32_t tag, std::vector<Value> fields);

  explicit operator bool() const { return tensor_ || compound_; }
  ValueKind kind() const { return compound_ ? compound_->kind : tensor_ ? ValueKind::Tensor : ValueKind::None; }
  bool isTensor() const { return static_cast<bool>(tensor_); }
  bool isTuple() const { return kind() == ValueKind::Tuple; }

  const Tensor& tensor() const { return tensor_; }
  /// A tuple's or constructor's fields, a closure's captures, or the one value in a reference.
  const std::vector<Value>& fields() const;
  uint32_t tag() const { return compound_->tag; }

  /// Replaces the value in a reference.
  void assign(Value target) const;

  /// Unknown for anything but tensors and tuples.
  Type type() const;
  /// Whether `type() == type`, for a tensorial type, without making one.
  bool hasType(const Type& type) const;

  /// With every tensor, in tuples too, row-major.
  Value rowMajor() const;

 private:
  struct Compound {
    Compound(ValueKind kind, uint32_t tag, std::vector<Value> fields);
    Compound(const Compound&) = delete;
    Compound& operator=(const Compound&) = delete;
    ~Compound();

    ValueKind kind;
    uint32_t tag;
    /// Of tuples within tuples.
    size_t depth = 1;
    size_t parts = 1;
    std::vector<Value> fields;
  };

  Tensor tensor_;
  std::shared_ptr<Compound> compound_;
};

}  // namespace relayscope
