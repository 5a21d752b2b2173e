// The members of Model that carry its bindings, constants, roles and warnings over to another program.
#include <algorithm>
#include <cmath>

#include "core/base/elements.h"
#include "core/facts/roles.h"
#include "core/ir/expr_map.h"
#include "core/ir/graph.h"
#include "core/model/model.h"
#include "core/model/parameter_names.h"

namespace relayscope {
namespace {

/// A value may come in another dtype, or flat, as it may for a parameter.
bool haveSameNumbers(const Value& held, const Value& given) {
  if (held.isTuple() && given.isTuple()) return std::ranges::equal(held.fields(), given.fields(), haveSameNumbers);
  if (!held.isTensor() || !given.isTensor() || held.tensor().size() != given.tensor().size()) return false;
  const Tensor first = held.tensor().rowMajor();
  const Tensor second = given.tensor().rowMajor();
  if (first.dtype() == second.dtype()) return std::ranges::equal(first.bytes(), second.bytes());
  const auto areAlike = [](double x, double y) {
    return static_cast<float>(x) == static_cast<float>(y) || (std::isnan(x) && std::isnan(y));
  };
  return std::ranges::equal(elementsOf<double>(first), elementsOf<double>(second), areAlike);
}

}  // namespace

std::vector<std::pair<NodeId, NodeId>> Model::namesakesIn(const Model& other) const {
  std::multimap<std::string_view, NodeId> named;
  for (const NodeId parameter : program().parameters) named.emplace(program().expr(parameter).symbol, parameter);
  std::vector<std::pair<NodeId, NodeId>> pairs;
  for (const NodeId parameter : other.program().parameters) {
    // Several of one name pair off in their order.
    const auto [own, end] = named.equal_range(other.program().expr(parameter).symbol);
    if (own == end) continue;
    pairs.emplace_back(parameter, own->second);
    named.erase(own);
  }
  return pairs;
}

Model Model::succeeded(Module module, const Warnings& warnings) const {
  uint64_t& numbersTaken = module.main()->origin.numbersTaken;
  numbersTaken = std::max(numbersTaken, firstFreeNumber(program().module));
  numberNodes(module);
  module.layers.clear();
  Model model(LoadedModule{std::move(module)});
  model.source_ = source_;
  model.constants_ = constants_;
  for (const auto& [parameter, old] : namesakesIn(model)) {
    const auto bound = bindings_.find(old);
    if (bound != bindings_.end() && typesAgree(model.expectedType(parameter), bound->second.value.type())) {
      model.bind(parameter, bound->second.value, bound->second.generated);
    }
  }
  // What cannot be run is the new program's to say. All else about it has been said of this one.
  const auto isOfOperators = [](const std::string& warning) { return warning.starts_with(kCannotBeRun); };
  const Warnings own = std::exchange(model.warnings_, warnings_);
  std::erase_if(model.warnings_, isOfOperators);
  std::ranges::copy_if(own, std::back_inserter(model.warnings_), isOfOperators);
  for (const std::string& warning : warnings) {
    if (std::ranges::find(model.warnings_, warning) == model.warnings_.end()) model.warnings_.push_back(warning);
  }
  return model;
}

Model Model::derived(Module module, const Warnings& warnings) const {
  Model model = succeeded(std::move(module), warnings);
  std::vector<NodeId> before;
  std::vector<NodeId> after;
  for (const auto& [parameter, old] : namesakesIn(model)) {
    if (const auto kept = roles_.find(old); kept != roles_.end()) {
      model.roles_[parameter] = kept->second;
    } else if (!bindings_.contains(old)) {
      before.push_back(old);
      after.push_back(parameter);
    }
  }
  if (before.empty()) return model;
  const std::vector<Role> oldRoles = findRoles(program(), deductions(), before);
  const std::vector<Role> newRoles = findRoles(model.program(), model.deductions(), after);
  std::map<NodeId, NodeId> hidden;
  for (size_t i = 0; i < before.size(); ++i) {
    if (oldRoles[i].kind != newRoles[i].kind || oldRoles[i].size != newRoles[i].size) hidden[before[i]] = after[i];
  }
  if (hidden.empty()) return model;
  try {
    // A role's size may be known only once the open extents are settled, as they are for a recipe.
    Warnings assumed;
    for (const Recipe& recipe : recipesFor(unboundParameters(), boundDeductions(), assumed)) {
      if (hidden.contains(recipe.parameter)) model.roles_[hidden[recipe.parameter]] = recipe.role;
    }
  } catch (const Error& error) {
    // Otherwise this model cannot be filled, so there are no values to keep to.
    if (error.code == ErrorCode::Memory) throw;
  }
  return model;
}

void Model::noteConstants(const NamedValues& values) {
  for (const auto& [name, value] : values) constants_[printedForm(withoutSigil(name))] = value;
}

bool Model::contradictsConstant(std::string_view name, const Value& value) const {
  const auto found = constants_.find(printedForm(withoutSigil(name)));
  return found != constants_.end() && !haveSameNumbers(found->second, value);
}

Model Model::declared() const {
  if (pinned_.empty()) {
    Model model = *this;
    model.bindings_.clear();
    if (!bindings_.empty()) model.deductions_ = nullptr;
    return model;
  }
  ExprMap<Type> pins;
  for (const auto& [parameter, type] : pinned_) pins[&program().expr(parameter)] = type;
  return Model(LoadedModule{mapNodes(program().module, [&](const Expr& node, const std::shared_ptr<ExprNode>& copy) {
    if (const auto pin = pins.find(node.get()); pin != pins.end()) copy->annotation = pin->second;
    return copy;
  })});
}

}  // namespace relayscope
