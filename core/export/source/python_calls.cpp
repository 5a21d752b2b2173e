#include "core/export/source/python_calls.h"

#include <algorithm>

#include "core/base/characters.h"
#include "core/export/source/literals.h"
#include "core/export/source/python_forms.h"

namespace relayscope::source {
namespace {

constexpr std::string_view kUsualForm = "@($*{*})";
constexpr std::string_view kNoDefault = "!";

struct Form {
  std::string_view text;
  std::string_view defaults;
};

/// Cuts `text` at the first `separator`, and gives what came before it.
std::string_view cut(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return text::trimmed(part);
}

bool isOurOwn(const Operator& op) { return is(&op, Dialect::Onnx); }

/// Its text is empty for an operator that TVM lacks.
Form formOf(const Operator& op) {
  for (size_t at = kPythonForms.find(op.name); at != std::string_view::npos; at = kPythonForms.find(op.name, at + 1)) {
    std::string_view rest = kPythonForms.substr(kPythonForms.rfind('\n', at) + 1);
    std::string_view line = cut(rest, '\n');
    if (!text::isListed(op.name, cut(line, '|'))) continue;
    const std::string_view form = cut(line, '|');
    return {form.empty() ? kUsualForm : form, text::trimmed(line)};
  }
  return {isOurOwn(op) ? "" : kUsualForm, ""};
}

std::string spell(const Attribute& value) { return spellAttribute(value, Language::Python); }

std::string pythonDefault(const Form& form, const AttributeSpec& spec) {
  for (std::string_view rest = form.defaults; !rest.empty();) {
    std::string_view entry = cut(rest, ' ');
    if (cut(entry, '=') == spec.name) return std::string(entry);
  }
  return spell(spec.fallback);
}

bool covers(const Form& form, const ExprNode& call) {
  const auto isCovered = [&](const auto& entry) {
    return text::contains(form.text, concat("{", entry.first, "}")) ||
           entry.second == call.op->findSpec(entry.first)->fallback;
  };
  return text::contains(form.text, concat("$", call.operands.size() - 1)) &&
         std::ranges::all_of(call.attributes, isCovered);
}

class CallSpeller {
 public:
  /// With `attributes` null, each attribute is spelt as its name, to show the form.
  CallSpeller(const Operator& op, const Attributes* attributes, const std::vector<std::string>& operands)
      : op_(op), attributes_(attributes), operands_(operands) {}

  std::string fill(const Form& form) const {
    std::string out;
    for (std::string_view rest = form.text; !rest.empty();) {
      const char letter = rest[0];
      rest.remove_prefix(1);
      if (letter == '{') {
        const std::string_view name = cut(rest, '}');
        out += name == "*" ? keywords(form) : valueOf(*op_.findSpec(name));
      } else if (letter == '$') {
        out += rest[0] == '*' ? join(operands_, ", ") : operands_[static_cast<size_t>(rest[0] - '0')];
        rest.remove_prefix(1);
      } else {
        out += letter == '@' ? "relay." + op_.name : std::string(1, letter);
      }
    }
    return out;
  }

  std::string bareCall(std::string_view attributeClass) const {
    std::string out = concat("relay.Call(relay.op.get(", quote(op_.name), "), ", listOf(operands_));
    if (attributeClass.empty()) return out + ")";
    out += concat(", tvm.ir.make_node(\"relay.attrs.", attributeClass, "\"");
    for (const AttributeSpec& spec : op_.specs()) {
      const std::string value = valueOf(spec);
      if (spec.required || value != spell(spec.fallback)) out += concat(", ", spec.name, "=", value);
    }
    return out + "))";
  }

  /// The functions that take a list of tensors are built on these, which take any tuple.
  std::string constructorCall() const {
    std::vector<std::string> arguments = operands_;
    for (const AttributeSpec& spec : op_.specs()) arguments.push_back(valueOf(spec));
    return concat("relay.op._make.", op_.name, "(", join(arguments, ", "), ")");
  }

 private:
  std::string valueOf(const AttributeSpec& spec) const {
    if (attributes_ == nullptr) return spec.name;
    const Attribute* written = findAttribute(*attributes_, spec.name);
    return spell(written != nullptr ? *written : spec.fallback);
  }

  std::string keywords(const Form& form) const {
    std::string out;
    for (const AttributeSpec& spec : op_.specs()) {
      if (text::contains(form.text, concat("{", spec.name, "}"))) continue;
      if (attributes_ == nullptr) return ", ...";
      const std::string value = valueOf(spec);
      const std::string fallback = pythonDefault(form, spec);
      const bool unsetDType = spec.type == AttributeType::DType && value == quote("") && fallback != kNoDefault;
      if (value != fallback && !unsetDType) out += concat(", ", spec.name, "=", value);
    }
    return out;
  }

  const Operator& op_;
  const Attributes* attributes_;
  const std::vector<std::string>& operands_;
};

}  // namespace

std::optional<std::string> spellPythonCall(const ExprNode& call, const std::vector<std::string>& operands) {
  const Form form = call.op != nullptr ? formOf(*call.op) : Form();
  if (form.text.empty() || (isOurOwn(*call.op) && !covers(form, call))) return std::nullopt;
  const CallSpeller speller(*call.op, &call.attributes, operands);
  if (form.text[0] == '!') return speller.bareCall(form.text.substr(1));
  const bool lacksFields = text::contains(form.text, "$0.fields") && call.operands[0]->kind != ExprKind::Tuple;
  return lacksFields ? speller.constructorCall() : speller.fill(form);
}

std::string describePythonDifferences(const Operator& op) {
  const Form form = formOf(op);
  if (isOurOwn(op)) return "TVM lacks it.";
  std::vector<std::string> sentences;
  std::vector<std::string> operands;
  for (char letter = 'a'; operands.size() < op.operands.size(); ++letter) operands.emplace_back(1, letter);
  if (form.text[0] != '!' && form.text != kUsualForm) {
    sentences.push_back(concat("In TVM's Python it is `", CallSpeller(op, nullptr, operands).fill(form), "`."));
  }
  std::vector<std::string> defaults;
  for (const AttributeSpec& spec : op.specs()) {
    const std::string fallback = pythonDefault(form, spec);
    if (fallback != kNoDefault && fallback != spell(spec.fallback))
      defaults.push_back(concat("`", spec.name, "=", fallback, "`"));
  }
  if (!defaults.empty()) sentences.push_back(concat("TVM's Python defaults to ", join(defaults, " and "), " instead."));
  return join(sentences, " ");
}

}  // namespace relayscope::source
