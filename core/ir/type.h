// Relay's types. Typing is gradual: what cannot be told before a run is Unknown, and is checked during it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/base/tensor.h"

namespace relayscope {

enum class TypeKind : uint8_t { Unknown, Tensor, Tuple, Function, Reference, Data, Variable };

/// An immutable handle. The makers refuse what is beyond the limits, so recursion over a type is safe.
class Type {
 public:
  /// Unknown.
  Type() = default;

  /// `extentNames` is empty, or has a label ("" for none) for each axis. Labels are for users and never compared.
  static Type tensor(DType dtype, Shape shape, std::vector<std::string> extentNames = {});
  static Type of(const Tensor& tensor);
  static Type tuple(std::vector<Type> fields);
  static Type function(std::vector<Type> parameters, Type result, std::vector<std::string> typeParameters = {});
  static Type reference(Type target);
  static Type data(std::string name, std::vector<Type> arguments);
  static Type variable(std::string name);

  TypeKind kind() const { return node().kind; }
  bool isUnknown() const { return node_ == nullptr; }
  bool isTensor() const { return kind() == TypeKind::Tensor; }
  bool isTuple() const { return kind() == TypeKind::Tuple; }

  DType dtype() const { return node().dtype; }
  const Shape& shape() const { return node().shape; }
  /// A tuple's fields; a function's parameters, then its result; a reference's target; a data type's arguments.
  const std::vector<Type>& parts() const { return node().parts; }
  /// Of a data type or a variable.
  const std::string& name() const { return node().name; }
  /// A tensor's extent names, or a function's type parameters.
  const std::vector<std::string>& labels() const { return node().labels; }

  /// The same kind of type around other parts.
  Type withParts(std::vector<Type> parts) const;

  /// A tensor of known rank and dtype, or tuples of such: what an operator takes.
  bool isTensorial() const { return node().tensorial; }
  /// Tensorial, with every extent known.
  bool isStatic() const { return node().isStatic; }

  bool operator==(const Type& other) const;

 private:
  struct Node {
    TypeKind kind = TypeKind::Unknown;
    DType dtype = DType::Float32;
    bool tensorial = false;
    bool isStatic = false;
    size_t depth = 1;
    size_t size = 1;
    Shape shape;
    std::vector<Type> parts;
    std::string name;
    std::vector<std::string> labels;
  };

  static Type make(TypeKind kind, std::vector<Type> parts, std::string name = {}, std::vector<std::string> labels = {});
  static const Node& unknownNode();
  const Node& node() const { return node_ ? *node_ : unknownNode(); }

  std::shared_ptr<const Node> node_;
};

/// As Relay writes it. Unknown is "_".
std::string toString(const Type& type);

/// Whether one value could have both types. Unknown, `?` and type variables agree with anything.
bool typesAgree(const Type& left, const Type& right);

/// For types that agree: all that either says (`refine`), or only what both say (`generalize`).
Type refine(const Type& left, const Type& right);
Type generalize(const Type& left, const Type& right);

}  // namespace relayscope
