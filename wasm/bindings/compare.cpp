// Bindings for comparing a trace with another, with named tensors or with a dump.
#include "core/analysis/scan.h"
#include "core/compare/comparison.h"
#include "core/compare/premises.h"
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
  return {
      .tolerances = {numberOf(options, "rtol"), numberOf(options, "atol"), numberOf(options, "steps")},
      .names = {.rename = fromJs<std::map<std::string, std::string>>(options["rename"]),
                .layout = textOf(options, "layout"),
                .arePaths = options["arePaths"].isTrue()},
      .isolate = options["isolate"].isTrue(),
      .byNode = options["nodes"].isTrue(),
  };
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
      if (const std::optional<double> place = numberOf(output, "place"))
        dump.back().outputs.back().place = static_cast<size_t>(*place);
    }
  }
  return dump;
}

ComparisonHandle beginComparison(const TraceHandle& ours, const Record& record, const val& other, const val& options) {
  const auto comparison = std::make_shared<compare::Comparison>(ours.trace, settingsFrom(options));
  if (!other["trace"].isUndefined()) {
    comparison->against(other["trace"].as<const TraceHandle&>().trace);
  } else if (!other["dump"].isUndefined()) {
    comparison->against(dumpFrom(record, other["dump"]));
  } else {
    comparison->against(counterpartsFrom(record, other["forms"]));
  }
  return {comparison};
}

val textOrNull(const std::string& text) { return text.empty() ? val::null() : val(text); }

bool advance(const ComparisonHandle& handle) { return handle.comparison->advance(); }

val progress(const ComparisonHandle& handle) {
  const compare::Comparison& comparison = *handle.comparison;
  return objectOf({{"done", comparison.stepsDone()},
                   {"total", comparison.stepCount()},
                   {"name", textOrNull(comparison.currentName())}});
}

val describeMeasures(const std::optional<compare::Measures>& measures) {
  if (!measures) return val::null();
  const Difference& difference = measures->difference;
  const auto at = [&](size_t position) { return difference.size == 0 ? Shape() : indexAt(measures->shape, position); };
  const val worst = objectOf({{"at", at(difference.worst)}, {"ours", difference.ours}, {"theirs", difference.theirs}});
  return objectOf({{"maxAbs", difference.absolute.error},
                   {"maxAbsAt", at(difference.absolute.index)},
                   {"maxRel", difference.relative.error},
                   {"maxRelAt", at(difference.relative.index)},
                   {"cosine", difference.cosine},
                   {"snr", measures->signalToNoise()},
                   {"share", measures->shareOutside()},
                   {"size", difference.size},
                   {"outside", difference.outside},
                   {"rounded", measures->rounded()},
                   {"nonFinite", difference.nonFinite},
                   {"worst", worst},
                   {"rtol", difference.tolerance.relative},
                   {"atol", difference.tolerance.absolute},
                   {"inSteps", measures->inSteps},
                   {"agrees", measures->agrees}});
}

val describeReading(const compare::Row& row) {
  const Counterpart& theirs = row.counterpart;
  return objectOf({{"theirLayout", textOrNull(theirs.layouts.theirs)},
                   {"ourLayout", textOrNull(theirs.layouts.ours)},
                   {"reshaped", theirs.reshaped},
                   {"centered", theirs.centered},
                   {"real", row.inRealValues},
                   {"ourLeaf", theirs.ourLeaf},
                   {"theirLeaf", theirs.theirLeaf},
                   {"theirNode", theirs.side == nullptr ? val::null() : val(theirs.side->nameOf(theirs.node))}});
}

val describeRow(const compare::Side& side, const compare::Row& row) {
  const compare::RowNames names = namesOf(side, row);
  return objectOf({{"name", names.name},
                   {"op", names.op},
                   {"ok", row.isOk()},
                   {"verdict", toString(row.verdict)},
                   {"tensor", names.tensor},
                   {"node", side.nameOf(row.node)},
                   {"field", row.field},
                   {"key", row.counterpart.key},
                   {"kernel", textOrNull(row.kernel)},
                   {"covers", names.covers},
                   {"coveredNodes", arrayOf(row.covers, [&](NodeId id) { return side.nameOf(id); })},
                   {"note", textOrNull(row.note)},
                   {"reason", textOrNull(row.reason)},
                   {"total", describeMeasures(row.total)},
                   {"own", describeMeasures(row.own)},
                   {"reading", describeReading(row)}},
                  describeType(row.type));
}

val describeUnmatched(const compare::Unmatched& tensor) {
  return objectOf({{"key", tensor.key},
                   {"reason", tensor.reason},
                   {"candidates", tensor.candidates},
                   {"auxiliary", tensor.isAuxiliary},
                   {"unknown", tensor.isUnknown}});
}

val result(const ComparisonHandle& handle) {
  const compare::Comparison& comparison = *handle.comparison;
  const auto describe = [&](const compare::Row& row) { return describeRow(comparison.side(), row); };
  const compare::Totals totals = totalsOf(comparison.side());
  const auto describeOutput = [&](const compare::OutputRows::Found& output) {
    val row = describe(output.row);
    row.set("tensor", output.name);
    return row;
  };
  return objectOf({{"rows", arrayOf(comparison.rows(), describe)},
                   {"outputs", arrayOf(comparison.outputs().found(), describeOutput)},
                   {"missingOutputs", comparison.outputs().missing()},
                   {"parameters", arrayOf(comparison.differingParameters(), describe)},
                   {"nodes", totals.nodes},
                   {"layers", totals.layers},
                   {"unmatched", arrayOf(comparison.unmatched(), describeUnmatched)}});
}

val premises(const ComparisonHandle& handle) {
  const compare::Comparison& comparison = *handle.comparison;
  return arrayOf(premisesOf(comparison.side(), comparison.pairing(), comparison.rows()), [&](const auto& premise) {
    return objectOf({{"name", comparison.side().nameOf(premise.parameter)},
                     {"theirs", premise.theirs},
                     {"feedsFirstFault", premise.feedsFirstFault}});
  });
}

val comparedTensors(const TraceHandle& ours, const Record& record, const val& other, const val& row) {
  const val reading = row["reading"];
  const bool isTrace = !other["trace"].isUndefined();
  Counterpart counterpart =
      isTrace ? Counterpart{.key = textOf(reading, "theirNode")} : counterpartsFrom(record, other["forms"]).at(0);
  counterpart.ourLeaf = reading["ourLeaf"].as<size_t>();
  counterpart.theirLeaf = reading["theirLeaf"].as<size_t>();
  counterpart.layouts = {textOf(reading, "theirLayout"), textOf(reading, "ourLayout")};
  counterpart.reshaped = reading["reshaped"].isTrue();
  counterpart.centered = reading["centered"].isTrue();
  const std::shared_ptr<Trace> theirs = isTrace ? other["trace"].as<const TraceHandle&>().trace : nullptr;
  return lend(compare::comparedTensors(ours.trace, textOf(row, "node"), theirs, std::move(counterpart)));
}

}  // namespace

EMSCRIPTEN_BINDINGS(compare) {
  emscripten::function("beginComparison", exposed<beginComparison>);
  emscripten::function("comparedTensors", exposed<comparedTensors>);
  emscripten::class_<ComparisonHandle>("Comparison")
      .function("advance", exposed<advance>)
      .function("progress", exposed<progress>)
      .function("premises", exposed<premises>)
      .function("result", exposed<result>);
}

}  // namespace relayscope::bindings
