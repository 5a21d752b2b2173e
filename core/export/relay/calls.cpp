#include "core/export/relay/calls.h"

#include "core/base/lists.h"
#include "core/export/relay/constants.h"
#include "core/import/relay/parse/numbers.h"
#include "core/import/relay/upgrade/operator_names.h"
#include "core/import/relay/upgrade/readings.h"
#include "core/import/relay/upgrade/upgrades.h"
#include "core/ir/node.h"
#include "core/ops/operators.h"

namespace relayscope::text {
namespace {

std::string spellValue(const Attribute& value) {
  if (value.kind == Attribute::Kind::Real) return exactDigits(value.number, false) + "f";
  if (value.kind != Attribute::Kind::List) return toString(value);
  return "[" + join(mapped(value.items, spellValue), ", ") + "]";
}

/// Without these the call would read as one of an older release.
bool marksRelease(const Operator& op, std::string_view attribute) {
  if (isUnsettled(op)) return false;
  if (attribute == "kernel_layout") return op.name == "nn.conv2d_transpose" || op.name == "qnn.conv2d_transpose";
  return (op.name == "nn.batch_matmul" && attribute == "transpose_b") || (op.name == "topk" && attribute == "k") ||
         (op.name == "image.resize3d" && attribute == "rounding_method");
}

}  // namespace

bool OperatorSpeller::looksLikeSlip(const std::string& name) {
  const auto [entry, isNew] = slips_.emplace(name, false);
  if (isNew) entry->second = !intendedOperators(name).empty();
  return entry->second;
}

std::string OperatorSpeller::spell(const ExprNode& call) {
  const std::string& name = call.symbol;
  if (call.op != nullptr) return name;
  const Cursor cursor(name);
  const bool word = !name.empty() && cursor.peekWord() == name && !seesNumber(cursor) &&
                    !isListed(name, "fn if let match meta ref ref_read ref_write free_var True False true false");
  const bool lacksAttributes = std::any_of(call.attributes.begin(), call.attributes.end(),
                                           [](const auto& entry) { return isUnresolved(entry.second); });
  const bool registered = operators().find(modernName(name)) != nullptr;
  const bool plain = word && (registered ? lacksAttributes : !looksLikeSlip(name));
  return plain ? name : toString(Attribute::string(name));
}

std::string spellHeader(const IndexedGraph& graph) {
  // No attribute says that the letters of a layout are meant literally.
  const auto needsRelease = [](const IndexedGraph::Node& node) {
    const ExprNode& call = *node.expr;
    if (!is(call.op, CostRule::TransposedConvolution)) return false;
    return !attributeOf(call, "data_layout").text.starts_with("NC") ||
           !attributeOf(call, "kernel_layout").text.starts_with("IO");
  };
  const bool names = std::ranges::any_of(graph.nodes, needsRelease);
  return concat("#[version = \"0.0.5\"]", names ? concat(" ", kReleaseComment) : "", "\n");
}

std::string spellDoubt(const ExprNode& call) {
  return call.op != nullptr && isUnsettled(*call.op) ? concat(" ", kUnsettledComment) : "";
}

std::vector<std::string> spellAttributes(const ExprNode& node) {
  std::vector<std::string> items;
  if (node.op == nullptr) {
    for (const auto& [name, value] : node.attributes)
      items.push_back(concat(name, name.empty() ? "" : "=", spellValue(value)));
    return items;
  }
  for (const AttributeSpec& spec : node.op->specs()) {
    const Attribute* value = findAttribute(node.attributes, spec.name);
    const bool differs = value != nullptr && (spec.required || spellValue(*value) != spellValue(spec.fallback));
    if (differs || marksRelease(*node.op, spec.name)) {
      items.push_back(concat(spec.name, "=", spellValue(value != nullptr ? *value : spec.fallback)));
    }
  }
  return items;
}

}  // namespace relayscope::text
