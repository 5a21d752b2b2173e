// Bindings for lowering a model, and for scheduling and evaluating one of its kernels.
#include <algorithm>

#include "core/backend/loops/evaluate/bytecode.h"
#include "core/backend/loops/kernels.h"
#include "core/base/suggest.h"
#include "wasm/bindings/marshal.h"
#include "wasm/bindings/model.h"

namespace relayscope::bindings {
namespace {

using loops::Compute;
using loops::Listing;
using loops::LoopKind;
using loops::ModelKernel;
using loops::ScheduledCompute;
using loops::StageSchedule;

val namesOf(const Model& model, const std::vector<NodeId>& ids) {
  return arrayOf(ids, [&](NodeId id) { return model.names().nameOf(id); });
}

val describeListing(const Model& model, const Listing& listing) {
  val description = val::object();
  description.set("text", listing.text);
  description.set("lines", arrayOf(listing.linesOf, [&](const auto& entry) {
                    val pair = val::array();
                    pair.set(0, model.names().nameOf(entry.first));
                    pair.set(1, arrayOf(entry.second, [](uint32_t line) { return line; }));
                    return pair;
                  }));
  return description;
}

val describeArray(const loops::Array* array) {
  val description = describeType(Type::tensor(array->dtype, array->shape));
  description.set("name", array->name);
  return description;
}

val describeInputs(const Model& model, const ModelKernel& kernel, const Compute& compute) {
  val inputs = val::array();
  const std::vector<loops::InputSource> sources = sourcesOf(model, kernel);
  for (size_t i = 0; i < sources.size(); ++i) {
    if (compute.inputs[i]->literal) continue;
    val input = describeArray(compute.inputs[i]);
    input.set("node", sources[i].name.empty() ? val::null() : val(sources[i].name));
    inputs.call<void>("push", input);
  }
  return inputs;
}

void describeLoops(const Model& model, const ModelKernel& kernel, val& description) {
  const Compute compute = loops::lowerKernel(model, kernel);
  val listings = val::array();
  listings.call<void>("push", describeListing(model, printCompute(compute)));
  for (const loops::LoweringStep step :
       {loops::LoweringStep::Plain, loops::LoweringStep::Inlined, loops::LoweringStep::Scheduled}) {
    listings.call<void>("push",
                        describeListing(model, printFunction(loops::buildFunction({compute, step}), kernel.name)));
  }
  val external = val::array();
  for (const loops::Stage& stage : compute.stages) {
    if (!stage.external) continue;
    val call = val::object();
    call.set("node", model.names().nameOf(stage.nodes[0]));
    call.set("op", stage.external->call->symbol);
    external.call<void>("push", call);
  }
  description.set("listings", listings);
  description.set("inputs", describeInputs(model, kernel, compute));
  description.set("outputs", arrayOf(compute.outputs, describeArray));
  description.set("external", external);
}

val lowerModel(const ModelHandle& handle) {
  return guarded([&] {
    const Model& model = handle.model();
    return arrayOf(loops::findKernels(model), [&](const ModelKernel& kernel) {
      val description = val::object();
      description.set("name", kernel.name);
      description.set("nodes", namesOf(model, kernel.nodes.members));
      description.set("callers", namesOf(model, kernel.callers));
      try {
        describeLoops(model, kernel, description);
      } catch (const Error& error) {
        if (error.code == ErrorCode::Internal) throw;
        description.set("note", error.message);
      }
      return description;
    });
  });
}

ModelKernel kernelNamed(const Model& model, const std::string& name) {
  std::vector<std::string> names;
  for (ModelKernel& kernel : loops::findKernels(model)) {
    if (kernel.name == name) return std::move(kernel);
    names.push_back(kernel.name);
  }
  const std::string advice = didYouMean(name, names);
  fail(ErrorCode::Name, "no kernel is named \"", name, "\"",
       advice.empty() ? "; the model has " + listSome(names) : advice);
}

void applyChange(ScheduledCompute& scheduled, const val& change) {
  StageSchedule& stage = scheduled.find(change["stage"].as<std::string>());
  std::vector<size_t> places;
  for (const std::string& loop : stringsFrom(change["loops"])) places.push_back(stage.find(loop));
  const auto action = change["action"].as<std::string>();
  if (action == "split") return stage.split(places[0], static_cast<int64_t>(change["factor"].as<double>()));
  if (action == "fuse") return stage.fuse(places[0], places[1]);
  if (action == "reorder") return stage.reorder(places);
  stage.mark(places[0], action == "unroll" ? LoopKind::Unrolled : LoopKind::Vectorized);
}

ScheduledCompute scheduleOf(const Model& model, const ModelKernel& kernel, const val& recipe) {
  ScheduledCompute scheduled(loops::lowerKernel(model, kernel),
                             static_cast<loops::LoweringStep>(recipe["step"].as<int>()));
  for (const val& change : itemsOf(recipe["changes"])) applyChange(scheduled, change);
  return scheduled;
}

val describeLoop(const loops::Loop& loop) {
  constexpr const char* kKinds[] = {"serial", "unrolled", "vectorized"};
  val description = val::object();
  description.set("name", loop.variable->name);
  description.set("extent", static_cast<double>(loop.extent()));
  description.set("reduces", loop.reduces);
  description.set("kind", std::string(kKinds[static_cast<size_t>(loop.kind)]));
  return description;
}

val describeSchedule(const ModelHandle& handle, const val& recipe) {
  return guarded([&] {
    const Model& model = handle.model();
    const ModelKernel kernel = kernelNamed(model, recipe["kernel"].as<std::string>());
    const ScheduledCompute scheduled = scheduleOf(model, kernel, recipe);
    val stages = val::array();
    for (const StageSchedule& schedule : scheduled.stages) {
      if (schedule.stage.external) continue;
      val stage = val::object();
      stage.set("name", schedule.stage.output->name);
      stage.set("loops", arrayOf(schedule.loops, describeLoop));
      stages.call<void>("push", stage);
    }
    val description = val::object();
    description.set("inputs", describeInputs(model, kernel, scheduled.compute));
    description.set("stages", stages);
    description.set("listing", describeListing(model, printFunction(buildFunction(scheduled), kernel.name)));
    return description;
  });
}

/// The keys of `given` are all names of placeholders.
Tensor inputFor(const loops::Array& array, const loops::InputSource& source, const NamedValues& given) {
  const Type type = Type::tensor(array.dtype, array.shape);
  for (const auto& [name, value] : given) {
    if (name != array.name) continue;
    if (!value.hasType(type)) fail(ErrorCode::Binding, name, " is ", type, ", but is given ", value.type());
    return value.tensor();
  }
  if (!source.value || !Value(source.value).hasType(type)) {
    fail(ErrorCode::MissingValue, "no value for ", array.name, ", which is ", source.name, " in the model");
  }
  return source.value;
}

val runSchedule(const ModelHandle& handle, const val& recipe, const Record& given) {
  return guarded([&] {
    const ModelKernel kernel = kernelNamed(handle.model(), recipe["kernel"].as<std::string>());
    const ScheduledCompute scheduled = scheduleOf(handle.model(), kernel, recipe);
    std::vector<Tensor> inputs;
    for (const loops::InputSource& source : sourcesOf(handle.model(), kernel)) {
      inputs.push_back(inputFor(*scheduled.compute.inputs[inputs.size()], source, given.entries));
    }
    return arrayOf(loops::Executable(buildFunction(scheduled)).run(inputs), show);
  });
}

}  // namespace

EMSCRIPTEN_BINDINGS(lower) {
  emscripten::function("lowerModel", &lowerModel);
  emscripten::function("describeSchedule", &describeSchedule);
  emscripten::function("runSchedule", &runSchedule);
}

}  // namespace relayscope::bindings
