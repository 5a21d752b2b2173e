// Fuzzes all that is done with a program once it is loaded: passes, cuts, lowering, source, equality, the analyses and
// comparison. Each may refuse it, but a pass must leave it well formed, and a copy must equal it.
#include "core/analysis/diagnosis/health.h"
#include "core/analysis/diagnosis/non_finite.h"
#include "core/analysis/diagnosis/profile.h"
#include "core/analysis/diagnosis/reproducer.h"
#include "core/backend/loops/kernels.h"
#include "core/builder/assemble.h"
#include "core/compare/comparison.h"
#include "core/export/relay/print.h"
#include "core/export/source/source.h"
#include "core/import/load.h"
#include "core/ir/equality.h"
#include "core/passes/cut.h"
#include "core/passes/fate.h"
#include "core/passes/runner.h"
#include "tests/fuzz/programs.h"

namespace relayscope {
namespace {

/// Null if it is refused, fails or is slow.
std::shared_ptr<Trace> traceOf(const Model& model, const Backend* backend = nullptr) {
  constexpr double kMilliseconds = 100;
  std::shared_ptr<Trace> trace;
  attempt([&] {
    if (!isQuickToRun(model)) return;
    PlanCache plans(model);
    Run run(plans, {.fill = 1, .backend = backend});
    if (run.advance(kMilliseconds)) trace = run.trace();
  });
  return trace;
}

Model afterPass(const Model& model, std::string_view name) {
  try {
    return applyPass(model, name, {}).model;
  } catch (const Error& error) {
    if (error.code == ErrorCode::Limit || error.code == ErrorCode::Memory) throw;
    report(concat(name, " failed: ", error.message), printRelay(model.program().module, {}));
  }
}

void writeAndCopy(const Model& model) {
  javaScriptSource(model);
  pythonSource(model);
  const Module& module = model.program().module;
  builder::Arena arena;
  const Model copy(builder::assemble(arena, arena.mainOf(builder::sourceModuleOf(model))));
  if (!structurallyEqual(module, copy.program().module, 0)) {
    report("its copy differs:\n" + printRelay(copy.program().module, {}), printRelay(module, {}));
  }
}

void lowerKernels(const Model& model) {
  for (const loops::ModelKernel& kernel : loops::findKernels(model)) listKernel(model, kernel);
}

void analyse(Trace& trace, NodeId node) {
  for (const bool nodes : {false, true}) {
    attempt([&] { firstNonFinite(trace, nodes).finish(); });
    attempt([&] { explainNonFinite(trace, nodes).finish(); });
    attempt([&] { healthOf(trace, 0, nodes).finish(); });
    attempt([&] { profileOf(trace, nodes).finish(); });
    attempt(
        [&] { cutReproducer(trace, {trace.plan().model->names().nameOf(node), {}, std::nullopt, nodes}).finish(); });
  }
}

void compareTraces(const std::shared_ptr<Trace>& ours, const std::shared_ptr<Trace>& theirs) {
  if (!ours || !theirs) return;
  attempt([&] {
    compare::Comparison comparison(ours, {.isolate = true});
    comparison.against(theirs);
    while (!comparison.advance()) {
    }
  });
}

/// `choice` picks what is done to only one node, or with only one pass.
void fuzzModel(const Model& model, size_t choice) {
  const std::vector<NodeId>& nodes = model.names().listed();
  if (nodes.empty() || !isQuickToRun(model)) return;
  const NodeId node = nodes[choice % nodes.size()];
  const std::string& name = model.names().nameOf(node);
  attempt([&] { withOutputs(model, {name}); });
  attempt([&] { slice(model, {name}, {}); });
  attempt([&] { slice(model, {}, {name}); });
  writeAndCopy(model);

  std::vector<Model> derived;
  for (const Pass& pass : allPasses()) derived.push_back(afterPass(model, pass.name));
  Model built = derived[choice % derived.size()];
  attempt([&] { built = withParametersAsConstants(built.filled(1, {}), {}).model; });
  if (choice / derived.size() % 2 == 0) built = derived[choice % derived.size()];
  for (const std::string& pass : pipelineAt(3)) built = afterPass(built, pass);
  fateOf(model, name, built);
  writeAndCopy(built);
  lowerKernels(built);

  const std::shared_ptr<Trace> trace = traceOf(model);
  if (!trace) return;
  analyse(*trace, node);
  compareTraces(trace, traceOf(built, &loopsBackend()));
  // Text has no lineage, so its nodes must be searched for.
  compareTraces(trace, traceOf(loadModel(InputFile(asBytes(printRelay(built.program().module, {}))))));
}

}  // namespace
}  // namespace relayscope

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace relayscope;
  attempt([&] { fuzzModel(loadModel(InputFile(Bytes{data, size})), size); });
  return 0;
}
