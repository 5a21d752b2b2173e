#include "core/ir/generics.h"

#include <algorithm>

namespace relayscope {

Instantiation::Instantiation(const std::vector<std::string>& variables) {
  for (const std::string& variable : variables) learnt_[variable] = {};
}

void Instantiation::match(const Type& generic, const Type& actual) {
  if (actual.isUnknown()) return;
  if (generic.kind() == TypeKind::Variable) {
    const auto found = learnt_.find(generic.name());
    if (found == learnt_.end()) return;
    found->second = found->second.isUnknown() ? actual : generalize(found->second, actual);
    return;
  }
  // The variables of a generic function that is passed as a value mean nothing here.
  if (actual.kind() == TypeKind::Function && !actual.labels().empty()) return;
  for (size_t i = 0; i < std::min(generic.parts().size(), actual.parts().size()); ++i) {
    match(generic.parts()[i], actual.parts()[i]);
  }
}

Type Instantiation::apply(const Type& generic) const {
  if (learnt_.empty() || generic.isTensorial()) return generic;
  if (generic.kind() == TypeKind::Variable) {
    const auto found = learnt_.find(generic.name());
    return found == learnt_.end() ? generic : found->second;
  }
  std::vector<Type> parts;
  parts.reserve(generic.parts().size());
  for (const Type& part : generic.parts()) parts.push_back(apply(part));
  return generic.withParts(std::move(parts));
}

}  // namespace relayscope
