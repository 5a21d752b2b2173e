// Bindings for comparing a trace with another, with named tensors or with a dump.
#include <cmath>

#include "core/compare/comparison.h"
#include "wasm/bindings/trace.h"

namespace relayscope::bindings {
namespace {

using compare::Counterpart;

struct ComparisonHandle {
  std::shared_ptr<compare::Comparison> comparison;
};

std::string textOf(const val& object, const char* key) {
  return object[key].isString() ? object[key].as<std::string>() : "";
}

std::optional<double> numberOf(const val& object, const char* key) {
  return object[key].isNumber() ? std::optional(object[key].as<double>()) : std::nullopt;
}

compare::Settings settingsFrom(const val& options) {
  compare::Settings settings{
      .tolerances = {numberOf(options, "rtol"), numberOf(options, "atol"), numberOf(options, "steps")},
      .names = {.layout = textOf(options, "layout"), .arePaths = options["arePaths"].isTrue()},
      .isolate = options["isolate"].isTrue(),
  };
  for (const val& entry : itemsOf(options["rename"]))
    settings.names.rename[entry[0].as<std::string>()] = entry[1].as<std::string>();
  return settings;
}

std::vector<Counterpart> counterpartsFrom(const Record& record, const val& forms) {
  std::vector<Counterpart> counterparts;
  for (const auto& [key, value] : record.entries) {
    const auto form = static_cast<Counterpart::Form>(forms[counterparts.size()].as<int>());
    counterparts.push_back({.key = key, .tensor = value.tensor(), .form = form});
  }
  return counterparts;
}

std::vector<compare::DumpNode> dumpFrom(const Record& record, const val& nodes) {
  std::vector<compare::DumpNode> dump;
  for (const val& node : itemsOf(nodes)) {
    dump.push_back(
        {textOf(node, "name"), textOf(node, "function"), stringsFrom(node["inputs"]), {}, node["isOutput"].isTrue()});
    for (const val& output : itemsOf(node["outputs"])) {
      const std::optional<double> entry = numberOf(output, "entry");
      const Tensor tensor = entry ? record.entries.at(static_cast<size_t>(*entry)).second.tensor() : Tensor();
      const DType dtype = parseDType(textOf(output, "dtype")).value_or(DType::Float32);
      dump.back().outputs.push_back(
          {textOf(output, "key"), tensor ? Type::of(tensor) : Type::tensor(dtype, shapeFrom(output["shape"])), tensor});
    }
  }
  return dump;
}

val beginComparison(const TraceHandle& ours, const Record& record, const val& other, const val& options) {
  return guarded([&] {
    const auto comparison = std::make_shared<compare::Comparison>(ours.trace, settingsFrom(options));
    if (!other["trace"].isUndefined()) {
      comparison->against(other["trace"].as<const TraceHandle&>().trace);
    } else if (!other["dump"].isUndefined()) {
      comparison->against(dumpFrom(record, other["dump"]));
    } else {
      comparison->against(counterpartsFrom(record, other["forms"]));
    }
    return val(ComparisonHandle{comparison});
  });
}

val advance(const ComparisonHandle& handle) {
  return guarded([&] { return val(handle.comparison->advance()); });
}

val progress(const ComparisonHandle& handle) {
  return guarded([&] {
    const compare::Comparison& comparison = *handle.comparison;
    val description = val::object();
    description.set("done", comparison.stepsDone());
    description.set("total", comparison.stepCount());
    const NodeId current = comparison.currentNode();
    description.set("name", current == kNoId ? val::null() : val(comparison.side().nameOf(current)));
    return description;
  });
}

val textOrNull(const std::string& text) { return text.empty() ? val::null() : val(text); }

val coordinatesOf(size_t index, const Shape& shape) {
  if (elementCount(shape) == 0) return val::array();
  const Strides strides = rowMajorStrides(shape);
  size_t axis = 0;
  return arrayOf(strides, [&](int64_t stride) {
    return static_cast<double>(static_cast<int64_t>(index) / stride % shape[axis++]);
  });
}

val describeMeasures(const std::optional<compare::Measures>& measures, const Shape& shape) {
  if (!measures) return val::null();
  const Difference& difference = measures->difference;
  val worst = val::object();
  worst.set("at", coordinatesOf(difference.worst, shape));
  worst.set("ours", difference.ours);
  worst.set("theirs", difference.theirs);
  val description = val::object();
  description.set("maxAbs", difference.absolute.error);
  description.set("maxAbsAt", coordinatesOf(difference.absolute.index, shape));
  description.set("maxRel", difference.relative.error);
  description.set("maxRelAt", coordinatesOf(difference.relative.index, shape));
  description.set("cosine", difference.cosine);
  description.set("snr", -20 * std::log10(difference.distance));
  description.set("share",
                  static_cast<double>(difference.outside) / static_cast<double>(std::max<size_t>(difference.size, 1)));
  description.set("size", difference.size);
  description.set("outside", difference.outside);
  description.set("rounded", difference.unequal - difference.outside);
  description.set("nonFinite", difference.nonFinite);
  description.set("worst", worst);
  description.set("rtol", difference.tolerance.relative);
  description.set("atol", difference.tolerance.absolute);
  description.set("inSteps", measures->inSteps);
  return description;
}

val describeReading(const compare::Row& row) {
  val reading = val::object();
  reading.set("theirLayout", textOrNull(row.counterpart.layouts.theirs));
  reading.set("ourLayout", textOrNull(row.counterpart.layouts.ours));
  reading.set("reshaped", row.counterpart.reshaped);
  reading.set("centered", row.counterpart.centered);
  reading.set("real", row.inRealValues);
  reading.set("ourLeaf", row.counterpart.ourLeaf);
  reading.set("theirLeaf", row.counterpart.theirLeaf);
  reading.set("theirNode",
              row.counterpart.side == nullptr ? val::null() : val(row.counterpart.side->nameOf(row.counterpart.node)));
  return reading;
}

val describeRow(const compare::Side& side, const compare::Row& row) {
  const auto nameOf = [&](NodeId id) { return side.nameOf(id); };
  val description = describeType(row.type);
  description.set("name", side.nameOf(row.node));
  description.set("op", side.isListed(row.node) ? operationName(side.expr(row.node)) : "parameter");
  description.set("ok", row.isOk());
  description.set("verdict", std::string(toString(row.verdict)));
  description.set("tensor", row.tensor);
  description.set("key", row.counterpart.key);
  description.set("kernel", textOrNull(row.kernel));
  description.set("covers", arrayOf(row.covers, nameOf));
  description.set("note", textOrNull(row.note));
  description.set("total", describeMeasures(row.total, row.type.shape()));
  description.set("own", describeMeasures(row.own, row.type.shape()));
  description.set("reading", describeReading(row));
  return description;
}

val result(const ComparisonHandle& handle) {
  return guarded([&] {
    const compare::Comparison& comparison = *handle.comparison;
    const compare::Side& side = comparison.side();
    const auto describe = [&](const compare::Row& row) { return describeRow(side, row); };
    val description = val::object();
    description.set("rows", arrayOf(comparison.rows(), describe));
    description.set("parameters", arrayOf(comparison.differingParameters(), describe));
    const auto holdsTensors = [&](NodeId id) {
      const Type& type = side.typeOf(id);
      return side.expr(id).kind != ExprKind::Function && !(type.isTuple() && type.parts().empty());
    };
    description.set("nodes", std::ranges::count_if(side.model().names().listed(), holdsTensors));
    description.set("unmatched", arrayOf(comparison.unmatched(), [](const compare::Unmatched& tensor) {
                      val entry = val::object();
                      entry.set("key", tensor.key);
                      entry.set("reason", tensor.reason);
                      entry.set("candidates", stringsOf(tensor.candidates));
                      return entry;
                    }));
    return description;
  });
}

/// Ours, theirs and their difference.
val comparedTensors(const TraceHandle& handle, const Record& record, const val& other, const val& row) {
  return guarded([&] {
    const compare::Side ours(handle.trace);
    const val reading = row["reading"];
    std::optional<compare::Side> theirs;
    Counterpart counterpart;
    if (other["trace"].isUndefined()) {
      counterpart = counterpartsFrom(record, other["forms"]).at(0);
    } else {
      const compare::Side& side = theirs.emplace(other["trace"].as<const TraceHandle&>().trace);
      const NodeId node = side.model().findNode(textOf(reading, "theirNode"));
      other["trace"].as<const TraceHandle&>().trace->get({node});  // Fails, with the reason, if it was not kept.
      counterpart = Counterpart::of(side, node, reading["theirLeaf"].as<size_t>());
    }
    counterpart.layouts = {textOf(reading, "theirLayout"), textOf(reading, "ourLayout")};
    counterpart.reshaped = reading["reshaped"].isTrue();
    counterpart.centered = reading["centered"].isTrue();
    const NodeId id = handle.model().findNode(textOf(row, "name"));
    const std::vector<Tensor> leaves = flattenValue(handle.trace->get({id}));
    const auto leaf = reading["ourLeaf"].as<size_t>();
    if (leaf >= leaves.size()) fail(ErrorCode::Argument, ours.nameOf(id), " has no tensor number ", leaf);
    const compare::Alignment pair = compare::Comparator(ours, {}).align(id, leaves[leaf], counterpart);
    if (!pair.theirs) fail(ErrorCode::Type, pair.note);
    return show(Value::tuple(std::vector{pair.ours, pair.theirs, subtractTensors(pair.ours, pair.theirs)}));
  });
}

}  // namespace

EMSCRIPTEN_BINDINGS(compare) {
  emscripten::function("beginComparison", &beginComparison);
  emscripten::function("comparedTensors", &comparedTensors);
  emscripten::class_<ComparisonHandle>("Comparison")
      .function("advance", &advance)
      .function("progress", &progress)
      .function("result", &result);
}

}  // namespace relayscope::bindings
