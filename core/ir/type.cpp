#include "core/ir/type.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/base/limits.h"

namespace relayscope {
namespace {

std::string listed(std::span<const Type> types) {
  std::vector<std::string> items;
  for (const Type& type : types) items.push_back(toString(type));
  return join(items, ", ");
}

bool isOpen(const Type& type) { return type.isUnknown() || type.kind() == TypeKind::Variable; }

bool haveSameForm(const Type& left, const Type& right) {
  return left.kind() == right.kind() && left.dtype() == right.dtype() && left.name() == right.name() &&
         left.shape().size() == right.shape().size() && left.parts().size() == right.parts().size();
}

Type combineParts(const Type& left, const Type& right, Type (*combine)(const Type&, const Type&)) {
  std::vector<Type> parts;
  parts.reserve(left.parts().size());
  for (size_t i = 0; i < left.parts().size(); ++i) parts.push_back(combine(left.parts()[i], right.parts()[i]));
  return left.withParts(std::move(parts));
}

}  // namespace

const Type::Node& Type::unknownNode() {
  static const Node unknown;
  return unknown;
}

Type Type::tensor(DType dtype, Shape shape, std::vector<std::string> extentNames) {
  checkShape(shape);
  auto node = std::make_shared<Node>();
  node->kind = TypeKind::Tensor;
  node->dtype = dtype;
  node->tensorial = true;
  node->isStatic = relayscope::isStatic(shape);
  node->shape = std::move(shape);
  node->labels = std::move(extentNames);
  Type type;
  type.node_ = std::move(node);
  return type;
}

Type Type::make(TypeKind kind, std::vector<Type> parts, std::string name, std::vector<std::string> labels) {
  auto node = std::make_shared<Node>();
  node->kind = kind;
  node->tensorial = node->isStatic = kind == TypeKind::Tuple;
  for (const Type& part : parts) {
    node->tensorial &= part.isTensorial();
    node->isStatic &= part.isStatic();
    node->depth = std::max(node->depth, part.node().depth + 1);
    node->size += part.node().size;
    if (node->size > limits::kTypeParts) {
      fail(ErrorCode::Limit, "a type has more than ", limits::kTypeParts, " parts");
    }
  }
  if (node->depth > limits::kNesting) fail(ErrorCode::Limit, "a type is nested more than ", limits::kNesting, " deep");
  node->parts = std::move(parts);
  node->name = std::move(name);
  node->labels = std::move(labels);
  Type type;
  type.node_ = std::move(node);
  return type;
}

Type Type::of(const Tensor& tensor) { return Type::tensor(tensor.dtype(), tensor.shape()); }
Type Type::tuple(std::vector<Type> fields) { return make(TypeKind::Tuple, std::move(fields)); }
Type Type::reference(Type target) { return make(TypeKind::Reference, {std::move(target)}); }
Type Type::variable(std::string name) { return make(TypeKind::Variable, {}, std::move(name)); }

Type Type::function(std::vector<Type> parameters, Type result, std::vector<std::string> typeParameters) {
  parameters.push_back(std::move(result));
  return make(TypeKind::Function, std::move(parameters), {}, std::move(typeParameters));
}

Type Type::data(std::string name, std::vector<Type> arguments) {
  return make(TypeKind::Data, std::move(arguments), std::move(name));
}

Type Type::withParts(std::vector<Type> parts) const {
  return parts.empty() && this->parts().empty() ? *this : make(kind(), std::move(parts), name(), labels());
}

bool Type::operator==(const Type& other) const {
  return node_ == other.node_ || (haveSameForm(*this, other) && shape() == other.shape() && parts() == other.parts());
}

std::string toString(const Type& type) {
  const std::span<const Type> parts = type.parts();
  switch (type.kind()) {
    case TypeKind::Tensor:
      return type.shape().empty() ? concat(type.dtype()) : concat("Tensor[", type.shape(), ", ", type.dtype(), "]");
    case TypeKind::Tuple:
      return concat("(", listed(parts), parts.size() == 1 ? ",)" : ")");
    case TypeKind::Function:
      return concat("fn ", type.labels().empty() ? "" : concat("[", join(type.labels(), ", "), "]"), "(",
                    listed(parts.first(parts.size() - 1)), ") -> ", parts.back());
    case TypeKind::Reference:
      return concat("ref(", parts[0], ")");
    case TypeKind::Data:
      return concat(type.name(), "[", listed(parts), "]");
    case TypeKind::Variable:
      return type.name();
    case TypeKind::Unknown:
      break;
  }
  return "_";
}

bool typesAgree(const Type& left, const Type& right) {
  if (isOpen(left) || isOpen(right)) return true;
  return haveSameForm(left, right) && shapesAgree(left.shape(), right.shape()) &&
         std::equal(left.parts().begin(), left.parts().end(), right.parts().begin(), typesAgree);
}

Type refine(const Type& left, const Type& right) {
  if (left.isUnknown()) return right;
  if (left.isStatic() || !haveSameForm(left, right)) return left;
  if (!left.isTensor()) return combineParts(left, right, refine);
  Shape shape = left.shape();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == kAnyExtent) shape[axis] = right.shape()[axis];
  }
  return Type::tensor(left.dtype(), std::move(shape), left.labels().empty() ? right.labels() : left.labels());
}

Type generalize(const Type& left, const Type& right) {
  if (!haveSameForm(left, right)) return {};
  if (!left.isTensor()) return combineParts(left, right, generalize);
  Shape shape = left.shape();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != right.shape()[axis]) shape[axis] = kAnyExtent;
  }
  return Type::tensor(left.dtype(), std::move(shape));
}

}  // namespace relayscope
