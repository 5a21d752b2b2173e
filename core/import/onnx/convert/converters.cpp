// Finds a node's converter, and prepares the inputs for it.
#include "core/import/onnx/convert/converters.h"

#include <algorithm>

#include "core/import/onnx/read/tensors.h"

namespace relayscope::onnx {
namespace {

const Converter* findConverter(const NodeProto& proto) {
  static const auto table = [] {
    std::map<std::string_view, const Converter*> all;
    for (const Converters family : {activationConverters(),
                                    attentionConverters(),
                                    controlConverters(),
                                    convolutionConverters(),
                                    creationConverters(),
                                    einsumConverters(),
                                    indexingConverters(),
                                    lossConverters(),
                                    mathConverters(),
                                    microsoftAttentionConverters(),
                                    normalizationConverters(),
                                    poolingConverters(),
                                    productConverters(),
                                    quantizationConverters(),
                                    recurrentConverters(),
                                    reductionConverters(),
                                    sequenceConverters(),
                                    shapeConverters(),
                                    signalConverters(),
                                    visionConverters(),
                                    mlConverters(),
                                    groupedAttentionConverters(),
                                    packedWeightConverters()}) {
      for (const Converter& converter : family) all[converter.name] = &converter;
    }
    return all;
  }();
  const auto found = table.find(concat(proto.domain, proto.domain.empty() ? "" : ".", proto.opType));
  return found == table.end() ? nullptr : found->second;
}

/// What onnxruntime's optimiser makes for the layouts and accelerators of the machine that it runs on.
bool isMachineSpecific(const NodeProto& proto) {
  const std::string_view op = proto.opType;
  if (proto.domain == "com.microsoft") return op.starts_with("Nhwc") || op == "QLinearConv" || op == "EPContext";
  return proto.domain == "com.microsoft.nchwc" || proto.domain == "com.ms.internal.nhwc";
}

/// 4-bit integers are held in 8 bits, which only these operators are known to allow for.
void refuseForeignTypes(const NodeProto& proto, const Terms& inputs) {
  const std::string_view op = proto.opType;
  const bool allowsFourBits = op == "DequantizeLinear" || op == "QuantizeLinear" || op == "Identity" || op == "Cast" ||
                              op == "GatherBlockQuantized";
  for (const Term input : inputs) {
    const int64_t type = input ? input.info().foreignType : 0;
    if (type == 0 || (allowsFourBits && isFourBit(type) && input.isTyped())) continue;
    refuse("an input holds ", elementTypeName(type));
  }
}

bool isHalf(DType dtype) { return isFloat(dtype) && bytesPerElement(dtype) == 2; }

Terms convertWith(const Converter& converter, const NodeProto& proto, Terms inputs, const BoundAttributes& attributes,
                  int64_t opset, Scope& scope) {
  const auto first = std::find_if(inputs.begin(), inputs.end(),
                                  [](Term input) { return input && input.isTyped() && isFloat(input.dtype()); });
  const bool widens = converter.precision == kWidened && first != inputs.end() && isHalf(first->dtype());
  const DType narrow = widens ? first->dtype() : DType::Float32;
  for (Term& input : inputs) {
    if (widens) input = widened(input);
  }
  Node node(proto, std::move(inputs), attributes, opset, scope);
  Terms results = converter.several != nullptr ? converter.several(node)
                  : converter.one != nullptr   ? Terms{converter.one(node)}
                                               : Terms{converter.shared(node, converter.op)};
  node.checkCovered(results);
  for (Term& result : results) {
    if (widens && result && (!result.isTyped() || result.dtype() == DType::Float32)) result = cast(result, narrow);
  }
  return results;
}

/// Takes each input of unknown type to be what it probably is, which the run then checks.
bool trustGuesses(Terms& inputs) {
  bool changed = false;
  for (Term& input : inputs) {
    if (!input || !input.type().isUnknown() || !input.info().guess.isTensor()) continue;
    const Type guess = input.info().guess;
    input = call("onnx.expect", {input}, {{"shape", guess.shape()}, {"dtype", guess.dtype()}});
    input.info().deduction.type = guess;
    changed = true;
  }
  return changed;
}

}  // namespace

void refuseMachineSpecific() {
  refuse(
      "onnxruntime saved it for one kind of machine. Open the original model, or save a portable one with "
      "graph_optimization_level at ORT_ENABLE_EXTENDED or lower, on the CPU provider");
}

Attribute countAttribute(int64_t count) { return count > 0 ? Attribute::integer(count) : Attribute(); }

void markComposite(Composite::Kind kind, const Terms& inputs, const Terms& results, Settings settings) {
  std::vector<Expr> given;
  for (const Term input : inputs) given.push_back(input ? input.expr() : nullptr);
  results[0].expr()->origin.composite =
      std::make_shared<const Composite>(kind, given, exprsOf(results), attributesOf(settings));
}

Term widened(Term term) { return term && isHalf(term.dtype()) ? cast(term, DType::Float32) : term; }

Terms runConverter(const NodeProto& proto, const Terms& inputs, const BoundAttributes& attributes, int64_t opset,
                   Scope& scope) {
  const Converter* converter = findConverter(proto);
  if (isMachineSpecific(proto)) refuseMachineSpecific();
  if (converter == nullptr) refuse();
  refuseForeignTypes(proto, inputs);
  Terms trusted = inputs;
  try {
    return convertWith(*converter, proto, inputs, attributes, opset, scope);
  } catch (const Refusal& refusal) {
    // Converting subgraphs twice at each level of nesting would take exponential time.
    const auto holdsGraph = [](const BoundAttribute& attribute) { return !attribute.value->graphs.empty(); };
    const bool nests = std::ranges::any_of(attributes, holdsGraph);
    if (!refusal.forWantOfType || nests || !trustGuesses(trusted)) throw;
  }
  return convertWith(*converter, proto, trusted, attributes, opset, scope);
}

}  // namespace relayscope::onnx
