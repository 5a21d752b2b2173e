// Bindings for describing and binding models.
#include "wasm/bindings/model.h"

#include "core/export/relay/print.h"
#include "core/model/ports.h"
#include "core/model/queries.h"
#include "wasm/bindings/marshal.h"
#include "wasm/bindings/operators.h"

namespace relayscope::bindings {
namespace {

val describePort(const Port& port) { return objectOf({{"name", port.name}}, describeType(port.type)); }

val inputs(const Model& model) { return arrayOf(inputsOf(model), describePort); }

val outputs(const Model& model) { return arrayOf(outputsOf(model), describePort); }

val describeAttribute(const Attribute& attribute) {
  switch (attribute.kind) {
    case Attribute::Kind::None:
      return val::null();
    case Attribute::Kind::Bool:
      return val(attribute.whole != 0);
    case Attribute::Kind::Integer:
      return val(static_cast<double>(attribute.whole));
    case Attribute::Kind::Real:
      return val(attribute.number);
    case Attribute::Kind::List:
      return arrayOf(attribute.items, describeAttribute);
    default:
      return val(attribute.text);
  }
}

val describeAttributes(const ExprNode& expr) {
  val attributes = val::object();
  if (expr.op != nullptr) {
    for (const AttributeSpec& spec : expr.op->specs()) attributes.set(spec.name, describeAttribute(spec.fallback));
  }
  for (const auto& [name, value] : expr.attributes) {
    if (name != "__proto__") attributes.set(name, describeAttribute(value));
  }
  return attributes;
}

/// In step with namedOperandsOf().
std::vector<std::string_view> namedRolesOf(const Model& model, NodeId id) {
  const Operator* op = model.program().expr(id).op;
  const std::vector<NodeId>& operands = model.program().nodes[id].arguments;
  std::vector<std::string_view> roles;
  for (size_t i = 0; op != nullptr && i < operands.size(); ++i) {
    if (!model.names().nameOf(operands[i]).empty()) roles.push_back(wordForRole(op->operands[i]));
  }
  return roles;
}

val describeNode(const Model& model, NodeId id) {
  const NodeId parent = parentOf(model.program(), id);
  const Layer* layer = model.layers().of(id);
  const NameTable& names = model.names();
  const auto nameOf = [&](NodeId node) { return names.nameOf(node); };
  const ExprNode& expr = model.program().expr(id);
  const Type& type = model.deductions()[id].type;
  return objectOf(
      {
          {"name", names.nameOf(id)},
          {"op", operationName(expr)},
          {"family", expr.op == nullptr ? val::null() : toJs(wordForFamily(expr.op->traits.family))},
          {"type", toString(type)},
          {"aliases", names.aliasesOf(id)},
          {"inputs", arrayOf(namedOperandsOf(model, id), nameOf)},
          {"inputRoles", namedRolesOf(model, id)},
          {"attributes", describeAttributes(expr)},
          {"parent", parent == model.program().main ? val::null() : val(model.names().nameOf(parent))},
          {"layer", layer == nullptr ? val::null() : val(layer->name)},
          {"label", model.layers().nameOf(id)},
          {"line", expr.origin.place.line == 0 ? val::null() : val(expr.origin.place.line)},
      },
      describeType(type));
}

val nodes(const Model& model) {
  return arrayOf(model.names().listed(), [&](NodeId id) { return describeNode(model, id); });
}

val boundParameters(const Model& model) {
  return arrayOf(boundParametersOf(model), [&](NodeId parameter) {
    return objectOf({{"name", model.program().expr(parameter).symbol}, {"id", parameter}});
  });
}

val boundValue(const Model& model, NodeId parameter) { return lend(model.bindings().at(parameter).value); }

val constants(const Model& model) { return arrayOf(metaTensors(model), lend); }

Type nodeType(const Model& model, const std::string& name) { return model.deductions()[model.findNode(name)].type; }

Model fill(const Model& model, int64_t seed, const std::vector<std::string>& except) {
  return model.filled(static_cast<uint64_t>(seed), except);
}

}  // namespace

EMSCRIPTEN_BINDINGS(model) {
  emscripten::class_<ModelHandle>("Model")
      .function("inputs", exposed<inputs>)
      .function("outputs", exposed<outputs>)
      .function("warnings", exposed<&Model::warnings>)
      .function("nodes", exposed<nodes>)
      .function("indexOf", exposed<indexOfNode>)
      .function("boundParameters", exposed<boundParameters>)
      .function("boundValue", exposed<boundValue>)
      .function("constants", exposed<constants>)
      .function("parameterTypes", exposed<parameterTypesFor>)
      .function("nodeType", exposed<nodeType>)
      .function("bind", exposed<&Model::bound>)
      .function("match", exposed<parametersFor>)
      .function("fill", exposed<fill>)
      .function("withShapes", exposed<&Model::pinned>)
      .function("toText", exposed<printModel>);
}

}  // namespace relayscope::bindings
