// Sequences, which are tuples, and optional values, which are what they hold.
#include "core/import/onnx/convert/converters.h"
#include "core/import/onnx/convert/loop.h"

namespace relayscope::onnx {
namespace {

/// What an element probably is, even of a sequence whose length is not known.
Type likelyElement(Term sequence) {
  const Type& type = sequence.likelyType();
  return type.isTuple() && !type.parts().empty() ? withOpenExtents(type.parts()[0]) : Type();
}

Term withLikelyElement(Term sequence, const Type& element) {
  if (sequence.type().isUnknown()) sequence.info().guess = element.isTensor() ? Type::tuple({element}) : Type();
  return sequence;
}

Term withLikelyType(Term tensor, const Type& type) {
  tensor.info().guess = withOpenExtents(type);
  return tensor;
}

Term empty(Node& node) {
  node.ignore({"dtype"});
  return node.build().tuple({});
}

Term elementOf(Term sequence, Term place) {
  const std::optional<int64_t> position = place.knownInteger();
  const int64_t length = std::ssize(sequence.type().parts());
  if (position && *position >= -length && *position < length)
    return field(sequence, static_cast<size_t>((*position + length) % length));
  return withLikelyType(call("onnx.sequence_at", {sequence, place}), likelyElement(sequence));
}

Term inserted(Term sequence, Term element, Term place = {}) {
  return withLikelyElement(call("onnx.sequence_insert", {sequence, element, place}),
                           withOpenExtents(element.likelyType()));
}

/// The length of sequences that must be equally long.
Term commonLength(const Terms& sequences) {
  constexpr size_t kMostOperands = 4;
  Terms operands;
  Term length;
  for (size_t i = 0; i < sequences.size(); ++i) {
    operands.push_back(sequences[i]);
    if (operands.size() < kMostOperands && i + 1 < sequences.size()) continue;
    const Term checked = sequences[0].builder().call("onnx.sequence_length", operands, {});
    length = length ? call("maximum", {length, checked}) : checked;
    operands.resize(1);
  }
  return length;
}

/// The first input is a sequence. Each further one is a sequence too, or a tensor that every step is given.
Terms map(Node& node) {
  const GraphProto& body = node.graph("body");
  const Terms none(body.outputs.size(), node.build().tuple({}));
  Terms sequences;
  for (const Term input : node.inputs()) {
    if (!sequences.empty() && input.likelyType().isUnknown())
      throw Refusal("an input may or may not be a sequence", true);
    if (sequences.empty() || !input.likelyType().isTensor()) sequences.push_back(input);
  }
  Loop built(node.scope(), commonLength(sequences), {}, none, Loop::Extents::MayChange);
  Terms inputs;
  for (const Term input : node.inputs()) {
    inputs.push_back(input.likelyType().isTensor() ? built.hold(input) : elementOf(built.hold(input), built.counter));
  }
  Terms longer = built.scope.convertBody(body, inputs, 0);
  for (size_t i = 0; i < longer.size(); ++i) longer[i] = inserted(built.carried[i], longer[i]);
  return built.finish({}, longer, {});
}

Term erase(Node& node) {
  return withLikelyElement(call("onnx.sequence_erase", {node.input(0), node.optional(1)}),
                           likelyElement(node.input(0)));
}

/// Without sizes each part has one slice, and may lose that axis.
Term split(Node& node) {
  const Term data = node.input(0);
  const Term sizes = node.optional(1);
  const bool keep = node.flag("keepdims", true) || sizes;
  const Term parts = call("onnx.split", {data, sizes ? sizes : node.build().integer(1)},
                          {{"axis", node.integer("axis", 0)}, {"keepdims", keep}});
  const Type& whole = data.likelyType();
  if (!whole.isTensor() || whole.shape().empty()) return parts;
  return withLikelyElement(parts,
                           Type::tensor(whole.dtype(), Shape(whole.shape().size() - (keep ? 0 : 1), kAnyExtent)));
}

Term join(Node& node) {
  const Term joined =
      call(node.flag("new_axis") ? "stack" : "concatenate", {node.input(0)}, {{"axis", node.integer("axis")}});
  return withLikelyType(joined, joined.info().guess);
}

/// An optional input of the model has no way to be left out, so only a missing input is empty.
Term optionalValue(Node& node) {
  node.ignore({"type"});
  if (!node.optional(0)) refuse("it is empty");
  return node.input(0);
}

constexpr Converter kConverters[] = {
    {"ConcatFromSequence", join},
    {"SequenceAt", [](Node& node) { return elementOf(node.input(0), node.input(1)); }},
    {"SequenceConstruct", [](Node& node) { return node.build().tuple(node.inputs()); }},
    {"SequenceEmpty", empty},
    {"SequenceErase", erase},
    {"SequenceInsert", [](Node& node) { return inserted(node.input(0), node.input(1), node.optional(2)); }},
    {"SequenceMap", map},
    {"SequenceLength", [](Node& node) { return call("onnx.sequence_length", {node.input(0)}); }},
    {"SplitToSequence", split},
    {"Optional", optionalValue},
    {"OptionalGetElement", [](Node& node) { return node.input(0); }},
    {"OptionalHasElement",
     [](Node& node) {
       if (node.optional(0) && node.input(0).info().blocked) throw Refusal("", true);
       return node.build().number(DType::Bool, node.optional(0) ? 1 : 0);
     }},
};

}  // namespace

Converters sequenceConverters() { return kConverters; }

}  // namespace relayscope::onnx
