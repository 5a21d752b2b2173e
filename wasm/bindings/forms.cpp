#include "wasm/bindings/forms.h"

#include <array>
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
    case Attribute::Kind::Opaque:
      return objectOf({{"opaque", attribute.text}});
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
  const val parts = arrayOf(type.parts(), formOfType);
  if (type.isTuple()) return objectOf({{"fields", parts}});
  if (type.kind() == TypeKind::Reference) return objectOf({{"ref", parts[0]}});
  if (type.kind() == TypeKind::Variable) return objectOf({{"variable", type.name()}});
  if (type.kind() == TypeKind::Data) return objectOf({{"dataType", type.name()}, {"args", parts}});
  return objectOf({{"params", parts}, {"result", parts.call<val>("pop")}, {"typeParams", type.labels()}});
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

val pairOf(const std::string& name, const val& value) { return toJs(std::array{val(name), value}); }

}  // namespace relayscope::bindings
