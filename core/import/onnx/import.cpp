// Assembles the module around the converted main graph.
#include "core/import/onnx/import.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "core/import/onnx/numbering.h"
#include "core/import/onnx/order.h"
#include "core/import/onnx/read/tensors.h"
#include "core/import/onnx/scope.h"
#include "core/ir/indexed_graph.h"

namespace relayscope {
namespace onnx {
namespace {

constexpr int64_t kNewestOpset = 29;

/// The named values that the program does not compute, without those that others of them lead to.
std::vector<Expr> sideValuesOf(const Expr& function, const std::vector<Expr>& named) {
  std::unordered_set<const ExprNode*> reached;
  const auto reach = [&](const Expr& root) {
    for (std::vector<const ExprNode*> stack = {root.get()}; !stack.empty();) {
      const ExprNode* node = stack.back();
      stack.pop_back();
      if (!reached.insert(node).second) continue;
      for (const Expr& operand : node->operands) stack.push_back(operand.get());
    }
  };
  reach(function);
  std::vector<Expr> side;
  for (auto value = named.rbegin(); value != named.rend(); ++value) {
    if (reached.contains(value->get())) continue;
    side.push_back(*value);
    reach(*value);
  }
  return {side.rbegin(), side.rend()};
}

/// Gives an output's open extents their declared names. Declared numbers are too often stale to be passed on.
void stateOutputType(Term output, const ValueInfoProto& info) {
  const Type declared = declaredType(info);
  if (declared.labels().empty() || output.expr()->kind == ExprKind::Var || output.isStatic()) return;
  const Type deduced = output.isTyped() ? output.type() : withOpenExtents(declared);
  std::vector<std::string> labels = declared.labels();
  if (deduced.shape().size() != labels.size()) return;
  for (size_t axis = 0; axis < labels.size(); ++axis) {
    if (deduced.shape()[axis] != kAnyExtent) labels[axis].clear();
  }
  output.expr()->origin.statedType = Type::tensor(deduced.dtype(), deduced.shape(), labels);
}

/// None if an output is a sequence whose length only a run can tell.
std::vector<std::string> outputNamesOf(const GraphProto& graph, const Terms& outputs) {
  std::vector<std::string> names;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Type& type = outputs[i].type();
    if (type.isUnknown() && graph.outputs[i].compound && !outputs[i].info().blocked) return {};
    if (!type.isTuple()) names.emplace_back(graph.outputs[i].name);
    for (size_t part = 0; part < type.parts().size(); ++part) names.push_back(concat(graph.outputs[i].name, '.', part));
  }
  return names;
}

void warnOfNewOpset(const ModelProto& model, Warnings& warnings) {
  const auto opset = model.opsets.find("");
  if (opset == model.opsets.end() || opset->second <= kNewestOpset) return;
  warnings.push_back(concat("the model uses ONNX opset ", opset->second, "; its operators are run as opset ",
                            kNewestOpset, ", the newest known here, defines them"));
}

struct Imported : ImportedOnnx {
  bool canRun;
  bool leftDefaultsOpen;
};

/// Without numbers.
Imported importWith(Bytes file, const ModelProto& model, const OnnxOptions& options, Defaults defaults) {
  Import import(model, options, defaults);
  Scope scope(import);
  const Terms outputs = scope.convert(model.graph, import.parameters.addInputs());
  for (size_t i = 0; i < outputs.size(); ++i) stateOutputType(outputs[i], model.graph.outputs[i]);
  const Term result = outputs.size() == 1 ? outputs[0] : import.builder.tuple(outputs);

  LoadedModule loaded;
  Module& module = loaded.module;
  module.functions.push_back({"main", makeFunction(import.parameters.finish(loaded), result.expr())});
  module.sideValues = sideValuesOf(module.main(), import.named);
  module.outputNames = outputNamesOf(model.graph, outputs);
  import.layers.finish(module);
  warnOfNewOpset(model, loaded.warnings);
  const auto source = std::make_shared<SourceFile>(SourceFile{.tensors = scope.tensors(), .module = module});
  keepSkeleton(file, import.parameters.tensorsRead(), *source);
  const bool canRun = std::ranges::none_of(outputs, [](Term output) { return output.info().blocked; });
  return {{std::move(loaded), source}, canRun, import.parameters.leftDefaultsOpen()};
}

ImportedOnnx importModel(Bytes file, const OnnxOptions& options) {
  const ModelProto model = readModel(file);
  if (model.graph.outputs.empty()) fail(ErrorCode::File, "the ONNX graph has no outputs");
  checkExpansion(model);
  for (const TensorProto& initializer : model.graph.initializers) expectWidening(initializer, options);
  Imported open = importWith(file, model, options, Defaults::Open);
  if (open.leftDefaultsOpen) {
    try {
      Imported fixed = importWith(file, model, options, Defaults::Fixed);
      numberNodes(fixed.loaded.module);
      // Some converters need a setting's value or a weight's shape at load.
      if (fixed.canRun && !open.canRun) return {std::move(fixed.loaded), fixed.source};
      borrowNumbers(open.loaded.module, fixed.loaded.module);
    } catch (const Error& error) {
      // Defaults need not fit the other inputs' shapes.
      if (error.code != ErrorCode::Type) throw;
    }
  }
  numberNodes(open.loaded.module);
  return {std::move(open.loaded), open.source};
}

void addLocations(const std::vector<TensorProto>& tensors, std::set<std::string>& locations) {
  for (const TensorProto& tensor : tensors) {
    checkLocation(tensor);
    if (tensor.external) locations.emplace(tensor.location);
    addLocations(tensor.sparse, locations);
  }
}

}  // namespace
}  // namespace onnx

std::vector<std::string> onnxExternalFiles(Bytes source) {
  const onnx::ModelProto model = onnx::readModel(source);
  std::set<std::string> locations;
  for (const onnx::GraphProto* graph : model.allGraphs()) {
    onnx::addLocations(graph->initializers, locations);
    for (const onnx::NodeProto& node : graph->nodes) {
      for (const onnx::AttributeProto& attribute : node.attributes) onnx::addLocations(attribute.tensors, locations);
    }
  }
  return {locations.begin(), locations.end()};
}

ImportedOnnx importOnnx(Bytes source, const OnnxOptions& options) { return onnx::importModel(source, options); }

NamedTensors readOnnxInitializers(Bytes source) {
  const onnx::ModelProto model = onnx::readModel(source);
  NamedTensors tensors;
  for (const onnx::TensorProto& proto : model.graph.initializers) {
    if (!onnx::storedDTypeOf(proto.elementType)) {
      fail(ErrorCode::File, "the ONNX tensor \"", proto.name, "\" holds ", onnx::elementTypeName(proto.elementType),
           ", which cannot be read");
    }
    if (!tensors.emplace_back(proto.name, onnx::readTensor(proto, {})).second) {
      fail(ErrorCode::File, "the ONNX tensor \"", proto.name, "\" is in the external data file \"", proto.location,
           "\"; load the model with that file and read its params");
    }
  }
  return tensors;
}

}  // namespace relayscope
