// Bindings for what the core works out about nodes and tensors: users, roles, layout, quantisation and statistics.
#include <array>

#include "core/analysis/statistics.h"
#include "core/model/parameter_uses.h"
#include "core/model/queries.h"
#include "core/run/trace_facts.h"
#include "wasm/bindings/trace.h"

namespace relayscope::bindings {
namespace {

std::string layerNameOf(const Model& model, NodeId id) {
  const Layer* layer = model.layers().of(id);
  return layer != nullptr ? layer->name : model.names().nameOf(id);
}

val parameterUses(const Model& model) {
  static constexpr std::array<std::string_view, 3> kWords = {"data", "weight", "adjustment"};
  const std::map<NodeId, ParameterUse> uses = usesOf(model);
  return arrayOf(model.program().parameters, [&](NodeId id) {
    const ParameterUse& use = uses.at(id);
    return objectOf({{"name", model.names().nameOf(id)},
                     {"use", kWords[static_cast<size_t>(use.kind)]},
                     {"isOpen", use.isOpen},
                     {"isInput", use.isInput}});
  });
}

val parameterUsesIn(const TraceHandle& handle) { return parameterUses(handle.model()); }

val layoutOf(const TraceHandle& handle, const val& name) {
  const LayoutFacts::Fact* found = layoutIn(*handle.trace, targetFrom(handle.model(), name));
  if (found == nullptr) return val::null();
  return objectOf({{"layout", found->letters}, {"source", layerNameOf(handle.model(), found->source)}});
}

val quantizationOf(const TraceHandle& handle, const val& name) {
  const auto found = quantizationIn(*handle.trace, targetFrom(handle.model(), name));
  if (!found) return val::null();
  return objectOf({{"tensors", lend(Value::tuple(std::vector{found->scale, found->zeroPoint}))},
                   {"source", layerNameOf(handle.model(), found->source)}});
}

val dequantized(const TraceHandle& handle, const val& name) {
  return lend(dequantizedIn(*handle.trace, targetFrom(handle.model(), name)));
}

val describeStatistics(const Value& value) {
  const Statistics statistics = statisticsOf(flattenValue(value));
  return objectOf({{"min", statistics.min},
                   {"max", statistics.max},
                   {"mean", statistics.mean},
                   {"std", statistics.deviation},
                   {"zeros", statistics.zeros},
                   {"nans", statistics.nans},
                   {"infs", statistics.infinities},
                   {"histogram", statistics.histogram}});
}

val statsOfNode(const TraceHandle& handle, const val& name) {
  return describeStatistics(handle.trace->get(targetFrom(handle.model(), name)));
}

val statsOfTensor(const NamedValues& record) { return describeStatistics(record.at(0).second); }

}  // namespace

EMSCRIPTEN_BINDINGS(facts) {
  emscripten::function("usersOf", exposed<usersOf>);
  emscripten::function("parameterUses", exposed<parameterUses>);
  emscripten::function("parameterUsesIn", exposed<parameterUsesIn>);
  emscripten::function("layoutOf", exposed<layoutOf>);
  emscripten::function("quantizationOf", exposed<quantizationOf>);
  emscripten::function("dequantized", exposed<dequantized>);
  emscripten::function("statsOfNode", exposed<statsOfNode>);
  emscripten::function("statsOfTensor", exposed<statsOfTensor>);
}

}  // namespace relayscope::bindings
