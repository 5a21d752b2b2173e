#include "core/model/parameter_uses.h"

#include <algorithm>
#include <vector>

#include "core/facts/roles.h"

namespace relayscope {
namespace {

using Kind = ParameterUse::Kind;

Kind kindOf(Role role) {
  if (role.kind == Role::Kind::Data || role.kind == Role::Kind::Index) return Kind::Data;
  return role.kind == Role::Kind::Weight ? Kind::Weight : Kind::Adjustment;
}

}  // namespace

std::map<NodeId, ParameterUse> usesOf(const Model& model) {
  const std::vector<NodeId>& parameters = model.program().parameters;
  const std::vector<Role> roles = findRoles(model.program(), model.deductions(), parameters);
  const bool hasWeights = std::ranges::any_of(model.bindings(), [](const auto& one) { return !one.second.generated; });
  std::map<NodeId, ParameterUse> uses;
  bool hasInput = false;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const auto binding = model.bindings().find(parameters[i]);
    ParameterUse use{.kind = kindOf(roles[i]),
                     .isOpen = binding == model.bindings().end() || binding->second.generated};
    // Where the weights are bound, a first parameter that is not is the data, however it is read.
    use.isInput = use.isOpen && (use.kind == Kind::Data || (hasWeights && i == 0));
    hasInput = hasInput || use.isInput;
    uses.emplace(parameters[i], use);
  }
  // The data may have been bound like a weight.
  const auto first = std::ranges::find_if(parameters, [&](NodeId id) { return uses.at(id).kind == Kind::Data; });
  if (!hasInput && first != parameters.end()) uses.at(*first).isInput = true;
  return uses;
}

}  // namespace relayscope
