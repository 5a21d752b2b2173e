#include "wasm/bindings/forms.h"

#include <cmath>

namespace relayscope::bindings {
namespace {

constexpr int64_t kLargestSafeInteger = (int64_t{1} << 53) - 1;

std::vector<Type> typesFrom(const val& forms) {
  std::vector<Type> types;
  for (const val& form : itemsOf(forms)) types.push_back(typeFromForm(form));
  return types;
}

Type tensorTypeFrom(const val& form) {
  Shape shape;
  std::vector<std::string> labels;
  for (const val& extent : itemsOf(form["shape"])) {
    shape.push_back(extent.isNumber() ? static_cast<int64_t>(extent.as<double>()) : kAnyExtent);
    if (!extent.isString()) continue;
    labels.resize(form["shape"]["length"].as<size_t>());
    labels[shape.size() - 1] = extent.as<std::string>();
  }
  return Type::tensor(parseDType(form["dtype"].as<std::string>()).value_or(DType::Float32), shape, labels);
}

Attribute attributeFrom(const val& form) {
  if (form.isNull()) return {};
  if (form.isTrue() || form.isFalse()) return Attribute::flag(form.isTrue());
  if (form.isString()) return Attribute::string(form.as<std::string>());
  if (form.isNumber()) {
    const auto number = form.as<double>();
    const bool whole = std::trunc(number) == number && std::abs(number) <= static_cast<double>(kLargestSafeInteger);
    return whole && (number != 0 || !std::signbit(number)) ? Attribute::integer(static_cast<int64_t>(number))
                                                           : Attribute::real(number);
  }
  if (form.typeOf().as<std::string>() == "bigint") return Attribute::integer(form.as<int64_t>());
  if (!form.isArray()) return Attribute::opaque(form["opaque"].as<std::string>());
  std::vector<Attribute> items;
  for (const val& item : itemsOf(form)) items.push_back(attributeFrom(item));
  return Attribute::list(std::move(items));
}

val formOfAttribute(const Attribute& attribute) {
  const bool safe = attribute.whole >= -kLargestSafeInteger && attribute.whole <= kLargestSafeInteger;
  switch (attribute.kind) {
    case Attribute::Kind::Bool:
      return val(attribute.whole != 0);
    case Attribute::Kind::Integer:
      return safe ? val(static_cast<double>(attribute.whole)) : val(attribute.whole);
    case Attribute::Kind::Real:
      return val(attribute.number);
    case Attribute::Kind::String:
      return val(attribute.text);
    case Attribute::Kind::List:
      return arrayOf(attribute.items, formOfAttribute);
    case Attribute::Kind::Opaque: {
      val form = val::object();
      form.set("opaque", attribute.text);
      return form;
    }
    default:
      return val::null();
  }
}

}  // namespace

Type typeFromForm(const val& form) {
  if (form.isNull() || form.isUndefined()) return {};
  const auto has = [&](const char* key) { return !form[key].isUndefined(); };
  if (has("fields")) return Type::tuple(typesFrom(form["fields"]));
  if (has("ref")) return Type::reference(typeFromForm(form["ref"]));
  if (has("variable")) return Type::variable(form["variable"].as<std::string>());
  if (has("dataType")) return Type::data(form["dataType"].as<std::string>(), typesFrom(form["args"]));
  if (!has("params")) return tensorTypeFrom(form);
  return Type::function(typesFrom(form["params"]), typeFromForm(form["result"]), stringsFrom(form["typeParams"]));
}

val formOfType(const Type& type) {
  if (type.isUnknown()) return val::null();
  if (type.isTensor()) return describeType(type);
  val form = val::object();
  val parts = arrayOf(type.parts(), formOfType);
  if (type.isTuple()) form.set("fields", parts);
  if (type.kind() == TypeKind::Reference) form.set("ref", parts[0]);
  if (type.kind() == TypeKind::Variable) form.set("variable", type.name());
  if (type.kind() == TypeKind::Data) {
    form.set("dataType", type.name());
    form.set("args", parts);
  }
  if (type.kind() == TypeKind::Function) {
    form.set("params", parts);
    form.set("result", parts.call<val>("pop"));
    form.set("typeParams", stringsOf(type.labels()));
  }
  return form;
}

Attributes attributesFromForm(const val& pairs) {
  Attributes attributes;
  for (const val& pair : itemsOf(pairs)) attributes.emplace_back(pair[0].as<std::string>(), attributeFrom(pair[1]));
  return attributes;
}

val formOfAttributes(const ExprNode& node) {
  Attributes all;
  if (node.op != nullptr) {
    for (const AttributeSpec& spec : node.op->specs()) all.emplace_back(spec.name, spec.fallback);
  }
  all.insert(all.end(), node.attributes.begin(), node.attributes.end());
  return arrayOf(all, [](const auto& entry) { return pairOf(entry.first, formOfAttribute(entry.second)); });
}

val pairOf(const std::string& name, const val& value) {
  val pair = val::array();
  pair.set(0, name);
  pair.set(1, value);
  return pair;
}

}  // namespace relayscope::bindings
