// Bindings for the measures by which precisions are chosen.
#include "core/analysis/precision/drift.h"
#include "core/analysis/precision/range.h"
#include "wasm/bindings/trace.h"

namespace relayscope::bindings {
namespace {

std::vector<Tensor> tensorsNamed(const TraceHandle& handle, const val& name) {
  return flattenValue(handle.trace->get(targetFrom(handle.model(), name)));
}

val describeDrift(const Drift& drift) {
  return objectOf({{"error", drift.error}, {"predictions", drift.predictions}, {"changed", drift.changed}});
}

val rangeOf(const TraceHandle& handle, const val& name, float low, float high, float tiny) {
  ValueRange range;
  for (const Tensor& tensor : tensorsNamed(handle, name)) range.add(tensor, {low, high, tiny});
  return objectOf({{"min", range.min},
                   {"max", range.max},
                   {"smallest", range.smallest},
                   {"count", range.count},
                   {"overflow", range.overflow},
                   {"underflow", range.underflow}});
}

double driftOfTensor(const TraceHandle& exact, const TraceHandle& rounded, const val& ours, const val& theirs) {
  return measureDrift(tensorsNamed(exact, ours).at(0), tensorsNamed(rounded, theirs).at(0), 1, 0).error;
}

val driftOfOutputs(const NamedValues& exact, const TraceHandle& rounded, size_t batch, const val& classes) {
  const std::vector<Tensor> outputs = rounded.trace->outputs();
  if (outputs.size() != exact.size()) fail(ErrorCode::Type, "the converted model has another number of outputs");
  val drifts = val::array();
  for (size_t i = 0; i < outputs.size(); ++i)
    drifts.set(i, describeDrift(measureDrift(exact[i].second.tensor(), outputs[i], batch, classes[i].as<size_t>())));
  return drifts;
}

}  // namespace

EMSCRIPTEN_BINDINGS(precision) {
  emscripten::function("rangeOf", exposed<rangeOf>);
  emscripten::function("driftOfTensor", exposed<driftOfTensor>);
  emscripten::function("driftOfOutputs", exposed<driftOfOutputs>);
}

}  // namespace relayscope::bindings
