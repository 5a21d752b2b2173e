// Bindings for reading a trace.
#include "wasm/bindings/trace.h"

namespace relayscope::bindings {
namespace {

val outputs(const TraceHandle& handle) { return arrayOf(handle.trace->outputs(), lend); }

val get(const TraceHandle& handle, const val& name) {
  return lend(handle.trace->get(targetFrom(handle.model(), name)));
}

bool has(const TraceHandle& handle, const val& name) {
  const NameTable& names = handle.model().names();
  if (!name.isString()) {
    const auto index = name.as<double>();
    const bool isListed = index >= 0 && index < static_cast<double>(names.listed().size());
    return isListed && handle.trace->has(targetFrom(handle.model(), name));
  }
  const std::optional<Target> target = names.tryFind(name.as<std::string>());
  return target && handle.trace->has(*target);
}

val history(const TraceHandle& handle, const val& name) {
  return arrayOf(handle.trace->history(targetFrom(handle.model(), name)), lend);
}

val operands(const TraceHandle& handle, const val& name) {
  const NodeId id = targetFrom(handle.model(), name).node;
  return arrayOf(handle.model().program().nodes[id].arguments,
                 [&](NodeId argument) { return lend(handle.trace->get({argument})); });
}

val nameAt(const TraceHandle& handle, const val& index) {
  return val(handle.model().names().nameOf(targetFrom(handle.model(), index).node));
}

template <std::vector<NodeId> (Trace::*kList)() const>
val namesOf(const TraceHandle& handle) {
  return arrayOf((*handle.trace.*kList)(), [&](NodeId id) { return handle.model().names().nameOf(id); });
}

val warnings(const TraceHandle& handle) { return toJs(handle.trace->warnings); }

size_t recomputed(const TraceHandle& handle) { return handle.trace->recomputed; }

val timings(const TraceHandle& handle) {
  const NameTable& names = handle.model().names();
  return arrayOf(handle.trace->timings, [&](const Timing& timing) {
    val entry = objectOf({{"name", names.nameOf(timing.node)}, {"kernel", timing.kernel}, {"ms", timing.milliseconds}});
    if (timing.step != timing.node) entry.set("fusedInto", names.nameOf(timing.step));
    return entry;
  });
}

}  // namespace

Target targetFrom(const Model& model, const val& name) {
  if (name.isString()) return model.names().find(name.as<std::string>());
  const std::vector<NodeId>& listed = model.names().listed();
  const auto index = name.as<double>();
  if (index < 0 || index >= static_cast<double>(listed.size())) {
    fail(ErrorCode::Name, "there is no node at index ", index, ": the model has ", countOf(listed.size(), "node"));
  }
  return {listed[static_cast<size_t>(index)]};
}

std::vector<NodeId> nodesFrom(const Model& model, const val& names) {
  std::vector<NodeId> ids;
  for (const val& name : itemsOf(names)) ids.push_back(targetFrom(model, name).node);
  return ids;
}

EMSCRIPTEN_BINDINGS(trace) {
  emscripten::class_<TraceHandle>("Trace")
      .function("outputs", exposed<outputs>)
      .function("get", exposed<get>)
      .function("has", exposed<has>)
      .function("history", exposed<history>)
      .function("operands", exposed<operands>)
      .function("nameAt", exposed<nameAt>)
      .function("names", exposed<namesOf<&Trace::readable>>)
      .function("executed", exposed<namesOf<&Trace::executed>>)
      .function("generated", exposed<namesOf<&Trace::generated>>)
      .function("warnings", exposed<warnings>)
      .function("recomputed", exposed<recomputed>)
      .function("timings", exposed<timings>);
}

}  // namespace relayscope::bindings
