#include "core/import/relay/upgrade/written_call.h"

#include <utility>

namespace relayscope::text {

std::string WrittenCall::text(std::string_view attribute) const {
  const Attribute* value = find(attribute);
  return value != nullptr && value->kind == Attribute::Kind::String ? value->text : "";
}

std::optional<Attribute> WrittenCall::take(std::string_view attribute) {
  const auto found = std::ranges::find_if(attributes, [&](const auto& entry) { return entry.first == attribute; });
  if (found == attributes.end()) return std::nullopt;
  Attribute value = std::move(found->second);
  attributes.erase(found);
  return value;
}

void WrittenCall::set(std::string_view attribute, Attribute value) {
  take(attribute);
  attributes.emplace_back(attribute, std::move(value));
}

void WrittenCall::rename(std::string_view from, std::string_view to) {
  if (std::optional<Attribute> value = take(from)) set(to, std::move(*value));
}

bool isUnresolved(const Attribute& attribute) {
  if (attribute.kind == Attribute::Kind::Opaque) return attribute.text.starts_with("meta[");
  return std::ranges::any_of(attribute.items, isUnresolved);
}

Expr unsupportedCall(WrittenCall call, std::string reason) {
  if (call.packed) call.attributes.emplace_back("", Attribute::opaque(toString(*call.packed)));
  Expr node = makeUnsupportedCall(std::move(call.name), std::move(call.arguments), std::move(call.attributes));
  node->origin.unsupported = std::move(reason);
  return node;
}

}  // namespace relayscope::text
