// Source for wasm/api/builder/.
#include <algorithm>
#include <map>
#include <unordered_set>

#include "core/base/characters.h"
#include "core/export/source/source.h"
#include "core/export/source/writer.h"
#include "core/ir/layer.h"

namespace relayscope {
namespace source {
namespace {

using Items = std::vector<std::string>;

constexpr Language kLanguage = Language::JavaScript;

std::string objectOf(const Items& properties) {
  return properties.empty() ? "{}" : concat("{ ", join(properties, ", "), " }");
}

std::string property(const std::string& key, const std::string& value) {
  if (key == "__proto__") return concat("[", quote(key), "]: ", value);
  const bool bare =
      !key.empty() && !text::isDigit(key[0]) && std::all_of(key.begin(), key.end(), text::isWordCharacter);
  return concat(bare ? key : quote(key), ": ", value);
}

/// The options come last, if there are any.
std::string call(std::string_view function, Items arguments, const Items& options = {}) {
  if (!options.empty()) arguments.push_back(objectOf(options));
  return concat("relay.", function, "(", join(arguments, ", "), ")");
}

std::string spellNames(const std::vector<std::string>& names) {
  Items quoted;
  for (const std::string& name : names) quoted.push_back(quote(name));
  return listOf(quoted);
}

void addTypeParameters(Items& properties, const std::vector<std::string>& names) {
  if (!names.empty()) properties.push_back(property("typeParams", spellNames(names)));
}

/// A layer, with the variables that hold its nodes.
struct LayerParts {
  const LayerRecord* record;
  Items nodes{};
  std::string result{};
};

std::string spellLayer(const LayerParts& parts, bool withParent) {
  const LayerRecord& layer = *parts.record;
  Items properties = {property("name", quote(layer.name)), property("op", quote(layer.op)),
                      property("inputs", spellNames(layer.inputs)), property("outputs", spellNames(layer.outputs))};
  if (!layer.scope.empty()) properties.push_back(property("scope", quote(layer.scope)));
  if (withParent) properties.push_back(property("parent", quote(layer.parent->name)));
  properties.push_back(property("nodes", listOf(parts.nodes)));
  if (!parts.result.empty()) properties.push_back(property("result", parts.result));
  return objectOf(properties);
}

std::string spellType(const Type& type);

std::string spellTypes(std::span<const Type> types) {
  Items items;
  for (const Type& type : types) items.push_back(spellType(type));
  return listOf(items);
}

std::string spellType(const Type& type) {
  const std::span<const Type> parts = type.parts();
  Items items;
  switch (type.kind()) {
    case TypeKind::Tensor:
      for (const int64_t extent : type.shape()) {
        const std::string label = type.labels().empty() ? "" : type.labels()[items.size()];
        items.push_back(extent != kAnyExtent ? concat(extent) : label.empty() ? "null" : quote(label));
      }
      return objectOf({property("shape", listOf(items)), property("dtype", quote(toString(type.dtype())))});
    case TypeKind::Tuple:
      return objectOf({property("fields", spellTypes(parts))});
    case TypeKind::Function:
      items = {property("params", spellTypes(parts.first(parts.size() - 1))),
               property("result", spellType(parts.back()))};
      addTypeParameters(items, type.labels());
      return objectOf(items);
    case TypeKind::Reference:
      return objectOf({property("ref", spellType(parts[0]))});
    case TypeKind::Data:
      items = {property("dataType", quote(type.name()))};
      if (!parts.empty()) items.push_back(property("args", spellTypes(parts)));
      return objectOf(items);
    case TypeKind::Variable:
      return objectOf({property("variable", quote(type.name()))});
    default:
      return "null";
  }
}

/// Without those that mean what leaving them out means.
Items spellAttributes(const ExprNode& node) {
  Items properties;
  for (const auto& [name, value] : node.attributes) {
    const std::string spelt = spellAttribute(value, kLanguage);
    const AttributeSpec* spec = node.op != nullptr ? node.op->findSpec(name) : nullptr;
    if (spec == nullptr || spelt != spellAttribute(spec->fallback, kLanguage))
      properties.push_back(property(name, spelt));
  }
  return properties;
}

void addAttributes(Items& options, const ExprNode& node) {
  if (!node.attributes.empty()) options.push_back(property("attrs", objectOf(spellAttributes(node))));
}

std::string spellDataType(const DataDefinition& data) {
  Items constructors;
  for (const ConstructorDefinition& each : data.constructors)
    constructors.push_back(property(each.name, spellTypes(each.fields)));
  Items properties;
  addTypeParameters(properties, data.typeParameters);
  properties.push_back(property("ctors", objectOf(constructors)));
  return property(data.name, objectOf(properties));
}

/// A NaN that only its bits describe.
std::string spellOddScalar(const Tensor& scalar) {
  const std::string bits = spellBits(scalar);
  const std::string data =
      scalar.dtype() == DType::Float64   ? concat("new Float64Array(BigUint64Array.of(", bits, "n).buffer)")
      : scalar.dtype() == DType::Float32 ? concat("new Float32Array(Uint32Array.of(", bits, ").buffer)")
                                         : concat("Uint16Array.of(", bits, ")");
  return objectOf({property("dtype", quote(toString(scalar.dtype()))), "shape: []", property("data", data)});
}

class JavaScriptWriter : public Writer {
 public:
  explicit JavaScriptWriter(const Model& model) : Writer(model, kLanguage) {
    for (const Expr& node : nodes()) {
      if (node->kind == ExprKind::Let && usesOf(*node->body()) == 1) chained_[node->body().get()] = true;
    }
  }

  std::string write() {
    out_ =
        "// To make a model of it: await load(build(relay, model.constants), { params: model.params })\n"
        "export default function build(relay, constants) {\n";
    writeNodes();
    writeLayers();
    writeStatement(concat("return ", isOnlyMain() ? mention(module().main()) : spellModule(), ";"));
    return out_ + "}\n";
  }

 private:
  bool standsInPlace(const ExprNode& node) const override {
    const bool isChained = node.kind == ExprKind::Let && chained_.contains(&node) && node.origin.tensors.empty();
    return isChained || Writer::standsInPlace(node);
  }

  void writeLayers() {
    std::map<uint64_t, LayerParts> layers;
    const auto partsOf = [&](const LayerRef& layer) -> LayerParts& {
      return layers.try_emplace(layer->serial, LayerParts{layer.get()}).first->second;
    };
    Items tensors;
    for (const Expr& node : nodes()) {
      const Origin& origin = node->origin;
      if (!hasVariable(*node)) continue;
      if (origin.layer) partsOf(origin.layer).nodes.push_back(mention(node));
      // A layer's only output goes without saying, and so does a parameter's own name.
      std::unordered_set<std::string_view> implied;
      if (node->kind == ExprKind::Var) implied.insert(node->symbol);
      for (const LayerRef& layer : origin.resultOf) {
        partsOf(layer).result = mention(node);
        if (layer->outputs.size() == 1) implied.insert(layer->outputs[0]);
      }
      // Otherwise all are listed, since the last is the one that an output goes by.
      if (std::ranges::all_of(origin.tensors, [&](const std::string& name) { return implied.contains(name); }))
        continue;
      for (const std::string& name : origin.tensors) tensors.push_back(listOf({quote(name), mention(node)}));
    }
    if (layers.empty()) return;
    out_ += '\n';
    writeStatement("relay.nameLayers([");
    for (const auto& [serial, parts] : layers) {
      const LayerRef& parent = parts.record->parent;
      writeStatement(concat("  ", spellLayer(parts, parent && layers.contains(parent->serial)), ","));
    }
    writeStatement(concat("]", tensors.empty() ? "" : ", " + listOf(tensors), ");"));
  }

  std::string spellModule() {
    Items functions;
    for (const GlobalFunction& global : module().functions) {
      const std::string name = mention(global.function);
      functions.push_back(name == global.name ? name : property(global.name, name));
    }
    Items types;
    for (const DataDefinition& data : module().dataTypes) types.push_back(spellDataType(data));
    return call("module", {objectOf(functions)}, types);
  }

  static std::string spellLeaf(std::string_view function, const ExprNode& node) {
    Items arguments = {quote(node.symbol)};
    const Type& type = declaredType(node);
    if (!type.isUnknown() && (node.kind == ExprKind::Var || node.kind == ExprKind::Constant))
      arguments.push_back(spellType(type));
    return call(function, arguments);
  }

  std::string spellConstant(const ExprNode& node) const {
    if (!node.value) return spellLeaf("missingConst", node);
    if (node.value.rank() > 0) return call("const", {constantEntry(node)});
    const std::optional<std::string> number = spellScalar(node.value, kLanguage);
    if (!number) return call("const", {spellOddScalar(node.value)});
    const DType dtype = node.value.dtype();
    const bool implied = dtype == DType::Float32 || dtype == DType::Bool;
    return implied ? call("const", {*number}) : call("const", {*number, quote(toString(dtype))});
  }

  std::string spellUnsupported(const ExprNode& node) {
    Items options;
    addAttributes(options, node);
    if (!node.origin.statedType.isUnknown()) options.push_back(property("type", spellType(node.origin.statedType)));
    if (!node.origin.unsupported.empty()) options.push_back(property("reason", quote(node.origin.unsupported)));
    return call("unsupported", {quote(node.symbol), listOf(mentions(node.operands))}, options);
  }

  std::string spellLet(const ExprNode& node) {
    Items bindings;
    const ExprNode* last = &node;
    for (;; last = last->body().get()) {
      bindings.push_back(listOf(mentions(std::span(last->operands).first(2))));
      if (last->body()->kind != ExprKind::Let || !standsInPlace(*last->body())) break;
    }
    return last == &node ? call("let", mentions(node.operands))
                         : call("let", {listOf(bindings), mention(last->body())});
  }

  std::string spellFunction(const ExprNode& node) {
    Items options;
    addTypeParameters(options, node.typeParameters);
    if (const Type result = statedResult(node); !result.isUnknown())
      options.push_back(property("result", spellType(result)));
    addAttributes(options, node);
    return call("fn", {listOf(mentions(node.parameters())), mention(node.body())}, options);
  }

  std::string spellPattern(const Pattern& pattern) {
    if (pattern.kind == Pattern::Kind::Wildcard) return quote("_");
    if (pattern.kind == Pattern::Kind::Variable) return mention(pattern.variable);
    Items fields;
    for (const Pattern& field : pattern.fields) fields.push_back(spellPattern(field));
    if (pattern.kind == Pattern::Kind::Tuple) return listOf(fields);
    Items properties = {property("ctor", quote(pattern.constructor))};
    if (!fields.empty()) properties.push_back(property("fields", listOf(fields)));
    return objectOf(properties);
  }

  std::string spellMatch(const ExprNode& node) {
    Items arms;
    for (const Pattern& pattern : node.patterns)
      arms.push_back(listOf({spellPattern(pattern), mention(node.operands[arms.size() + 1])}));
    return call("match", {mention(node.operands[0]), listOf(arms)}, node.partial ? Items{"partial: true"} : Items());
  }

  std::string spell(const ExprNode& node) override {
    const std::span<const Expr> operands = node.operands;
    switch (node.kind) {
      case ExprKind::Var:
        return spellLeaf("var", node);
      case ExprKind::Global:
        return spellLeaf("global", node);
      case ExprKind::Constructor:
        return spellLeaf("ctor", node);
      case ExprKind::Constant:
        return spellConstant(node);
      case ExprKind::Call:
        return node.op != nullptr ? call(node.symbol, mentions(operands), spellAttributes(node))
                                  : spellUnsupported(node);
      case ExprKind::Apply:
        return call("call", {mention(operands[0]), listOf(mentions(operands.subspan(1)))}, spellAttributes(node));
      case ExprKind::Tuple:
        return call("tuple", {listOf(mentions(operands))});
      case ExprKind::Field:
        return call("field", {mention(operands[0]), concat(node.index)});
      case ExprKind::Let:
        return spellLet(node);
      case ExprKind::Function:
        return spellFunction(node);
      case ExprKind::Match:
        return spellMatch(node);
      case ExprKind::RefRead:
        return call("refRead", mentions(operands));
      case ExprKind::RefWrite:
        return call("refWrite", mentions(operands));
      case ExprKind::WithUnused:
        return call("withUnused", {listOf(mentions(operands.first(operands.size() - 1))), mention(node.body())});
      default:
        return call(operationName(node), mentions(operands));
    }
  }

  /// The bodies of lets that nothing else uses. One that is a let too joins its parent's list.
  ExprMap<bool> chained_;
};

}  // namespace
}  // namespace source

std::string javaScriptSource(const Model& model) { return source::JavaScriptWriter(model).write(); }

}  // namespace relayscope
