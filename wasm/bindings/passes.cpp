// Bindings for deriving models from models, and for asking how two are related.
#include <array>

#include "core/model/lineage.h"
#include "core/model/queries.h"
#include "core/passes/cut.h"
#include "core/passes/fate.h"
#include "core/passes/runner.h"
#include "wasm/bindings/forms.h"
#include "wasm/bindings/marshal.h"

namespace relayscope::bindings {
namespace {

val describe(const PassResult& result) { return objectOf({{"model", result.model}, {"changed", result.changed}}); }

val describeOption(const AttributeSpec& spec) {
  return objectOf({{"name", spec.name}, {"default", toString(spec.fallback)}});
}

val listPasses() {
  return arrayOf(allPasses(), [](const Pass& pass) {
    return objectOf({{"name", pass.name},
                     {"summary", pass.summary},
                     {"optLevel", pass.level},
                     {"options", arrayOf(parseAttributeSpecs(pass.options), describeOption)}});
  });
}

val apply(const Model& model, const std::string& pass, const val& options, int level) {
  return describe(applyPass(model, pass, {.level = level, .options = attributesFromForm(options)}));
}

val bindParameters(const Model& model, const std::vector<std::string>& inputs) {
  return describe(withParametersAsConstants(model, inputs));
}

size_t callsOf(const Model& model) { return countCalls(model.program().module); }

ModelHandle copyModel(const ModelHandle& handle) { return handle; }

Model succeed(const Model& model, const Model& successor) {
  return model.succeeded(successor.program().module, successor.warnings());
}

val sources(const Model& model, const std::string& name) {
  return arrayOf(sourcesOf(model, model.findNode(name)), [](const SourceNode& source) {
    return objectOf({{"id", source.serial}, {"name", source.name}, {"holdsValue", source.holdsValue}});
  });
}

val fate(const Model& model, const std::string& name, const Model& later) {
  static constexpr std::array<const char*, 5> kKinds = {"kept", "rewritten", "fused", "folded", "removed"};
  const Fate found = fateOf(model, name, later);
  const auto nameOf = [&](NodeId id) { return id == kNoId ? val::null() : val(later.names().nameOf(id)); };
  return objectOf({{"kind", kKinds[static_cast<size_t>(found.kind)]},
                   {"nodes", arrayOf(found.nodes, nameOf)},
                   {"holder", nameOf(found.holder)},
                   {"kernels", arrayOf(found.kernels, nameOf)}});
}

}  // namespace

EMSCRIPTEN_BINDINGS(passes) {
  emscripten::function("listPasses", exposed<listPasses>);
  emscripten::function("passesAt", exposed<pipelineAt>);
  emscripten::function("applyPass", exposed<apply>);
  emscripten::function("bindParameters", exposed<bindParameters>);
  emscripten::function("countCalls", exposed<callsOf>);
  emscripten::function("copyModel", exposed<copyModel>);
  emscripten::function("succeedModel", exposed<succeed>);
  emscripten::function("withOutputs", exposed<withOutputs>);
  emscripten::function("unbind", exposed<&Model::unbound>);
  emscripten::function("sliceModel", exposed<slice>);
  emscripten::function("modelsEqual", exposed<haveEqualPrograms>);
  emscripten::function("sourcesOf", exposed<sources>);
  emscripten::function("fateOf", exposed<fate>);
}

}  // namespace relayscope::bindings
