#include "core/ir/operator.h"

#include <type_traits>

#include "core/base/error.h"

namespace relayscope {

static_assert(!std::is_default_constructible_v<Traits> && !std::is_default_constructible_v<OperandRoles>,
              "an operator must not be able to leave them out");

Dialect Operator::dialect() const {
  if (name.starts_with("dyn.")) return Dialect::Dynamic;
  if (name.starts_with("qnn.")) return Dialect::Qnn;
  return name.starts_with("onnx.") ? Dialect::Onnx : Dialect::Relay;
}

const std::vector<AttributeSpec>& Operator::specs() const {
  if (!parsedSpecs) parsedSpecs = parseAttributeSpecs(attributes);
  return *parsedSpecs;
}

const AttributeSpec* Operator::findSpec(std::string_view attribute) const {
  for (const AttributeSpec& spec : specs()) {
    if (spec.name == attribute) return &spec;
  }
  return nullptr;
}

void Registry::add(Operator op) {
  const std::string name = op.name;
  if (!operators_.emplace(name, std::move(op)).second) fail(ErrorCode::Internal, name, " is declared twice");
}

const Operator* Registry::find(std::string_view name) const {
  const auto found = operators_.find(name);
  return found == operators_.end() ? nullptr : &found->second;
}

std::vector<std::string> Registry::names() const {
  std::vector<std::string> names;
  names.reserve(operators_.size());
  for (const auto& entry : operators_) names.push_back(entry.first);
  return names;
}

}  // namespace relayscope
