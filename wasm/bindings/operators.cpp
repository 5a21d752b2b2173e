// Bindings for listing the operator registry.
#include "core/ops/operators.h"

#include <array>

#include "core/export/source/python_calls.h"
#include "wasm/bindings/marshal.h"

namespace relayscope::bindings {
namespace {

val describeAttribute(const AttributeSpec& spec) {
  static constexpr std::array<const char*, 6> kTypes = {"bool", "int", "float", "string", "dtype", "any"};
  std::string type = kTypes[static_cast<size_t>(spec.type)];
  for (size_t i = 0; i < spec.listDepth; ++i) type += "[]";
  val description = val::object();
  description.set("name", spec.name);
  description.set("type", type);
  description.set("required", spec.required);
  description.set("default", spec.required ? val::null() : val(toString(spec.fallback)));
  return description;
}

std::string nameOf(Fusion fusion) {
  static constexpr std::array<const char*, 5> kNames = {"elementwise", "broadcast", "injective", "reduction",
                                                        "output-fusable"};
  return fusion == Fusion::Opaque ? "opaque" : kNames[static_cast<size_t>(fusion)];
}

val describeOperator(const std::string& name) {
  const Operator& op = *operators().find(name);
  val description = val::object();
  description.set("name", name);
  description.set("operands", op.operands.size());
  description.set("optionalOperands", op.operands.optional());
  description.set("fusion", nameOf(op.fusion));
  description.set("attributes", arrayOf(op.specs(), describeAttribute));
  const std::string python = source::describePythonDifferences(op);
  description.set("python", python.empty() ? val::null() : val(python));
  return description;
}

val listOperators() {
  return guarded([] { return arrayOf(operators().names(), describeOperator); });
}

}  // namespace

EMSCRIPTEN_BINDINGS(operators) { emscripten::function("listOperators", &listOperators); }

}  // namespace relayscope::bindings
