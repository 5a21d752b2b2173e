// Bindings for deriving models from models, and for asking how two are related.
#include <array>

#include "core/ir/equality.h"
#include "core/passes/cut.h"
#include "core/passes/fate.h"
#include "core/passes/lineage.h"
#include "core/passes/runner.h"
#include "wasm/bindings/forms.h"
#include "wasm/bindings/marshal.h"
#include "wasm/bindings/model.h"

namespace relayscope::bindings {
namespace {

constexpr double kEqualWithin = 1e-5;

val describe(PassResult result) {
  val description = val::object();
  description.set("model", ModelHandle(std::move(result.model)));
  description.set("changed", result.changed);
  return description;
}

val listPasses() {
  return guarded([] {
    return arrayOf(allPasses(), [](const Pass& pass) {
      val description = val::object();
      description.set("name", std::string(pass.name));
      description.set("summary", std::string(pass.summary));
      description.set("optLevel", pass.level);
      description.set("options", arrayOf(parseAttributeSpecs(pass.options), [](const AttributeSpec& spec) {
                        val option = val::object();
                        option.set("name", spec.name);
                        option.set("default", toString(spec.fallback));
                        return option;
                      }));
      return description;
    });
  });
}

val passesAt(int level) {
  return guarded([&] { return stringsOf(pipelineAt(level)); });
}

val apply(const ModelHandle& handle, const std::string& pass, const val& options, int level) {
  return guarded([&] {
    return describe(applyPass(handle.model(), pass, {.level = level, .options = attributesFromForm(options)}));
  });
}

val bindParameters(const ModelHandle& handle, const val& inputs) {
  return guarded([&] { return describe(withParametersAsConstants(handle.model(), stringsFrom(inputs))); });
}

val callsOf(const ModelHandle& handle) {
  return guarded([&] { return val(countCalls(handle.model().program().module)); });
}

val copyModel(const ModelHandle& handle) {
  return guarded([&] { return val(handle); });
}

val succeed(const ModelHandle& handle, const ModelHandle& successor) {
  return guarded([&] {
    return val(ModelHandle(handle.model().succeeded(successor.model().program().module, successor.model().warnings())));
  });
}

val addOutputs(const ModelHandle& handle, const val& names) {
  return guarded([&] { return val(ModelHandle(withOutputs(handle.model(), stringsFrom(names)))); });
}

val sliceModel(const ModelHandle& handle, const val& from, const val& to) {
  return guarded([&] { return val(ModelHandle(slice(handle.model(), stringsFrom(from), stringsFrom(to)))); });
}

val modelsEqual(const ModelHandle& left, const ModelHandle& right) {
  return guarded([&] {
    const Model first = left.model().declared();
    const Model second = right.model().declared();
    return val(structurallyEqual(first.program().module, second.program().module, kEqualWithin));
  });
}

val sources(const ModelHandle& handle, const std::string& name) {
  return guarded([&] {
    return arrayOf(sourcesOf(handle.model(), handle.model().findNode(name)), [](const SourceNode& source) {
      val description = val::object();
      description.set("id", static_cast<double>(source.serial));
      description.set("name", source.name);
      description.set("holdsValue", source.holdsValue);
      return description;
    });
  });
}

val fate(const ModelHandle& handle, const std::string& name, const ModelHandle& later) {
  return guarded([&] {
    static constexpr std::array<const char*, 5> kKinds = {"kept", "rewritten", "fused", "folded", "removed"};
    const Fate found = fateOf(handle.model(), handle.model().findNode(name), later.model());
    const auto nameOf = [&](NodeId id) { return id == kNoId ? val::null() : val(later.model().names().nameOf(id)); };
    val description = val::object();
    description.set("kind", val(kKinds[static_cast<size_t>(found.kind)]));
    description.set("nodes", arrayOf(found.nodes, nameOf));
    description.set("holder", nameOf(found.holder));
    description.set("kernels", arrayOf(found.kernels, nameOf));
    return description;
  });
}

}  // namespace

EMSCRIPTEN_BINDINGS(passes) {
  emscripten::function("listPasses", &listPasses);
  emscripten::function("passesAt", &passesAt);
  emscripten::function("applyPass", &apply);
  emscripten::function("bindParameters", &bindParameters);
  emscripten::function("countCalls", &callsOf);
  emscripten::function("copyModel", &copyModel);
  emscripten::function("succeedModel", &succeed);
  emscripten::function("withOutputs", &addOutputs);
  emscripten::function("sliceModel", &sliceModel);
  emscripten::function("modelsEqual", &modelsEqual);
  emscripten::function("sourcesOf", &sources);
  emscripten::function("fateOf", &fate);
}

}  // namespace relayscope::bindings
