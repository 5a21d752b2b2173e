// If, Loop and Scan.
#include <algorithm>

#include "core/import/onnx/convert/converters.h"
#include "core/import/onnx/convert/loop.h"
#include "core/import/onnx/read/tensors.h"

namespace relayscope::onnx {
namespace {

Terms range(const Terms& terms, size_t first, size_t count = SIZE_MAX) {
  const std::span rest = std::span(terms).subspan(first);
  return {rest.begin(), rest.begin() + static_cast<ptrdiff_t>(std::min(count, rest.size()))};
}

/// A tuple of the outputs, or the one output. A branch that does not fit the shapes here fails only if it is taken.
Term convertBranch(Node& node, const GraphProto& graph, Captures& captures) {
  Scope scope(node.scope(), &captures);
  try {
    const Terms outputs = range(scope.convertBody(graph, {}, node.outputCount()), 0, node.outputCount());
    return outputs.size() == 1 ? outputs[0] : node.build().tuple(outputs);
  } catch (const Error& error) {
    if (error.code != ErrorCode::Type) throw;
    return call("onnx.fail", {node.build().tuple({})}, {{"reason", error.message}});
  }
}

/// What the two say in common, or else what the first says.
Type likelyOf(const Type& first, const Type& second) {
  const Type common = generalize(first, second);
  return !common.isUnknown() ? common : first.isUnknown() ? second : first;
}

Terms branch(Node& node) {
  const Term condition = asScalar(node.input(0));
  const GraphProto& then = node.graph("then_branch");
  const GraphProto& otherwise = node.graph("else_branch");
  if (const std::optional<int64_t> known = condition.knownInteger()) {
    Scope scope(node.scope(), nullptr);
    return scope.convertBody(*known != 0 ? then : otherwise, {}, node.outputCount());
  }
  Captures captures;
  const Term first = convertBranch(node, then, captures);
  const Term second = convertBranch(node, otherwise, captures);
  const Expr choice = makeIf(condition.expr(), first.expr(), second.expr());
  const Term whole = captures.bindAround(
      node.build().adopt(choice, generalize(first.type(), second.type()), {condition, first, second}));
  const bool single = node.outputCount() == 1;
  Terms results = single ? Terms{whole} : fields(whole, node.outputCount());
  for (size_t i = 0; i < results.size(); ++i) {
    const auto likely = [&](Term arm) { return (single ? arm : field(arm, i)).likelyType(); };
    results[i].info().guess = likelyOf(likely(first), likely(second));
  }
  return results;
}

/// A scalar as the body declares it, which may be a list of one.
Term asDeclared(Term scalar, const ValueInfoProto& input) {
  return input.shape && input.shape->size() == 1 ? unsqueeze(scalar, 0) : scalar;
}

/// With what `hint` adds, unless it disagrees: declarations are often stale.
Type withHint(const Type& type, const Type& hint) { return typesAgree(type, hint) ? refine(type, hint) : type; }

/// What the body's nodes and then its declaration tell of a row, whose rank may be left open.
Type rowType(Term row, const ValueInfoProto& output) {
  const Type type = withHint(row.likelyType(), declaredType(output));
  const std::optional<DType> dtype = dtypeOf(output.elementType);
  return type.isUnknown() && dtype ? Type::tensor(*dtype, {}) : type;
}

/// As in onnxruntime, the body's condition counts even where the node has none, and a stack of no rows has the extents
/// that follow from the body's declarations.
Terms loop(Node& node) {
  const GraphProto& body = node.graph("body");
  const Term trips = node.optional(0) ? cast(asScalar(node.input(0)), DType::Int64) : Term();
  const Term start = node.optional(1) ? asScalar(node.input(1)) : node.build().number(DType::Bool, 1);
  const Terms initial = node.inputs(2);
  const std::vector<const ValueInfoProto*> declared = bodyInputs(body, 2 + initial.size());
  Loop built(node.scope(), trips, start, initial, Loop::Extents::MayChange);
  Terms inputs = {asDeclared(built.counter, *declared[0]), asDeclared(built.condition, *declared[1])};
  inputs.insert(inputs.end(), built.carried.begin(), built.carried.end());
  const Terms outputs = built.scope.convertBody(body, inputs, 1 + initial.size());

  std::vector<Type> carriedTypes;
  for (size_t i = 2; i < inputs.size(); ++i) {
    carriedTypes.push_back(withHint(inputs[i].likelyType(), declaredType(*declared[i])));
  }
  Terms noRows;
  for (size_t i = 1 + initial.size(); i < outputs.size(); ++i) {
    const Type row = rowType(outputs[i], body.outputs[i]);
    noRows.push_back(
        emptyStack(node.build(), row.isStatic() ? row : withHint(row, built.typeGiven(outputs[i], carriedTypes))));
  }
  return built.finish(asScalar(outputs[0]), range(outputs, 1, initial.size()), range(outputs, 1 + initial.size()),
                      noRows);
}

Ints directionsOf(Node& node, std::string_view name, size_t count) {
  Ints directions = node.integers(name, count);
  for (const int64_t direction : directions) {
    if (direction != 0 && direction != 1) fail(ErrorCode::Attribute, name, " must hold 0 or 1, but has ", direction);
  }
  return directions;
}

/// Tensors that are walked along `axes`, and the states before them.
struct Scanned {
  const GraphProto& body;
  Terms inputs;
  size_t states;
  Ints axes;
  Ints backwards;
};

/// The slice of `data` at `position` along `axis`, which must be as long as that axis of `first`.
Term sliceAlongside(Term data, Term position, int64_t axis, Term first, int64_t firstAxis) {
  const Term index = call("onnx.scan_index", {position, data, first}, {{"axis", axis}, {"first_axis", firstAxis}});
  return call("take", {data, index}, {{"axis", axis}});
}

/// An input, and its axis, that the body declares to have the extent of that name. No term if there is none.
std::pair<Term, int64_t> extentNamed(const Scanned& scanned, Loop& built, const std::string& name) {
  const auto& [body, inputs, states, axes, backwards] = scanned;
  const std::vector<const ValueInfoProto*> declared = bodyInputs(body, inputs.size());
  for (size_t i = 0; i < inputs.size() && !name.empty(); ++i) {
    const std::vector<std::string>& names = declared[i]->extentNames;
    const int64_t axis = std::ranges::find(names, name) - names.begin();
    const int64_t rank = std::ssize(names);
    if (axis == rank || !inputs[i].isTyped() || inputs[i].rank() != rank + (i < states ? 0 : 1)) continue;
    if (i < states) return {inputs[i], axis};
    return {built.hold(inputs[i]), inputs[i].axis(axes[i - states]) <= axis ? axis + 1 : axis};
  }
  return {};
}

Term noRowsOf(const Scanned& scanned, Loop& built, Term row, const ValueInfoProto& output) {
  constexpr size_t kMostSources = 4;
  const Type type = rowType(row, output);
  Shape shape = type.shape();
  Terms sources;
  Ints axes;
  for (size_t i = 0; i < shape.size() && output.extentNames.size() == shape.size(); ++i) {
    if (shape[i] != kAnyExtent) continue;
    const auto [source, axis] = extentNamed(scanned, built, output.extentNames[i]);
    if (source && sources.size() < kMostSources) {
      sources.push_back(source);
      axes.push_back(axis);
    } else {
      shape[i] = 0;
    }
  }
  if (sources.empty()) return emptyStack(row.builder(), type);
  return row.builder().call("onnx.no_rows", sources,
                            attributesOf({{"shape", shape}, {"axes", axes}, {"dtype", type.dtype()}}));
}

/// The stacked outputs are as the loop leaves them.
Terms scanOnce(Scope& outer, const Scanned& scanned) {
  const auto& [body, inputs, states, axes, backwards] = scanned;
  Loop built(outer, extentOf(inputs[states], axes[0]), {}, range(inputs, 0, states), Loop::Extents::Stay);
  const Term first = built.hold(inputs[states]);
  Terms slices = built.carried;
  for (size_t i = 0; i < axes.size(); ++i) {
    const Term position = backwards[i] != 0 ? -1.0 - built.counter : built.counter;
    slices.push_back(i == 0 ? gather(first, position, axes[0])
                            : sliceAlongside(built.hold(inputs[states + i]), position, axes[i], first, axes[0]));
  }
  const Terms outputs = built.scope.convertBody(body, slices, states);
  Terms noRows;
  for (size_t i = states; i < outputs.size(); ++i)
    noRows.push_back(noRowsOf(scanned, built, outputs[i], body.outputs[i]));
  return built.finish({}, range(outputs, 0, states), range(outputs, states), noRows);
}

/// In opset 8 every input and output has a batch axis first.
Terms scanBatches(Node& node, const GraphProto& body, const Terms& inputs, size_t states) {
  Loop built(node.scope(), extentOf(inputs[0], 0), {}, {}, Loop::Extents::Stay);
  const Term first = built.hold(inputs[0]);
  Terms slices = {gather(first, built.counter, 0)};
  for (const Term input : range(inputs, 1))
    slices.push_back(sliceAlongside(built.hold(input), built.counter, 0, first, 0));
  const size_t count = inputs.size() - states;
  const Terms rows =
      scanOnce(built.scope, {body, slices, states, Ints(count), directionsOf(node, "directions", count)});
  return built.finish({}, {}, rows);
}

Terms scan(Node& node) {
  const GraphProto& body = node.graph("body");
  const Terms inputs = node.inputs(node.opset() < 9 ? 1 : 0);
  const auto scanned = static_cast<size_t>(node.extent("num_scan_inputs", 1));
  require(scanned <= inputs.size(), "num_scan_inputs is ", scanned, ", but there are ",
          countOf(inputs.size(), "input"));
  const size_t states = inputs.size() - scanned;
  if (node.opset() < 9) return scanBatches(node, body, inputs, states);
  Terms results = scanOnce(node.scope(), {body, inputs, states, node.integers("scan_input_axes", scanned),
                                          directionsOf(node, "scan_input_directions", scanned)});
  const Ints axes = node.integers("scan_output_axes", results.size() - states);
  const Ints backwards = directionsOf(node, "scan_output_directions", axes.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    Term& rows = results[states + i];
    if (backwards[i] != 0) rows = call("reverse", {rows}, {{"axis", 0}});
    if (axes[i] != 0) rows = moveAxis(rows, 0, axes[i]);
  }
  return results;
}

constexpr Converter kConverters[] = {{"If", branch}, {"Loop", loop}, {"Scan", scan}};

}  // namespace

Converters controlConverters() { return kConverters; }

}  // namespace relayscope::onnx
