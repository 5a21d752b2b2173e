// Bindings for loading, describing and binding models.
#include "wasm/bindings/model.h"

#include "core/base/elements.h"
#include "core/export/relay/print.h"
#include "core/import/load.h"
#include "core/import/relay/read.h"
#include "core/model/ports.h"
#include "wasm/bindings/marshal.h"

namespace relayscope::bindings {
namespace {

/// Reads a Uint8Array where it lies.
RangedFile fileOf(const val& bytes) {
  return {static_cast<uint64_t>(bytes["length"].as<double>()), [bytes](uint64_t offset, std::span<uint8_t> target) {
            const val range =
                bytes.call<val>("subarray", static_cast<double>(offset), static_cast<double>(offset + target.size()));
            val(emscripten::typed_memory_view(target.size(), target.data())).call<void>("set", range);
          }};
}

val load(const val& file, const val& request) {
  return guarded([&] {
    const Outline source(fileOf(file));
    LoadOptions options;
    options.onnx.outline = &source;
    for (const val& entry : itemsOf(request["externalData"])) {
      options.onnx.externalData[entry[0].as<std::string>()] = fileOf(entry[1]);
    }
    for (const val& entry : itemsOf(request["shapes"])) {
      const auto name = entry[0].as<std::string>();
      if (entry[1].isNumber()) {
        options.onnx.namedExtents[name] = truncateToInteger(entry[1].as<double>());
      } else {
        options.onnx.inputShapes[name] = shapeFrom(entry[1]);
      }
    }
    if (request["module"].isNumber()) options.module = request["module"].as<size_t>();
    if (request["tvm"].isString()) options.tvm = request["tvm"].as<std::string>();
    return val(ModelHandle(loadModel(source.bytes(), options)));
  });
}

val externalFiles(const val& file) {
  return guarded([&] {
    const Outline source(fileOf(file));
    return stringsOf(looksLikeOnnx(source.bytes()) ? onnxExternalFiles(source.bytes()) : std::vector<std::string>{});
  });
}

val modulesIn(const Blob& source) {
  return guarded([&] {
    return arrayOf(listModules(source.bytes()), [](const ModuleListing& listing) {
      val description = val::object();
      description.set("title", listing.title);
      description.set("firstLine", listing.firstLine);
      description.set("lastLine", listing.lastLine);
      return description;
    });
  });
}

val describePort(const Port& port) {
  val description = describeType(port.type);
  description.set("name", port.name);
  return description;
}

val inputs(const ModelHandle& handle) {
  return guarded([&] { return arrayOf(inputsOf(handle.model()), describePort); });
}

val outputs(const ModelHandle& handle) {
  return guarded([&] { return arrayOf(outputsOf(handle.model()), describePort); });
}

val warnings(const ModelHandle& handle) {
  return guarded([&] { return stringsOf(handle.model().warnings()); });
}

val describeAttribute(const Attribute& attribute) {
  switch (attribute.kind) {
    case Attribute::Kind::None:
      return val::null();
    case Attribute::Kind::Bool:
      return val(attribute.whole != 0);
    case Attribute::Kind::Integer:
      return val(static_cast<double>(attribute.whole));
    case Attribute::Kind::Real:
      return val(attribute.number);
    case Attribute::Kind::List:
      return arrayOf(attribute.items, describeAttribute);
    default:
      return val(attribute.text);
  }
}

val describeAttributes(const ExprNode& expr) {
  val attributes = val::object();
  if (expr.op != nullptr) {
    for (const AttributeSpec& spec : expr.op->specs()) attributes.set(spec.name, describeAttribute(spec.fallback));
  }
  for (const auto& [name, value] : expr.attributes) {
    if (name != "__proto__") attributes.set(name, describeAttribute(value));
  }
  return attributes;
}

/// The innermost function, if or match around a node, other than main.
val parentOf(const Model& model, NodeId id) {
  const IndexedGraph& graph = model.program().graph;
  do {
    id = graph.scopes[graph.nodes[id].scope].owner;
  } while (graph.expr(id).kind == ExprKind::Let);
  return id == model.program().main ? val::null() : val(model.names().nameOf(id));
}

val describeNode(const Model& model, NodeId id) {
  const NameTable& names = model.names();
  const ExprNode& expr = model.program().expr(id);
  std::vector<std::string> operands;
  for (const NodeId argument : model.program().nodes[id].arguments) {
    if (!names.nameOf(argument).empty()) operands.push_back(names.nameOf(argument));
  }
  val description = describeType(model.deductions()[id].type);
  description.set("name", names.nameOf(id));
  description.set("op", operationName(expr));
  description.set("type", toString(model.deductions()[id].type));
  description.set("aliases", stringsOf(names.aliasesOf(id)));
  description.set("inputs", stringsOf(operands));
  description.set("attributes", describeAttributes(expr));
  description.set("parent", parentOf(model, id));
  description.set("line", expr.origin.place.line == 0 ? val::null() : val(expr.origin.place.line));
  return description;
}

val nodes(const ModelHandle& handle) {
  return guarded([&] {
    return arrayOf(handle.model().names().listed(), [&](NodeId id) { return describeNode(handle.model(), id); });
  });
}

val indexOf(const ModelHandle& handle, const std::string& name) {
  return guarded([&] {
    const NameTable& names = handle.model().names();
    const uint32_t index = names.indexOf(handle.model().findNode(name));
    if (index == kNoId) fail(ErrorCode::Name, name, " is a parameter or variable, so it has no index among the nodes");
    return val(index);
  });
}

val boundParameters(const ModelHandle& handle) {
  return guarded([&] {
    const Model& model = handle.model();
    std::vector<NodeId> bound = model.program().parameters;
    std::erase_if(bound, [&](NodeId parameter) { return !model.bindings().contains(parameter); });
    return arrayOf(bound, [&](NodeId parameter) {
      val description = val::object();
      description.set("name", model.program().expr(parameter).symbol);
      description.set("id", parameter);
      return description;
    });
  });
}

val boundValue(const ModelHandle& handle, NodeId parameter) {
  return guarded([&] { return show(handle.model().bindings().at(parameter).value); });
}

val constants(const ModelHandle& handle) {
  return guarded([&] {
    std::vector<Expr> listed = metaConstants(handle.model().program().module);
    std::erase_if(listed, [](const Expr& constant) { return !constant->value || constant->value.rank() == 0; });
    return arrayOf(listed, [](const Expr& constant) { return show(constant->value); });
  });
}

Renaming renamingFrom(const val& pairs) {
  Renaming renaming;
  for (const val& pair : itemsOf(pairs)) renaming[pair[0].as<std::string>()] = pair[1].as<std::string>();
  return renaming;
}

val parameterTypes(const ModelHandle& handle, const val& names, const val& renaming) {
  return guarded([&] {
    std::vector<OfferedKey> keys;
    for (std::string& name : stringsFrom(names)) keys.push_back({std::move(name), {}});
    return arrayOf(matchKeys(handle.model().program(), keys, renamingFrom(renaming)).parameters, [&](NodeId parameter) {
      return parameter == kNoId ? val::null() : describeType(handle.model().expectedType(parameter));
    });
  });
}

val nodeType(const ModelHandle& handle, const std::string& name) {
  return guarded([&] { return describeType(handle.model().deductions()[handle.model().findNode(name)].type); });
}

val bind(const ModelHandle& handle, const Record& record, const val& renaming) {
  return guarded([&] { return val(ModelHandle(handle.model().bound(record.entries, renamingFrom(renaming)))); });
}

val match(const ModelHandle& handle, const Record& record, const val& renaming) {
  return guarded([&] {
    const Program& program = handle.model().program();
    return arrayOf(
        matchKeys(program, keysOf(record.entries), renamingFrom(renaming)).parameters,
        [&](NodeId parameter) { return parameter == kNoId ? val::null() : val(program.expr(parameter).symbol); });
  });
}

val fill(const ModelHandle& handle, int64_t seed, const val& except) {
  return guarded(
      [&] { return val(ModelHandle(handle.model().filled(static_cast<uint64_t>(seed), stringsFrom(except)))); });
}

val withShapes(const ModelHandle& handle, const val& shapePairs) {
  return guarded([&] { return val(ModelHandle(handle.model().pinned(shapesFrom(shapePairs)))); });
}

val toText(const ModelHandle& handle, bool withTypes, bool withMetadata) {
  return guarded([&] {
    const Model model = handle.model().declared();
    InferredTypes types;
    for (NodeId id = 0; withTypes && id < model.deductions().size(); ++id)
      types[&model.program().expr(id)] = model.deductions()[id].type;
    return val(printRelay(model.program().module, {withTypes ? &types : nullptr, withMetadata}));
  });
}

}  // namespace

EMSCRIPTEN_BINDINGS(model) {
  emscripten::function("load", &load);
  emscripten::function("externalFiles", &externalFiles);
  emscripten::function("listModules", &modulesIn);
  emscripten::class_<ModelHandle>("Model")
      .function("inputs", &inputs)
      .function("outputs", &outputs)
      .function("warnings", &warnings)
      .function("nodes", &nodes)
      .function("indexOf", &indexOf)
      .function("boundParameters", &boundParameters)
      .function("boundValue", &boundValue)
      .function("constants", &constants)
      .function("parameterTypes", &parameterTypes)
      .function("nodeType", &nodeType)
      .function("bind", &bind)
      .function("match", &match)
      .function("fill", &fill)
      .function("withShapes", &withShapes)
      .function("toText", &toText);
}

}  // namespace relayscope::bindings
