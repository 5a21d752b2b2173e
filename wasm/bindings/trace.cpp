// Bindings for reading a trace.
#include "wasm/bindings/trace.h"

namespace relayscope::bindings {
namespace {

val outputs(const TraceHandle& handle) {
  return guarded([&] { return arrayOf(handle.trace->outputs(), show); });
}

val get(const TraceHandle& handle, const val& name) {
  return guarded([&] { return show(handle.trace->get(targetFrom(handle.model(), name))); });
}

bool has(const TraceHandle& handle, const val& name) {
  const NameTable& names = handle.model().names();
  if (!name.isString())
    return name.as<double>() < static_cast<double>(names.listed().size()) &&
           handle.trace->has(targetFrom(handle.model(), name));
  const std::optional<Target> target = names.tryFind(name.as<std::string>());
  return target && handle.trace->has(*target);
}

val history(const TraceHandle& handle, const val& name) {
  return guarded([&] { return arrayOf(handle.trace->history(targetFrom(handle.model(), name)), show); });
}

val operands(const TraceHandle& handle, const val& name) {
  return guarded([&] {
    const NodeId id = targetFrom(handle.model(), name).node;
    return arrayOf(handle.model().program().nodes[id].arguments,
                   [&](NodeId argument) { return show(handle.trace->get({argument})); });
  });
}

val nameAt(const TraceHandle& handle, const val& index) {
  return guarded([&] { return val(handle.model().names().nameOf(targetFrom(handle.model(), index).node)); });
}

template <std::vector<NodeId> (Trace::*kList)() const>
val namesOf(const TraceHandle& handle) {
  return guarded(
      [&] { return arrayOf((*handle.trace.*kList)(), [&](NodeId id) { return handle.model().names().nameOf(id); }); });
}

val warnings(const TraceHandle& handle) {
  return guarded([&] { return stringsOf(handle.trace->warnings); });
}

val timings(const TraceHandle& handle) {
  return guarded([&] {
    return arrayOf(handle.trace->timings, [&](const Timing& timing) {
      val description = val::object();
      description.set("name", handle.model().names().nameOf(timing.node));
      description.set("kernel", std::string(timing.kernel));
      description.set("ms", timing.milliseconds);
      if (timing.step != timing.node) description.set("fusedInto", handle.model().names().nameOf(timing.step));
      return description;
    });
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
      .function("outputs", &outputs)
      .function("get", &get)
      .function("has", exposed<has>)
      .function("history", &history)
      .function("operands", &operands)
      .function("nameAt", &nameAt)
      .function("names", &namesOf<&Trace::readable>)
      .function("executed", &namesOf<&Trace::executed>)
      .function("generated", &namesOf<&Trace::generated>)
      .function("warnings", &warnings)
      .function("timings", &timings);
}

}  // namespace relayscope::bindings
