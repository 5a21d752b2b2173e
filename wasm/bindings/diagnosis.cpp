// Bindings for the analyses of one trace: NaNs, health, profile and reproducers.
#include "core/analysis/diagnosis/health.h"
#include "core/analysis/diagnosis/non_finite.h"
#include "core/analysis/diagnosis/profile.h"
#include "core/analysis/diagnosis/reproducer.h"
#include "wasm/bindings/trace.h"

namespace relayscope::bindings {
namespace {

/// Null for no node, and for a literal.
val nameOf(const Model& model, NodeId id) {
  return id == kNoId || model.names().nameOf(id).empty() ? val::null() : val(model.names().nameOf(id));
}

val numbersOf(const std::vector<int64_t>& numbers) {
  return arrayOf(numbers, [](int64_t number) { return static_cast<double>(number); });
}

val objectOf(std::initializer_list<std::pair<const char*, val>> fields) {
  val record = val::object();
  for (const auto& [key, value] : fields) record.set(key, value);
  return record;
}

val first(const TraceHandle& handle) {
  return guarded([&] { return nameOf(handle.model(), firstNonFinite(*handle.trace)); });
}

val describeElement(const Model& model, const NonFiniteElement& finding) {
  const auto describeOperand = [&](const NonFiniteElement::Operand& operand) {
    const val name = nameOf(model, operand.node);
    const bool isField = operand.field && !name.isNull();
    return objectOf({{"name", isField ? val(concat(model.names().nameOf(operand.node), ".", *operand.field)) : name},
                     {"index", numbersOf(operand.element.index)},
                     {"value", val(operand.element.value)}});
  };
  const ExprNode& expr = model.program().expr(finding.node);
  const bool isComputed = expr.kind == ExprKind::Call && finding.cause != "set";
  return objectOf({{"name", nameOf(model, finding.node)},
                   {"op", isComputed ? val(expr.symbol) : val::null()},
                   {"round", finding.repeats ? val(finding.round) : val::null()},
                   {"field", finding.isTuple ? val(finding.element.tensor) : val::null()},
                   {"index", numbersOf(finding.element.index)},
                   {"value", val(finding.element.value)},
                   {"count", val(finding.count)},
                   {"size", val(finding.size)},
                   {"cause", val(std::string(finding.cause))},
                   {"operands", arrayOf(finding.operands, describeOperand)},
                   {"usedBy", nameOf(model, finding.user)}});
}

val explain(const TraceHandle& handle) {
  return guarded([&] {
    const Model& model = handle.model();
    const std::optional<NonFiniteReport> report = explainNonFinite(*handle.trace);
    if (!report) return val::null();
    const auto describeOrigin = [&](const NonFiniteElement& origin) { return describeElement(model, origin); };
    const auto describeAbsorbed = [&](const AbsorbedInfinity& infinity) {
      const bool isLiteral = model.names().nameOf(infinity.origin).empty();
      return objectOf({{"name", nameOf(model, isLiteral ? infinity.holder : infinity.origin)},
                       {"purpose", val(std::string(purposeOf(model.program().expr(infinity.absorber))))},
                       {"endsAt", nameOf(model, infinity.absorber)}});
    };
    return objectOf({{"finding", describeElement(model, report->finding)},
                     {"reachesOutput", val(report->reachesOutput)},
                     {"origins", arrayOf(report->origins, describeOrigin)},
                     {"harmless", arrayOf(report->absorbed, describeAbsorbed)}});
  });
}

val health(const TraceHandle& handle, double saturation) {
  return guarded([&] {
    const Model& model = handle.model();
    const Health health = healthOf(*handle.trace, saturation);
    const auto describeDead = [&](const DeadChannels& entry) {
      std::vector<int64_t> channels;
      for (size_t i = 0; i < entry.dead.size(); ++i) {
        if (entry.dead[i]) channels.push_back(static_cast<int64_t>(i));
      }
      return objectOf({{"name", nameOf(model, entry.node)},
                       {"axis", val(entry.axis)},
                       {"channels", numbersOf(channels)},
                       {"total", val(entry.dead.size())}});
    };
    const auto describeSaturated = [&](const Saturation& entry) {
      return objectOf({{"name", nameOf(model, entry.node)},
                       {"dtype", val(std::string(toString(entry.dtype)))},
                       {"low", val(entry.low)},
                       {"high", val(entry.high)},
                       {"size", val(entry.size)}});
    };
    const auto describeOverflow = [&](const HalfOverflow& entry) {
      return objectOf({{"name", nameOf(model, entry.node)},
                       {"count", val(entry.count)},
                       {"size", val(entry.size)},
                       {"largest", val(entry.largest)},
                       {"index", numbersOf(entry.index)},
                       {"inherited", val(entry.inherited)}});
    };
    return objectOf({{"dead", arrayOf(health.dead, describeDead)},
                     {"saturated", arrayOf(health.saturated, describeSaturated)},
                     {"float16", arrayOf(health.overflows, describeOverflow)}});
  });
}

val profile(const TraceHandle& handle) {
  return guarded([&] {
    const Model& model = handle.model();
    return arrayOf(profileOf(*handle.trace), [&](const NodeProfile& row) {
      return objectOf({{"name", nameOf(model, row.node)},
                       {"op", val(operationName(model.program().expr(row.node)))},
                       {"within", nameOf(model, model.program().nodes[row.node].enclosure)},
                       {"calls", val(row.calls)},
                       {"kernel", val(std::string(row.kernel))},
                       {"ms", val(row.milliseconds)},
                       {"fusedInto", nameOf(model, row.fusedInto)},
                       {"multiplyAdds", val(row.cost.multiplyAdds)},
                       {"operations", val(row.cost.operations)},
                       {"counted", val(row.cost.isCounted)},
                       {"bytesRead", val(row.cost.bytesRead)},
                       {"bytesWritten", val(row.cost.bytesWritten)}});
    });
  });
}

/// The record has the inputs, and then the result.
val reproduce(const TraceHandle& handle, const val& name, const val& from, const val& round) {
  return guarded([&] {
    const Model& model = handle.model();
    std::vector<std::string> starts;
    for (const NodeId id : nodesFrom(model, from)) starts.push_back(model.names().nameOf(id));
    const NodeId node = targetFrom(model, name).node;
    const Reproducer cut =
        cutReproducer(*handle.trace, node, starts, round.isNumber() ? std::optional(round.as<size_t>()) : std::nullopt);
    Record values = recordOf(cut.inputs);
    values.entries.emplace_back(model.names().nameOf(node), cut.result);
    return objectOf({{"text", val(cut.text)}, {"values", val(std::move(values))}});
  });
}

}  // namespace

EMSCRIPTEN_BINDINGS(diagnosis) {
  emscripten::function("firstNonFinite", &first);
  emscripten::function("explainNonFinite", &explain);
  emscripten::function("healthOf", &health);
  emscripten::function("profileOf", &profile);
  emscripten::function("cutReproducer", &reproduce);
}

}  // namespace relayscope::bindings
