// If, Loop and Scan.
#include "core/onnx/convert/converters.h"
#include "core/onnx/convert/loop.h"

namespace relayscope::onnx {
namespace {

Terms range(const Terms& terms, size_t first, size_t count = SIZE_MAX) {
  const std::span rest = std::span(terms).subspan(first);
  return {rest.begin(), rest.begin() + static_cast<ptrdiff_t>(std::min(count, rest.size()))};
}

Terms convertBody(Scope& scope, const GraphProto& graph, const Terms& inputs, size_t leastOutputs) {
  require(inputs.size() == graph.inputs.size(), "its graph takes ", countOf(graph.inputs.size(), "input"),
          ", but is given ", inputs.size());
  require(graph.outputs.size() >= leastOutputs, "its graph must have ", countOf(leastOutputs, "output"), ", but has ",
          graph.outputs.size());
  return scope.convert(graph, inputs);
}

/// A tuple of the outputs, or the one output. A branch that does not fit the shapes here fails only if it is taken.
Term convertBranch(Node& node, const GraphProto& graph, Captures& captures) {
  Scope scope(node.scope(), &captures);
  const std::string span = node.build().span;
  try {
    const Terms outputs = range(convertBody(scope, graph, {}, node.outputCount()), 0, node.outputCount());
    return outputs.size() == 1 ? outputs[0] : node.build().tuple(outputs);
  } catch (const Error& error) {
    if (error.code != ErrorCode::Type) throw;
    node.build().span = span;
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
    return convertBody(scope, *known != 0 ? then : otherwise, {}, node.outputCount());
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
Term asDeclared(Term scalar, const GraphProto& body, size_t input) {
  const bool listed = input < body.inputs.size() && body.inputs[input].shape && body.inputs[input].shape->size() == 1;
  return listed ? unsqueeze(scalar, 0) : scalar;
}

/// As in onnxruntime, the body's condition counts even where the node has none.
Terms loop(Node& node) {
  const GraphProto& body = node.graph("body");
  const Term trips = node.optional(0) ? cast(asScalar(node.input(0)), DType::Int64) : Term();
  const Term start = node.optional(1) ? asScalar(node.input(1)) : node.build().number(DType::Bool, 1);
  const Terms initial = node.inputs(2);
  Loop built(node.scope(), trips, start, initial, Loop::Extents::MayChange);
  Terms inputs = {asDeclared(built.counter, body, 0), asDeclared(built.condition, body, 1)};
  inputs.insert(inputs.end(), built.carried.begin(), built.carried.end());
  const Terms outputs = convertBody(built.scope, body, inputs, 1 + initial.size());
  return built.finish(asScalar(outputs[0]), range(outputs, 1, initial.size()), range(outputs, 1 + initial.size()));
}

int64_t entryOr(const Ints& list, size_t index) { return index < list.size() ? list[index] : 0; }

/// `inputs` has the states, then the tensors to scan along `axes`. The stacked outputs are as the loop leaves them.
Terms scanOnce(Scope& outer, const GraphProto& body, const Terms& inputs, size_t states, const Ints& axes,
               const Ints& backwards) {
  const Term trips = extentOf(inputs[states], entryOr(axes, 0));
  Loop built(outer, trips, {}, range(inputs, 0, states), Loop::Extents::Stay);
  Terms bodyInputs = built.carried;
  for (size_t i = 0; states + i < inputs.size(); ++i) {
    const Term position = entryOr(backwards, i) != 0 ? -1.0 - built.counter : built.counter;
    bodyInputs.push_back(gather(built.hold(inputs[states + i]), position, entryOr(axes, i)));
  }
  const Terms outputs = convertBody(built.scope, body, bodyInputs, states);
  return built.finish({}, range(outputs, 0, states), range(outputs, states));
}

/// In opset 8 every input and output has a batch axis first.
Terms scanBatches(Node& node, const GraphProto& body, const Terms& inputs, size_t states) {
  Loop built(node.scope(), extentOf(inputs[0], 0), {}, {}, Loop::Extents::Stay);
  Terms slices;
  for (const Term input : inputs) slices.push_back(gather(built.hold(input), built.counter, 0));
  return built.finish({}, {}, scanOnce(built.scope, body, slices, states, {}, node.integers("directions")));
}

Terms scan(Node& node) {
  const GraphProto& body = node.graph("body");
  const Terms inputs = node.inputs(node.opset() < 9 ? 1 : 0);
  const auto scanned = static_cast<size_t>(node.extent("num_scan_inputs", 1));
  require(scanned <= inputs.size(), "num_scan_inputs is ", scanned, ", but there are ",
          countOf(inputs.size(), "input"));
  const size_t states = inputs.size() - scanned;
  if (node.opset() < 9) return scanBatches(node, body, inputs, states);
  Terms results = scanOnce(node.scope(), body, inputs, states, node.integers("scan_input_axes"),
                           node.integers("scan_input_directions"));
  const Ints axes = node.integers("scan_output_axes");
  const Ints backwards = node.integers("scan_output_directions");
  for (size_t i = 0; states + i < results.size(); ++i) {
    Term& rows = results[states + i];
    if (entryOr(backwards, i) != 0) rows = call("reverse", {rows}, {{"axis", 0}});
    if (entryOr(axes, i) != 0) rows = moveAxis(rows, 0, axes[i]);
  }
  return results;
}

constexpr Converter kConverters[] = {{"If", branch}, {"Loop", loop}, {"Scan", scan}};

}  // namespace

Converters controlConverters() { return kConverters; }

}  // namespace relayscope::onnx
