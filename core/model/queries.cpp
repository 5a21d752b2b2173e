#include "core/model/queries.h"

#include <algorithm>

#include "core/base/lists.h"
#include "core/ir/equality.h"

namespace relayscope {

std::vector<NodeId> namedOperandsOf(const Model& model, NodeId id) {
  std::vector<NodeId> operands = model.program().nodes[id].arguments;
  std::erase_if(operands, [&](NodeId operand) { return model.names().nameOf(operand).empty(); });
  return operands;
}

uint32_t indexOfNode(const Model& model, const std::string& name) {
  const uint32_t index = model.names().indexOf(model.findNode(name));
  if (index == kNoId) fail(ErrorCode::Name, name, " is a parameter or variable, so it has no index among the nodes");
  return index;
}

std::vector<std::string> usersOf(const Model& model, const std::string& name) {
  std::vector<std::string> users;
  for (const Use& use : model.program().uses[model.findNode(name)]) users.push_back(model.names().nameOf(use.user));
  users.erase(std::unique(users.begin(), users.end()), users.end());
  return users;
}

bool isRead(const Model& model, const std::string& name) {
  const Program& program = model.program();
  const NodeId id = model.findNode(name);
  return !program.uses[id].empty() || std::ranges::count(program.blocks, id, &Program::Block::result) > 0;
}

std::vector<NodeId> boundParametersOf(const Model& model) {
  std::vector<NodeId> bound = model.program().parameters;
  std::erase_if(bound, [&](NodeId parameter) { return !model.bindings().contains(parameter); });
  return bound;
}

std::vector<std::optional<Type>> parameterTypesFor(const Model& model, const std::vector<std::string>& keys,
                                                   const Renaming& renaming) {
  const std::vector<OfferedKey> offered = mapped(keys, [](const std::string& key) { return OfferedKey{key, {}}; });
  return mapped(matchKeys(model, offered, renaming).parameters, [&](NodeId parameter) {
    return parameter == kNoId ? std::nullopt : std::optional(model.expectedType(parameter));
  });
}

std::vector<std::optional<std::string>> parametersFor(const Model& model, const NamedValues& values,
                                                      const Renaming& renaming) {
  return mapped(matchKeys(model, keysOf(values), renaming).parameters, [&](NodeId parameter) {
    return parameter == kNoId ? std::nullopt : std::optional(model.program().expr(parameter).symbol);
  });
}

std::vector<std::string> contradictedConstants(const Model& model, const NamedValues& values) {
  std::vector<std::string> names;
  for (const auto& [name, value] : values) {
    if (model.contradictsConstant(name, value)) names.push_back(name);
  }
  return names;
}

bool haveEqualPrograms(const Model& left, const Model& right) {
  constexpr double kTolerance = 1e-5;
  return structurallyEqual(left.declared().program().module, right.declared().program().module, kTolerance);
}

}  // namespace relayscope
