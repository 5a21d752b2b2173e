// Bindings for running a model.
#include "core/run/run.h"

#include <malloc.h>

#include "wasm/bindings/marshal.h"
#include "wasm/bindings/trace.h"

namespace relayscope::bindings {
namespace {

struct RunHandle {
  std::shared_ptr<Run> run;
};

const Backend* fastBackend = nullptr;

void start(size_t threads) { fastBackend = &simdBackend(threads); }

double bytesInUse() { return static_cast<double>(mallinfo().uordblks); }

Wanted wantedFrom(const Model& model, const val& options) {
  Wanted wanted;
  if (!options["keep"].isNull()) wanted.keep = nodesFrom(model, options["keep"]);
  wanted.keepIfRun = nodesFrom(model, options["keepIfRun"]);
  for (const val& name : itemsOf(options["until"])) {
    wanted.until.push_back(name.isString() ? model.findNode(name.as<std::string>()) : targetFrom(model, name).node);
  }
  return wanted;
}

val beginRun(const ModelHandle& handle, const Record& inputs, const Record& set, const val& options) {
  RunRequest request{.inputs = inputs.entries, .set = set.entries, .wanted = wantedFrom(handle.model(), options)};
  if (!options["fill"].isUndefined()) request.fill = static_cast<uint64_t>(options["fill"].as<int64_t>());
  if (options["fast"].isTrue()) request.backend = fastBackend;
  if (options["loops"].isTrue()) request.backend = &loopsBackend();
  if (options["memory"].isNumber()) request.memory = options["memory"].as<double>();
  if (!options["reuse"].isUndefined()) request.reuse = options["reuse"].as<const TraceHandle&>().trace.get();
  return val(RunHandle{std::make_shared<Run>(*handle.plans, request)});
}

val generated(const RunHandle& handle) {
  const Plan& plan = handle.run->trace()->plan();
  return arrayOf(plan.recipes, [&](const Recipe& recipe) { return plan.program().expr(recipe.parameter).symbol; });
}

void warn(const RunHandle& handle, const std::string& warning) { handle.run->trace()->warnings.push_back(warning); }

val advance(const RunHandle& handle, double milliseconds) {
  return handle.run->advance(milliseconds) ? val(TraceHandle{handle.run->trace()}) : val::undefined();
}

val progress(const RunHandle& handle) {
  const Run& run = *handle.run;
  const NodeId current = run.currentNode();
  const val name = current == kNoId ? val::null() : val(run.trace()->plan().model->names().nameOf(current));
  return objectOf({{"done", run.nodesDone()}, {"total", run.nodeCount()}, {"name", name}});
}

}  // namespace

EMSCRIPTEN_BINDINGS(run) {
  emscripten::function("start", exposed<start>);
  emscripten::function("bytesInUse", &bytesInUse);
  emscripten::function("beginRun", exposed<beginRun>);
  emscripten::class_<RunHandle>("Run")
      .function("generated", exposed<generated>)
      .function("warn", &warn)
      .function("advance", exposed<advance>)
      .function("progress", exposed<progress>);
}

}  // namespace relayscope::bindings
