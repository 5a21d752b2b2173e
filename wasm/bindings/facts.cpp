// Bindings for what the core works out about nodes and tensors: users, roles, layout, quantisation and statistics.
#include "core/analysis/statistics.h"
#include "core/facts/roles.h"
#include "core/model/queries.h"
#include "core/run/trace_facts.h"
#include "wasm/bindings/trace.h"

namespace relayscope::bindings {
namespace {

std::string layerNameOf(const Model& model, NodeId id) {
  const Layer* layer = model.layers().of(id);
  return layer != nullptr ? layer->name : model.names().nameOf(id);
}

std::string_view wordFor(Role::Kind kind) {
  if (kind == Role::Kind::Data || kind == Role::Kind::Index) return "data";
  return kind == Role::Kind::Weight ? "weight" : "adjustment";
}

val parameterUses(const Model& model) {
  const std::vector<NodeId>& parameters = model.program().parameters;
  const std::vector<Role> roles = findRoles(model.program(), model.deductions(), parameters);
  size_t next = 0;
  return arrayOf(parameters, [&](NodeId id) {
    const auto binding = model.bindings().find(id);
    return objectOf({{"name", model.names().nameOf(id)},
                     {"use", wordFor(roles[next++].kind)},
                     {"isOpen", binding == model.bindings().end() || binding->second.generated}});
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
