// Bindings for building, reading and loading expressions, which JavaScript holds as integers.
#include "core/base/suggest.h"
#include "core/builder/assemble.h"
#include "core/export/source/source.h"
#include "core/import/relay/upgrade/operator_names.h"
#include "core/ir/node.h"
#include "core/ops/operators.h"
#include "wasm/bindings/forms.h"
#include "wasm/bindings/model.h"

namespace relayscope::bindings {
namespace {

using builder::TermId;

builder::Arena& arena() {
  static builder::Arena held;
  return held;
}

std::vector<TermId> idsFrom(const val& ids) {
  std::vector<TermId> terms;
  for (const val& id : itemsOf(ids)) terms.push_back(id.as<TermId>());
  return terms;
}

const Operator& findOperator(const std::string& name) {
  if (const Operator* op = operators().find(name)) return *op;
  const std::vector<std::string> intended = text::intendedOperators(name);
  fail(ErrorCode::Operator, "there is no operator ", name,
       intended.empty() ? didYouMean(name, operators().names())
                        : concat("; did you mean ", join(intended, " or "), "?"));
}

/// A pattern crosses as "_", a variable's id, an array, or `{ ctor, fields }`.
Pattern patternFrom(const val& form) {
  if (form.isString()) return {};
  if (form.isNumber()) return {.kind = Pattern::Kind::Variable, .variable = arena()[form.as<TermId>()].expr};
  Pattern pattern{.kind = form.isArray() ? Pattern::Kind::Tuple : Pattern::Kind::Constructor};
  if (!form.isArray()) pattern.constructor = form["ctor"].as<std::string>();
  for (const val& field : itemsOf(form.isArray() ? form : form["fields"])) pattern.fields.push_back(patternFrom(field));
  return pattern;
}

/// Each variable is 0: they are the last of the match's children, in order.
val formOfPattern(const Pattern& pattern) {
  if (pattern.kind == Pattern::Kind::Wildcard) return val("_");
  if (pattern.kind == Pattern::Kind::Variable) return val(0);
  val fields = arrayOf(pattern.fields, formOfPattern);
  if (pattern.kind == Pattern::Kind::Tuple) return fields;
  val form = val::object();
  form.set("ctor", pattern.constructor);
  form.set("fields", fields);
  return form;
}

Expr nodeFrom(ExprKind kind, std::vector<Expr> operands, const val& details) {
  const auto has = [&](const char* key) { return !details[key].isUndefined(); };
  const std::string symbol = has("symbol") ? details["symbol"].as<std::string>() : "";
  Attributes attributes = has("attrs") ? attributesFromForm(details["attrs"]) : Attributes();
  if (kind == ExprKind::Call && !has("unsupported")) {
    return makeCall(findOperator(symbol), std::move(operands), std::move(attributes));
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

val makeExpr(int kind, const val& operandIds, const val& details) {
  return guarded([&] {
    std::vector<Expr> operands;
    for (const TermId id : idsFrom(operandIds)) operands.push_back(arena()[id].expr);
    return val(arena().add(nodeFrom(static_cast<ExprKind>(kind), std::move(operands), details)));
  });
}

val rebuildExpr(TermId id, const val& children) {
  return guarded([&] { return val(arena().rebuild(id, idsFrom(children))); });
}

val replaceExpr(TermId replaced, TermId heir, bool isCopy) {
  return guarded([&] {
    arena().replace(replaced, heir, isCopy);
    return val::undefined();
  });
}

int holdExpr(TermId id) {
  arena().hold(id);
  return static_cast<int>(arena()[id].expr->kind);
}

void releaseExpr(TermId id) { arena().release(id); }

val childrenOfExpr(TermId id) {
  return guarded([&] {
    return arrayOf(childrenOf(*arena()[id].expr), [&](const Expr& child) { return arena().within(id, child); });
  });
}

val symbolOfExpr(TermId id) {
  return guarded([&] { return val(arena()[id].expr->symbol); });
}

val describeExpr(TermId id) {
  return guarded([&] {
    const builder::Term& term = arena()[id];
    const ExprNode& node = *term.expr;
    const bool known = term.known != nullptr;
    val details = val::object();
    details.set("name", known ? term.known->name : node.origin.names.empty() ? "" : node.origin.names[0]);
    details.set("aliases", known ? stringsOf(term.known->aliases) : val::array());
    details.set("line", node.origin.place.line);
    details.set("attrs", formOfAttributes(node));
    details.set("declared", formOfType(node.annotation));
    details.set("index", node.index);
    details.set("typeParams", stringsOf(node.typeParameters));
    details.set("patterns", arrayOf(node.patterns, formOfPattern));
    details.set("partial", node.partial);
    return details;
  });
}

val typeOfExpr(TermId id) {
  return guarded([&] { return formOfType(arena().typeOf(id)); });
}

val valueOfExpr(TermId id) {
  return guarded([&] { return show(arena()[id].expr->value); });
}

val functionsOfExpr(TermId id) {
  return guarded([&] {
    Module module;
    builder::addDefinitions(module, arena()[id].homes);
    return arrayOf(module.functions, [&](const GlobalFunction& global) {
      return pairOf(global.name, val(arena().within(id, global.function)));
    });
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
  return guarded([&] {
    std::vector<std::pair<std::string, TermId>> functions;
    for (const val& pair : itemsOf(functionPairs))
      functions.emplace_back(pair[0].as<std::string>(), pair[1].as<TermId>());
    std::vector<DataDefinition> dataTypes;
    for (const val& form : itemsOf(typeForms)) dataTypes.push_back(dataTypeFrom(form));
    return val(arena().mainOf(builder::define(arena(), functions, std::move(dataTypes))));
  });
}

val mainOfModel(const ModelHandle& handle) {
  return guarded([&] { return val(arena().mainOf(builder::homeOf(handle.model()))); });
}

val loadExpr(TermId id, const val& shapePairs) {
  return guarded(
      [&] { return val(ModelHandle(Model(builder::assemble(arena(), id)).pinned(shapesFrom(shapePairs)))); });
}

val sourceOfModel(const ModelHandle& handle, bool python) {
  return guarded([&] { return val(python ? pythonSource(handle.model()) : javaScriptSource(handle.model())); });
}

}  // namespace

EMSCRIPTEN_BINDINGS(builder) {
  emscripten::function("makeExpr", &makeExpr);
  emscripten::function("rebuildExpr", &rebuildExpr);
  emscripten::function("replaceExpr", &replaceExpr);
  emscripten::function("holdExpr", &holdExpr);
  emscripten::function("releaseExpr", &releaseExpr);
  emscripten::function("childrenOfExpr", &childrenOfExpr);
  emscripten::function("symbolOfExpr", &symbolOfExpr);
  emscripten::function("describeExpr", &describeExpr);
  emscripten::function("typeOfExpr", &typeOfExpr);
  emscripten::function("valueOfExpr", &valueOfExpr);
  emscripten::function("functionsOfExpr", &functionsOfExpr);
  emscripten::function("defineModule", &defineModule);
  emscripten::function("mainOfModel", &mainOfModel);
  emscripten::function("loadExpr", &loadExpr);
  emscripten::function("sourceOfModel", &sourceOfModel);
}

}  // namespace relayscope::bindings
