// Bindings for what the core works out about nodes and tensors: users, layout, quantisation and statistics.
#include "core/analysis/statistics.h"
#include "core/model/queries.h"
#include "core/run/trace_facts.h"
#include "wasm/bindings/trace.h"

namespace relayscope::bindings {
namespace {

std::string layerNameOf(const Model& model, NodeId id) {
  const Layer* layer = model.layers().of(id);
  return layer != nullptr ? layer->name : model.names().nameOf(id);
}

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
  emscripten::function("layoutOf", exposed<layoutOf>);
  emscripten::function("quantizationOf", exposed<quantizationOf>);
  emscripten::function("dequantized", exposed<dequantized>);
  emscripten::function("statsOfNode", exposed<statsOfNode>);
  emscripten::function("statsOfTensor", exposed<statsOfTensor>);
}

}  // namespace relayscope::bindings
