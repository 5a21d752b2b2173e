// Bindings for building, reading and loading expressions, which JavaScript holds as integers.
#include "core/builder/assemble.h"
#include "core/export/source/source.h"
#include "core/import/relay/upgrade/operator_names.h"
#include "core/ir/layer.h"
#include "core/ir/node.h"
#include "wasm/bindings/forms.h"

namespace relayscope::bindings {
namespace {

using builder::ExprId;

builder::Arena& arena() {
  static builder::Arena held;
  return held;
}

/// A pattern crosses as "_", a variable's id, an array, or `{ ctor, fields }`.
Pattern patternFrom(const val& form) {
  if (form.isString()) return {};
  if (form.isNumber()) return {.kind = Pattern::Kind::Variable, .variable = arena()[form.as<ExprId>()].expr};
  Pattern pattern{.kind = form.isArray() ? Pattern::Kind::Tuple : Pattern::Kind::Constructor};
  if (!form.isArray()) pattern.constructor = form["ctor"].as<std::string>();
  for (const val& field : itemsOf(form.isArray() ? form : form["fields"])) pattern.fields.push_back(patternFrom(field));
  return pattern;
}

/// Each variable is 0: they are the last of the match's children, in order.
val formOfPattern(const Pattern& pattern) {
  if (pattern.kind == Pattern::Kind::Wildcard) return val("_");
  if (pattern.kind == Pattern::Kind::Variable) return val(0);
  const val fields = arrayOf(pattern.fields, formOfPattern);
  return pattern.kind == Pattern::Kind::Tuple ? fields : objectOf({{"ctor", pattern.constructor}, {"fields", fields}});
}

Expr nodeFrom(ExprKind kind, std::vector<Expr> operands, const val& details) {
  const auto has = [&](const char* key) { return !details[key].isUndefined(); };
  const std::string symbol = has("symbol") ? details["symbol"].as<std::string>() : "";
  Attributes attributes = has("attrs") ? attributesFromForm(details["attrs"]) : Attributes();
  if (kind == ExprKind::Call && !has("unsupported")) {
    return makeCall(text::operatorNamed(symbol), std::move(operands), std::move(attributes));
  }
  if (has("value")) return makeConstant(details["value"].as<const Record&>().entries[0].second.tensor());
  auto node = std::make_shared<ExprNode>(kind, std::move(operands));
  node->symbol = symbol;
  node->attributes = std::move(attributes);
  (kind == ExprKind::Call ? node->origin.statedType : node->annotation) = typeFromForm(details["type"]);
  if (has("unsupported")) node->origin.unsupported = details["unsupported"].as<std::string>();
  if (has("index")) node->index = details["index"].as<uint32_t>();
  if (has("typeParams")) node->typeParameters = stringsFrom(details["typeParams"]);
  if (has("patterns")) {
    for (const val& form : itemsOf(details["patterns"])) node->patterns.push_back(patternFrom(form));
  }
  node->partial = details["partial"].isTrue();
  return node;
}

ExprId makeExpr(int kind, const std::vector<ExprId>& operandIds, const val& details) {
  std::vector<Expr> operands;
  for (const ExprId id : operandIds) operands.push_back(arena()[id].expr);
  return arena().add(nodeFrom(static_cast<ExprKind>(kind), std::move(operands), details));
}

ExprId rebuildExpr(ExprId id, const std::vector<ExprId>& children) { return arena().rebuild(id, children); }

void replaceExpr(ExprId replaced, ExprId heir, bool isCopy) { arena().replace(replaced, heir, isCopy); }

/// A layer's parent is its place in the list.
void nameLayers(const val& layers, const val& tensors) {
  for (const val& pair : itemsOf(tensors))
    arena()[pair[1].as<ExprId>()].expr->origin.tensors.push_back(pair[0].as<std::string>());
  std::vector<LayerRef> added;
  for (const val& layer : itemsOf(layers)) {
    std::vector<Expr> nodes;
    for (const val& id : itemsOf(layer["nodes"])) nodes.push_back(arena()[id.as<ExprId>()].expr);
    const auto parent = fromJs<std::optional<size_t>>(layer["parent"]);
    const auto result = fromJs<std::optional<ExprId>>(layer["result"]);
    added.push_back(addLayer(
        {layer["name"].as<std::string>(), layer["op"].as<std::string>(), stringsFrom(layer["inputs"]),
         stringsFrom(layer["outputs"]), layer["scope"].as<std::string>(), parent ? added.at(*parent) : nullptr},
        nodes, result ? arena()[*result].expr : nullptr));
  }
}

int holdExpr(ExprId id) {
  arena().hold(id);
  return static_cast<int>(arena()[id].expr->kind);
}

void releaseExpr(ExprId id) { arena().release(id); }

val childrenOfExpr(ExprId id) {
  return arrayOf(childrenOf(*arena()[id].expr), [&](const Expr& child) { return arena().within(id, child); });
}

val symbolOfExpr(ExprId id) { return val(arena()[id].expr->symbol); }

val describeExpr(ExprId id) {
  const builder::HeldExpr& record = arena()[id];
  const ExprNode& node = *record.expr;
  const bool known = record.known != nullptr;
  return objectOf({
      {"name", known                       ? record.known->name
               : node.origin.names.empty() ? ""
                                           : node.origin.names[0]},
      {"aliases", known ? toJs(record.known->aliases) : val::array()},
      {"line", node.origin.place.line},
      {"attrs", formOfAttributes(node)},
      {"declared", formOfType(node.annotation)},
      {"index", node.index},
      {"typeParams", node.typeParameters},
      {"patterns", arrayOf(node.patterns, formOfPattern)},
      {"partial", node.partial},
  });
}

val typeOfExpr(ExprId id) { return formOfType(arena().typeOf(id)); }

val valueOfExpr(ExprId id) { return lend(arena()[id].expr->value); }

val functionsOfExpr(ExprId id) {
  Module module;
  builder::addDefinitions(module, arena()[id].sources);
  return arrayOf(module.functions, [&](const GlobalFunction& global) {
    return pairOf(global.name, val(arena().within(id, global.function)));
  });
}

DataDefinition dataTypeFrom(const val& form) {
  DataDefinition data{form["name"].as<std::string>(), stringsFrom(form["typeParams"]), {}};
  for (const val& pair : itemsOf(form["ctors"])) {
    data.constructors.push_back({pair[0].as<std::string>(), typeFromForm(pair[1]).parts()});
  }
  return data;
}

val defineModule(const val& functionPairs, const val& typeForms) {
  std::vector<std::pair<std::string, ExprId>> functions;
  for (const val& pair : itemsOf(functionPairs))
    functions.emplace_back(pair[0].as<std::string>(), pair[1].as<ExprId>());
  std::vector<DataDefinition> dataTypes;
  for (const val& form : itemsOf(typeForms)) dataTypes.push_back(dataTypeFrom(form));
  return val(arena().mainOf(builder::define(arena(), functions, std::move(dataTypes))));
}

ExprId mainOfModel(const Model& model) { return arena().mainOf(builder::sourceModuleOf(model)); }

Model loadExpr(ExprId id, const std::map<std::string, Shape>& shapes) {
  return Model(builder::assemble(arena(), id)).pinned(shapes);
}

std::string sourceOfModel(const Model& model, bool python) {
  return python ? pythonSource(model) : javaScriptSource(model);
}

}  // namespace

EMSCRIPTEN_BINDINGS(builder) {
  emscripten::function("makeExpr", exposed<makeExpr>);
  emscripten::function("rebuildExpr", exposed<rebuildExpr>);
  emscripten::function("replaceExpr", exposed<replaceExpr>);
  emscripten::function("nameLayers", exposed<nameLayers>);
  emscripten::function("holdExpr", &holdExpr);
  emscripten::function("releaseExpr", &releaseExpr);
  emscripten::function("childrenOfExpr", exposed<childrenOfExpr>);
  emscripten::function("symbolOfExpr", exposed<symbolOfExpr>);
  emscripten::function("describeExpr", exposed<describeExpr>);
  emscripten::function("typeOfExpr", exposed<typeOfExpr>);
  emscripten::function("valueOfExpr", exposed<valueOfExpr>);
  emscripten::function("functionsOfExpr", exposed<functionsOfExpr>);
  emscripten::function("defineModule", exposed<defineModule>);
  emscripten::function("mainOfModel", exposed<mainOfModel>);
  emscripten::function("loadExpr", exposed<loadExpr>);
  emscripten::function("sourceOfModel", exposed<sourceOfModel>);
}

}  // namespace relayscope::bindings
