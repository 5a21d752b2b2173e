// Bindings for the analyses of one trace: NaNs, health, profile and reproducers. Each call begins a job.
#include <chrono>

#include "core/analysis/diagnosis/health.h"
#include "core/analysis/diagnosis/non_finite.h"
#include "core/analysis/diagnosis/profile.h"
#include "core/analysis/diagnosis/reproducer.h"
#include "wasm/bindings/trace.h"

namespace relayscope::bindings {
namespace {

/// An analysis under way. It holds the trace, which may be disposed of meanwhile.
struct JobHandle {
  struct State {
    std::shared_ptr<Trace> trace;
    Task<val> task;
    TaskProgress progress{};
  };

  JobHandle(const TraceHandle& handle, Task<val> task) : state(new State{handle.trace, std::move(task)}) {}

  std::shared_ptr<State> state;
};

/// Works for about that long, and tells whether it has finished. It then cannot go on.
bool advance(const JobHandle& handle, double milliseconds) {
  JobHandle::State& job = *handle.state;
  const auto start = std::chrono::steady_clock::now();
  while (!job.task.step(job.progress)) {
    const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
    if (taken.count() >= milliseconds) return false;
  }
  job.progress = {job.progress.total, job.progress.total};
  return true;
}

val progress(const JobHandle& handle) {
  const auto [done, total, node] = handle.state->progress;
  const val name = node == kNoId ? val::null() : val(handle.state->trace->plan().model->names().nameOf(node));
  return objectOf({{"done", done}, {"total", total}, {"name", name}});
}

val result(const JobHandle& handle) { return handle.state->task.result(); }

template <class T>
Task<val> described(Task<T> task, val (*describeResult)(const T&)) {
  const T found = co_await task;
  co_return describeResult(found);
}

val describe(const Subject& subject) {
  return objectOf({{"name", subject.name}, {"layer", subject.layer}, {"op", subject.op}, {"title", subject.title}});
}

val describeElement(const NonFiniteElement& element) {
  const auto describeOperand = [](const NonFiniteElement::Operand& operand) {
    val described = objectOf({{"name", operand.name}, {"index", operand.index}, {"value", operand.value}});
    if (operand.layer) described.set("layer", *operand.layer);
    return described;
  };
  return objectOf({{"subject", describe(element.subject)},
                   {"op", element.op},
                   {"round", element.round},
                   {"field", element.field},
                   {"inside", element.isInside},
                   {"dtype", toString(element.dtype)},
                   {"index", element.index},
                   {"value", element.value},
                   {"count", element.count},
                   {"size", element.size},
                   {"cause", element.cause},
                   {"operands", arrayOf(element.operands, describeOperand)},
                   {"usedBy", element.user}});
}

val describeWrong(const std::optional<WrongElement>& element) {
  if (!element) return val::null();
  return objectOf({{"index", element->index}, {"value", element->value}, {"expected", element->expected}});
}

val describeSwallowed(const SwallowedValue& swallowed) {
  const auto describeOutput = [](const DependentOutput& output) {
    return objectOf({{"name", output.name},
                     {"count", output.count},
                     {"size", output.size},
                     {"element", describeWrong(output.worst)}});
  };
  return objectOf({{"subject", describe(swallowed.subject)},
                   {"round", swallowed.round},
                   {"element", describeWrong(swallowed.element)},
                   {"outputs", arrayOf(swallowed.outputs, describeOutput)}});
}

val describeReport(const std::optional<NonFiniteReport>& report) {
  if (!report) return val::null();
  const auto describeHarmless = [](const HarmlessInfinity& infinity) {
    return objectOf({{"name", infinity.name}, {"purpose", infinity.purpose}, {"endsAt", infinity.absorber}});
  };
  return objectOf({{"element", describeElement(report->element)},
                   {"origins", arrayOf(report->origins, describeElement)},
                   {"harmless", arrayOf(report->harmless, describeHarmless)},
                   {"reachesOutput", report->reachesOutput},
                   {"swallowed", report->swallowed ? describeSwallowed(*report->swallowed) : val::null()},
                   {"benign", report->isBenign()}});
}

val describeHealth(const Health& health) {
  const auto describeDead = [](const DeadChannels& entry) {
    return objectOf({{"subject", describe(entry.subject)},
                     {"axis", entry.axis},
                     {"channels", entry.channels},
                     {"total", entry.total}});
  };
  const auto describeSaturated = [](const Saturation& entry) {
    return objectOf({{"subject", describe(entry.subject)},
                     {"dtype", toString(entry.dtype)},
                     {"low", entry.low},
                     {"high", entry.high},
                     {"size", entry.size}});
  };
  const auto describeOverflow = [](const HalfOverflow& entry) {
    return objectOf({{"subject", describe(entry.subject)},
                     {"count", entry.count},
                     {"size", entry.size},
                     {"largest", entry.largest},
                     {"index", entry.index},
                     {"inherited", entry.inherited}});
  };
  return objectOf({{"dead", arrayOf(health.dead, describeDead)},
                   {"saturated", arrayOf(health.saturated, describeSaturated)},
                   {"float16", arrayOf(health.overflows, describeOverflow)}});
}

val describeProfile(const std::vector<ProfileRow>& rows) {
  return arrayOf(rows, [](const ProfileRow& row) {
    return objectOf({{"name", row.name},
                     {"op", row.op},
                     {"within", row.within},
                     {"calls", row.calls},
                     {"kernel", row.kernel},
                     {"ms", row.milliseconds},
                     {"share", row.share},
                     {"fusedInto", row.fusedInto},
                     {"multiplyAdds", row.cost.multiplyAdds},
                     {"operations", row.cost.operations},
                     {"counted", row.cost.isCounted},
                     {"bytesRead", row.cost.bytesRead},
                     {"bytesWritten", row.cost.bytesWritten}});
  });
}

/// The record has the inputs, and then the result.
val describeReproducer(const Reproducer& cut) {
  Record values = recordOf(cut.inputs);
  values.entries.emplace_back(cut.name, cut.result);
  return objectOf({{"text", cut.text}, {"values", val(std::move(values))}, {"model", cut.model}});
}

JobHandle first(const TraceHandle& handle, bool nodes) {
  return {handle, described(firstNonFinite(*handle.trace, nodes), toJs<std::optional<std::string>>)};
}

JobHandle explain(const TraceHandle& handle, bool nodes) {
  return {handle, described(explainNonFinite(*handle.trace, nodes), describeReport)};
}

JobHandle health(const TraceHandle& handle, double saturation, bool nodes) {
  return {handle, described(healthOf(*handle.trace, saturation, nodes), describeHealth)};
}

JobHandle profile(const TraceHandle& handle, bool nodes) {
  return {handle, described(profileOf(*handle.trace, nodes), describeProfile)};
}

JobHandle reproduce(const TraceHandle& handle, const std::string& name, const val& from, const val& round, bool nodes,
                    bool wantsModel) {
  ReproducerRequest request{name, nodesFrom(handle.model(), from), fromJs<std::optional<size_t>>(round), nodes,
                            wantsModel};
  return {handle, described(cutReproducer(*handle.trace, std::move(request)), describeReproducer)};
}

}  // namespace

EMSCRIPTEN_BINDINGS(diagnosis) {
  emscripten::class_<JobHandle>("Job")
      .function("advance", exposed<advance>)
      .function("progress", exposed<progress>)
      .function("result", exposed<result>);
  emscripten::function("firstNonFinite", exposed<first>);
  emscripten::function("explainNonFinite", exposed<explain>);
  emscripten::function("healthOf", exposed<health>);
  emscripten::function("profileOf", exposed<profile>);
  emscripten::function("cutReproducer", exposed<reproduce>);
}

}  // namespace relayscope::bindings
