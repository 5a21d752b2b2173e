// Bindings for listing the operator registry.
#include "wasm/bindings/operators.h"

#include "core/export/source/python_calls.h"
#include "core/ops/operators.h"
#include "wasm/bindings/marshal.h"

namespace relayscope::bindings {
namespace {

/// Does not compile unless there is a word for each value up to the last.
template <auto kLast, size_t kCount>
std::string_view wordIn(decltype(kLast) value, const char* const (&words)[kCount]) {
  static_assert(kCount == static_cast<size_t>(kLast) + 1);
  return words[static_cast<size_t>(value)];
}

std::string_view wordFor(AxisRule value) {
  return wordIn<AxisRule::Other>(value, {"elementwise", "per-channel", "kept", "spatial", "convolved", "contracted",
                                         "reduced", "permuted", "relaid", "reshaped", "other"});
}

std::string_view wordFor(CostRule value) {
  return wordIn<CostRule::Unknown>(
      value, {"free", "per-result", "per-operand", "per-window", "softmax", "given-statistics", "own-statistics",
              "convolution", "transposed-convolution", "winograd", "product", "einsum", "recurrence", "unknown"});
}

std::string_view wordFor(QuantizationRule value) {
  return wordIn<QuantizationRule::Simulates>(
      value, {"none", "keeps", "quantizes", "dequantizes", "requantizes", "accumulates", "rounds", "simulates"});
}

std::string_view wordFor(Fusion value) {
  if (value == Fusion::Opaque) return "opaque";
  return wordIn<Fusion::OutputFusable>(value, {"elementwise", "broadcast", "injective", "reduction", "output-fusable"});
}

val describeAttribute(const AttributeSpec& spec) {
  std::string type(wordIn<AttributeType::Any>(spec.type, {"bool", "int", "float", "string", "dtype", "any"}));
  for (size_t i = 0; i < spec.listDepth; ++i) type += "[]";
  return objectOf({{"name", spec.name},
                   {"type", type},
                   {"required", spec.required},
                   {"default", spec.required ? val::null() : val(toString(spec.fallback))}});
}

val describeOperator(const std::string& name) {
  const Operator& op = *operators().find(name);
  const std::string python = source::describePythonDifferences(op);
  return objectOf({
      {"name", name},
      {"family", wordForFamily(op.traits.family)},
      {"operands", op.operands.size()},
      {"optionalOperands", op.operands.optional()},
      {"roles", arrayOf(op.operands, wordForRole)},
      {"axes", wordFor(op.traits.axes)},
      {"cost", wordFor(op.traits.cost)},
      {"quantization", wordFor(op.traits.quantization)},
      {"fusion", wordFor(op.fusion)},
      {"attributes", arrayOf(op.specs(), describeAttribute)},
      {"python", python.empty() ? val::null() : val(python)},
  });
}

val listOperators() { return arrayOf(operators().names(), describeOperator); }

}  // namespace

std::string_view wordForFamily(Family value) {
  return wordIn<Family::Other>(value,
                               {"convolution",  "product",    "recurrence", "pooling",   "normalization", "softmax",
                                "activation",   "arithmetic", "logic",      "reduction", "scan",          "sorting",
                                "identity",     "movement",   "indexing",   "creation",  "random",        "resampling",
                                "quantization", "detection",  "sequence",   "other"});
}

EMSCRIPTEN_BINDINGS(operators) { emscripten::function("listOperators", exposed<listOperators>); }

}  // namespace relayscope::bindings
