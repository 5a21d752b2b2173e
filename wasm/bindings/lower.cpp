// Bindings for lowering a model, and for scheduling and evaluating one of its kernels.
#include "core/backend/loops/kernels.h"
#include "core/run/shapes.h"
#include "wasm/bindings/trace.h"

namespace relayscope::bindings {
namespace {

val namesOf(const Model& model, const std::vector<NodeId>& ids) {
  return arrayOf(ids, [&](NodeId id) { return model.names().nameOf(id); });
}

val describeListing(const Model& model, const loops::Listing& listing) {
  const auto describeLines = [&](const auto& entry) {
    return toJs(std::array{toJs(model.names().nameOf(entry.first)), toJs(entry.second)});
  };
  return objectOf({{"text", listing.text}, {"lines", arrayOf(listing.linesOf, describeLines)}});
}

val describeArray(const loops::Array* array) {
  return objectOf({{"name", array->name}}, describeType(Type::tensor(array->dtype, array->shape)));
}

val describeInput(const loops::KernelInput& input) {
  return objectOf({{"node", input.source}}, describeArray(input.array));
}

val describeKernel(const Model& model, const loops::ModelKernel& kernel, const loops::RunShapes* run) {
  const loops::KernelListings listed = listKernel(model, kernel, run);
  const auto describeCall = [&](const loops::Stage& stage) {
    return objectOf({{"node", model.names().nameOf(stage.nodes[0])}, {"op", stage.external->call->symbol}});
  };
  return objectOf({
      {"name", kernel.name},
      {"nodes", namesOf(model, kernel.nodes.members)},
      {"callers", namesOf(model, kernel.callers)},
      {"listings", arrayOf(listed.listings, [&](const loops::Listing& each) { return describeListing(model, each); })},
      {"inputs", arrayOf(listed.inputs, describeInput)},
      {"outputs", arrayOf(listed.compute.outputs, describeArray)},
      {"external", arrayOf(listed.externalCalls, describeCall)},
      {"note", listed.note},
  });
}

val describeKernels(const Model& model, const loops::RunShapes* run) {
  return arrayOf(loops::findKernels(model), [&](const auto& kernel) { return describeKernel(model, kernel, run); });
}

val lowerModel(const Model& model) { return describeKernels(model, nullptr); }

val lowerRun(const TraceHandle& handle) {
  const loops::RunShapes shapes = shapesOf(*handle.trace);
  return describeKernels(handle.model(), &shapes);
}

loops::ScheduledKernel scheduleFrom(const Model& model, const val& recipe) {
  std::vector<loops::ScheduleChange> changes;
  for (const val& change : itemsOf(recipe["changes"])) {
    changes.push_back({change["action"].as<std::string>(), change["stage"].as<std::string>(),
                       stringsFrom(change["loops"]), fromJs<std::optional<int64_t>>(change["factor"]).value_or(0)});
  }
  return {model, loops::findKernel(model, recipe["kernel"].as<std::string>()),
          static_cast<loops::LoweringStep>(recipe["step"].as<int>()), changes};
}

val describeLoop(const loops::Loop& loop) {
  constexpr std::string_view kKinds[] = {"serial", "unrolled", "vectorized"};
  return objectOf({{"name", loop.variable->name},
                   {"extent", loop.extent()},
                   {"reduces", loop.reduces},
                   {"kind", kKinds[static_cast<size_t>(loop.kind)]}});
}

val describeStage(const loops::StageSchedule* schedule) {
  return objectOf({{"name", schedule->stage.output->name}, {"loops", arrayOf(schedule->loops, describeLoop)}});
}

val describeSchedule(const Model& model, const val& recipe) {
  const loops::ScheduledKernel kernel = scheduleFrom(model, recipe);
  return objectOf({{"inputs", arrayOf(kernel.inputs, describeInput)},
                   {"stages", arrayOf(kernel.scheduled.stagesWithLoops(), describeStage)},
                   {"listing", describeListing(model, kernel.listing())}});
}

val runSchedule(const Model& model, const val& recipe, const NamedValues& given) {
  return arrayOf(scheduleFrom(model, recipe).run(given), lend);
}

}  // namespace

EMSCRIPTEN_BINDINGS(lower) {
  emscripten::function("lowerModel", exposed<lowerModel>);
  emscripten::function("lowerRun", exposed<lowerRun>);
  emscripten::function("describeSchedule", exposed<describeSchedule>);
  emscripten::function("runSchedule", exposed<runSchedule>);
}

}  // namespace relayscope::bindings
