// Writes an unconverted node so that its text can be read back.
#include "core/import/onnx/unsupported.h"

#include <algorithm>
#include <cctype>

#include "core/ops/operators.h"

namespace relayscope::onnx {
namespace {

using Kind = AttributeProto::Kind;

/// Longer lists, such as a tree ensemble's, are left out.
constexpr size_t kShownValues = 16;

std::string identifierFrom(std::string_view text) {
  std::string name(text);
  std::replace_if(name.begin(), name.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name.empty() || std::isalpha(name[0]) == 0 ? concat('x', name) : name;
}

std::string operatorName(const NodeProto& proto) {
  std::string name;
  for (std::string_view rest = proto.domain.empty() ? "onnx" : proto.domain; !rest.empty();) {
    const size_t end = std::min(rest.find('.'), rest.size());
    name += concat(identifierFrom(rest.substr(0, end)), '.');
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  name += identifierFrom(proto.opType);
  // Read back from text, the name of one of Relay's operators would run as that operator.
  return operators().find(name) != nullptr ? concat("custom.", name) : name;
}

std::optional<Attribute> shownValue(const AttributeProto& attribute) {
  if (attribute.ints.size() > kShownValues || attribute.floats.size() > kShownValues) return std::nullopt;
  if (attribute.kind == Kind::Int) return Attribute::integer(attribute.ints[0]);
  if (attribute.kind == Kind::Float) return Attribute::real(attribute.floats[0]);
  if (attribute.kind == Kind::String) return Attribute::string(attribute.strings[0]);
  if (attribute.kind == Kind::Ints) return Attribute::integers(attribute.ints);
  if (attribute.kind == Kind::Floats) return Attribute::reals(attribute.floats);
  return std::nullopt;
}

Attributes shownAttributes(const BoundAttributes& attributes) {
  Attributes shown;
  for (const BoundAttribute& attribute : attributes) {
    const std::string name = identifierFrom(attribute.name);
    const std::optional<Attribute> value = shownValue(*attribute.value);
    if (value && shown.size() < kShownValues && findAttribute(shown, name) == nullptr) shown.emplace_back(name, *value);
  }
  return shown;
}

}  // namespace

Term unsupportedCall(Builder& builder, const NodeProto& proto, const Terms& inputs, const BoundAttributes& attributes,
                     std::string_view place, const Refusal& refusal) {
  Terms given = inputs;
  std::erase_if(given, [](Term input) { return !input; });
  if (refusal.forWantOfType && std::any_of(given.begin(), given.end(), [](Term t) { return t.info().blocked; })) {
    // The fault lies with an earlier node, and only that one is reported.
    const std::string reason = concat(proto.opType, " follows an unsupported node whose type the model does not state");
    return call("onnx.fail", {builder.tuple(given)}, {{"reason", reason}});
  }
  const Term term =
      builder.adopt(makeUnsupportedCall(operatorName(proto), exprsOf(given), shownAttributes(attributes)), {});
  term.expr()->origin.unsupported = concat(place, refusal.reason.empty() ? "" : concat(" (", refusal.reason, ")"));
  term.info().blocked = true;
  return term;
}

}  // namespace relayscope::onnx
