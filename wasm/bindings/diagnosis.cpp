// Bindings for the analyses of one trace: NaNs, health, profile and reproducers.
#include "core/analysis/diagnosis/health.h"
#include "core/analysis/diagnosis/non_finite.h"
#include "core/analysis/diagnosis/profile.h"
#include "core/analysis/diagnosis/reproducer.h"
#include "wasm/bindings/trace.h"

namespace relayscope::bindings {
namespace {

val describe(const Subject& subject) {
  return objectOf({{"name", subject.name}, {"layer", subject.layer}, {"op", subject.op}, {"title", subject.title}});
}

val describeElement(const NonFiniteElement& element) {
  const auto describeOperand = [](const NonFiniteElement::Operand& operand) {
    val described = objectOf({{"name", operand.name}, {"index", operand.index}, {"value", operand.value}});
    if (operand.layer) described.set("layer", *operand.layer);
    return described;
  };
  return objectOf({{"subject", describe(element.subject)},
                   {"op", element.op},
                   {"round", element.round},
                   {"field", element.field},
                   {"inside", element.isInside},
                   {"dtype", toString(element.dtype)},
                   {"index", element.index},
                   {"value", element.value},
                   {"count", element.count},
                   {"size", element.size},
                   {"cause", element.cause},
                   {"operands", arrayOf(element.operands, describeOperand)},
                   {"usedBy", element.user}});
}

val describeWrong(const std::optional<WrongElement>& element) {
  if (!element) return val::null();
  return objectOf({{"index", element->index}, {"value", element->value}, {"expected", element->expected}});
}

val describeSwallowed(const SwallowedValue& swallowed) {
  const auto describeOutput = [](const DependentOutput& output) {
    return objectOf({{"name", output.name},
                     {"count", output.count},
                     {"size", output.size},
                     {"element", describeWrong(output.worst)}});
  };
  return objectOf({{"subject", describe(swallowed.subject)},
                   {"round", swallowed.round},
                   {"element", describeWrong(swallowed.element)},
                   {"outputs", arrayOf(swallowed.outputs, describeOutput)}});
}

std::optional<std::string> first(const TraceHandle& handle, bool nodes) { return firstNonFinite(*handle.trace, nodes); }

val explain(const TraceHandle& handle, bool nodes) {
  const std::optional<NonFiniteReport> report = explainNonFinite(*handle.trace, nodes);
  if (!report) return val::null();
  const auto describeHarmless = [](const HarmlessInfinity& infinity) {
    return objectOf({{"name", infinity.name}, {"purpose", infinity.purpose}, {"endsAt", infinity.absorber}});
  };
  return objectOf({{"element", describeElement(report->element)},
                   {"origins", arrayOf(report->origins, describeElement)},
                   {"harmless", arrayOf(report->harmless, describeHarmless)},
                   {"reachesOutput", report->reachesOutput},
                   {"swallowed", report->swallowed ? describeSwallowed(*report->swallowed) : val::null()},
                   {"benign", report->isBenign()}});
}

val health(const TraceHandle& handle, double saturation, bool nodes) {
  const Health health = healthOf(*handle.trace, saturation, nodes);
  const auto describeDead = [](const DeadChannels& entry) {
    return objectOf({{"subject", describe(entry.subject)},
                     {"axis", entry.axis},
                     {"channels", entry.channels},
                     {"total", entry.total}});
  };
  const auto describeSaturated = [](const Saturation& entry) {
    return objectOf({{"subject", describe(entry.subject)},
                     {"dtype", toString(entry.dtype)},
                     {"low", entry.low},
                     {"high", entry.high},
                     {"size", entry.size}});
  };
  const auto describeOverflow = [](const HalfOverflow& entry) {
    return objectOf({{"subject", describe(entry.subject)},
                     {"count", entry.count},
                     {"size", entry.size},
                     {"largest", entry.largest},
                     {"index", entry.index},
                     {"inherited", entry.inherited}});
  };
  return objectOf({{"dead", arrayOf(health.dead, describeDead)},
                   {"saturated", arrayOf(health.saturated, describeSaturated)},
                   {"float16", arrayOf(health.overflows, describeOverflow)}});
}

val profile(const TraceHandle& handle, bool nodes) {
  return arrayOf(profileOf(*handle.trace, nodes), [](const ProfileRow& row) {
    return objectOf({{"name", row.name},
                     {"op", row.op},
                     {"within", row.within},
                     {"calls", row.calls},
                     {"kernel", row.kernel},
                     {"ms", row.milliseconds},
                     {"share", row.share},
                     {"fusedInto", row.fusedInto},
                     {"multiplyAdds", row.cost.multiplyAdds},
                     {"operations", row.cost.operations},
                     {"counted", row.cost.isCounted},
                     {"bytesRead", row.cost.bytesRead},
                     {"bytesWritten", row.cost.bytesWritten}});
  });
}

/// The record has the inputs, and then the result.
val reproduce(const TraceHandle& handle, const std::string& name, const val& from, const val& round, bool nodes) {
  const Reproducer cut = cutReproducer(
      *handle.trace, {name, nodesFrom(handle.model(), from), fromJs<std::optional<size_t>>(round), nodes});
  Record values = recordOf(cut.inputs);
  values.entries.emplace_back(cut.name, cut.result);
  return objectOf({{"text", cut.text}, {"values", val(std::move(values))}});
}

}  // namespace

EMSCRIPTEN_BINDINGS(diagnosis) {
  emscripten::function("firstNonFinite", exposed<first>);
  emscripten::function("explainNonFinite", exposed<explain>);
  emscripten::function("healthOf", exposed<health>);
  emscripten::function("profileOf", exposed<profile>);
  emscripten::function("cutReproducer", exposed<reproduce>);
}

}  // namespace relayscope::bindings
