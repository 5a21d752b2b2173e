#include "core/builder/source_module.h"

#include <algorithm>
#include <map>

#include "core/ir/graph.h"
#include "core/model/lineage.h"

namespace relayscope::builder {
namespace {

bool sameConstructors(const DataDefinition& left, const DataDefinition& right) {
  return std::equal(
      left.constructors.begin(), left.constructors.end(), right.constructors.begin(), right.constructors.end(),
      [](const auto& one, const auto& other) { return one.name == other.name && one.fields == other.fields; });
}

void addDataTypes(Module& module, const SourceModules& sources) {
  const size_t given = module.dataTypes.size();
  std::map<std::string, size_t> positions;
  for (size_t i = 0; i < given; ++i) positions.emplace(module.dataTypes[i].name, i);
  for (const auto& source : sources) {
    for (const DataDefinition& data : source->module.dataTypes) {
      const auto [entry, isNew] = positions.emplace(data.name, module.dataTypes.size());
      if (isNew) module.dataTypes.push_back(data);
      if (entry->second < given || sameConstructors(module.dataTypes[entry->second], data)) continue;
      fail(ErrorCode::Name, "the expression joins two models that each define the type ", data.name,
           "; give relay.module the one that is meant");
    }
  }
}

}  // namespace

std::shared_ptr<const SourceModule> sourceModuleOf(const Model& model) {
  auto source = std::make_shared<SourceModule>();
  std::vector<Expr> copies;
  source->module = workingCopy(model, &copies);
  for (NodeId id = 0; id < copies.size(); ++id) {
    // A let, a global and the like have the deductions of the node that holds their value.
    const NodeId typed = model.deductions()[id].type.isUnknown() ? model.program().nodes[id].source : id;
    // Its variables stay, and give it their names again.
    copies[id]->origin.names = model.program().expr(id).origin.names;
    source->known[copies[id].get()] = {model.deductions()[typed], model.names().nameOf(id),
                                       model.names().aliasesOf(id)};
  }
  return source;
}

Expr closed(const Expr& function) {
  std::vector<Expr> free = freeVariables(function);
  if (function->kind != ExprKind::Function) return makeFunction(std::move(free), function);
  if (free.empty()) return function;
  std::vector<Expr> operands = function->operands;
  operands.insert(operands.end() - 1, free.begin(), free.end());
  const Expr widened = copyNode(*function, std::move(operands));
  widened->origin.statedType = {};
  return widened;
}

void addDefinitions(Module& module, const SourceModules& sources) {
  addDataTypes(module, sources);
  const size_t given = module.functions.size();
  std::map<std::string, size_t> positions;
  for (size_t i = 0; i < given; ++i) positions.emplace(module.functions[i].name, i);
  std::vector<std::string> ambiguous;
  for (const auto& source : sources) {
    for (const GlobalFunction& global : source->module.functions) {
      if (global.function == source->module.main()) continue;
      const auto [entry, isNew] = positions.emplace(global.name, module.functions.size());
      if (isNew) module.functions.push_back(global);
      if (!isNew && entry->second >= given) ambiguous.push_back(global.name);
    }
  }
  if (!ambiguous.empty()) {
    for (const Expr& node : nodesInOrder(module)) {
      if (node->kind != ExprKind::Global || std::count(ambiguous.begin(), ambiguous.end(), node->symbol) == 0) continue;
      fail(ErrorCode::Name, "the expression joins two models that each define @", node->symbol,
           "; give relay.module the one that is meant");
    }
  }
  // As in text, the functions that main uses come before it.
  std::rotate(module.functions.begin(), module.functions.begin() + static_cast<ptrdiff_t>(given),
              module.functions.end());
  module.mainIndex += module.functions.size() - given;
}

}  // namespace relayscope::builder
