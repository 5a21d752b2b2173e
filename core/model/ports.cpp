#include "core/model/ports.h"

namespace relayscope {
namespace {

void addFields(const std::string& name, const Type& type, std::vector<Port>& ports) {
  if (!type.isTuple()) return ports.push_back({name, type});
  for (size_t i = 0; i < type.parts().size(); ++i) addFields(concat(name, ".", i), type.parts()[i], ports);
}

/// Of a file's names for one value, the last is that of the output, as after an Identity.
const std::string& portNameOf(const Model& model, NodeId id) {
  const std::vector<std::string>& tensors = model.program().expr(id).origin.tensors;
  const std::optional<Target> owner = tensors.empty() ? std::nullopt : model.names().tryFind(tensors.back());
  return owner && owner->node == id ? tensors.back() : model.names().nameOf(id);
}

/// A tuple that is written out gives its fields their own names.
void addResult(const Model& model, NodeId id, const std::string& path, size_t depth, std::vector<Port>& ports) {
  const std::vector<NodeId>& fields = model.program().nodes[id].arguments;
  if (model.program().expr(id).kind != ExprKind::Tuple || depth == 0) {
    const std::string& name = portNameOf(model, id);
    return addFields(name.empty() ? path : name, model.deductions()[id].type, ports);
  }
  for (size_t i = 0; i < fields.size(); ++i) addResult(model, fields[i], concat(path, ".", i), depth - 1, ports);
}

}  // namespace

std::vector<Port> flattened(const std::string& name, const Type& type) {
  std::vector<Port> ports;
  addFields(name, type, ports);
  return ports;
}

Type typeOfParameter(const Model& model, NodeId parameter) {
  if (model.bindings().contains(parameter)) return model.bindings().at(parameter).value.type();
  return refine(model.deductions()[parameter].type, declaredType(model.program().expr(parameter)));
}

std::vector<Port> inputsOf(const Model& model) {
  std::vector<Port> ports;
  for (const NodeId parameter : model.program().parameters) {
    if (model.bindings().contains(parameter)) continue;
    ports.push_back({model.program().expr(parameter).symbol, typeOfParameter(model, parameter)});
  }
  return ports;
}

std::vector<Port> outputsOf(const Model& model) {
  constexpr size_t kNamedDepth = 4;
  const NodeId result = model.program().mainBlock().result;
  std::vector<Port> ports;
  addResult(model, result, model.names().nameOf(result), kNamedDepth, ports);
  const std::vector<std::string>& given = model.program().module.outputNames;
  for (size_t i = 0; i < ports.size() && given.size() == ports.size(); ++i) ports[i].name = given[i];
  return ports;
}

}  // namespace relayscope
