// Checked access to a node's inputs and attributes.
#include "core/import/onnx/node.h"

#include <algorithm>

#include "core/base/limits.h"
#include "core/import/onnx/read/tensors.h"
#include "core/import/onnx/scope.h"

namespace relayscope::onnx {
namespace {

using Kind = AttributeProto::Kind;

int64_t checkedExtent(std::string_view name, int64_t value, int64_t least) {
  if (value >= least && value <= limits::kExtent) return value;
  fail(ErrorCode::Attribute, name, " must be from ", least, " to ", limits::kExtent, ", but is ", value);
}

/// Tools leave notes on nodes under such names.
bool isNote(std::string_view name) { return name.starts_with('_') || name == "consumed_inputs"; }

}  // namespace

Node::Node(const NodeProto& proto, Terms inputs, BoundAttributes attributes, int64_t opset, Scope& scope)
    : proto_(proto),
      inputs_(std::move(inputs)),
      unread_(attributes),
      attributes_(std::move(attributes)),
      inputRead_(inputs_.size()),
      opset_(opset),
      scope_(scope) {}

Builder& Node::build() const { return scope_.import().builder; }

Term Node::optional(size_t index) {
  if (index >= inputs_.size()) return {};
  inputRead_[index] = true;
  return inputs_[index];
}

Term Node::input(size_t index) {
  const Term term = optional(index);
  require(static_cast<bool>(term), "input ", index + 1, " is missing");
  return term;
}

Terms Node::inputs(size_t first) {
  Terms terms;
  for (size_t i = first; i < inputs_.size(); ++i) terms.push_back(input(i));
  return terms;
}

Term Node::attributeOrInput(std::string_view name, size_t index) {
  return has(name) ? build().integers(integers(name)) : optional(index);
}

bool Node::has(std::string_view name) const {
  return std::ranges::any_of(attributes_, [&](const auto& entry) { return entry.name == name; });
}

void Node::ignore(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names)
    std::erase_if(unread_, [&](const auto& entry) { return entry.name == name; });
}

const AttributeProto* Node::find(std::string_view name, Kind kind, bool required) {
  constexpr const char* kKindNames[] = {
      "",        "a float",          "an integer",         "a string",         "a tensor",
      "a graph", "a list of floats", "a list of integers", "a list of strings"};
  ignore({name});
  for (const BoundAttribute& entry : attributes_) {
    if (entry.name != name) continue;
    if (entry.value->kind == kind) return entry.value;
    fail(ErrorCode::Attribute, "the attribute ", name, " must be ", kKindNames[static_cast<size_t>(kind)]);
  }
  if (required) fail(ErrorCode::Attribute, "the attribute ", name, " is missing");
  return nullptr;
}

int64_t Node::integer(std::string_view name, std::optional<int64_t> fallback) {
  const AttributeProto* found = find(name, Kind::Int, !fallback);
  return found != nullptr ? found->ints[0] : *fallback;
}

int64_t Node::extent(std::string_view name, int64_t least, std::optional<int64_t> fallback) {
  return checkedExtent(name, integer(name, fallback), least);
}

double Node::real(std::string_view name, std::optional<double> fallback) {
  const AttributeProto* found = find(name, Kind::Float, !fallback);
  return found != nullptr ? found->floats[0] : *fallback;
}

std::string_view Node::text(std::string_view name, std::optional<std::string_view> fallback) {
  const AttributeProto* found = find(name, Kind::String, !fallback);
  return found != nullptr ? found->strings[0] : *fallback;
}

size_t Node::choice(std::string_view name, std::initializer_list<std::string_view> choices) {
  const std::string_view value = text(name, *choices.begin());
  const auto* found = std::find(choices.begin(), choices.end(), value);
  if (found == choices.end()) refuse(name, " is \"", value, '"');
  return static_cast<size_t>(found - choices.begin());
}

DType Node::dtype(std::string_view name, std::optional<DType> fallback) {
  const int64_t elementType = fallback ? integer(name, 0) : integer(name);
  const std::optional<DType> found = elementType == 0 ? fallback : dtypeOf(elementType);
  if (!found) refuse(name, " is ", elementTypeName(elementType));
  return *found;
}

const TensorProto& Node::tensor(std::string_view name) { return find(name, Kind::Tensor, true)->tensors[0]; }
const GraphProto& Node::graph(std::string_view name) { return find(name, Kind::Graph, true)->graphs[0]; }

Ints Node::integers(std::string_view name) {
  const AttributeProto* found = find(name, Kind::Ints, false);
  return found != nullptr ? found->ints : Ints();
}

std::vector<double> Node::reals(std::string_view name) {
  const AttributeProto* found = find(name, Kind::Floats, false);
  return found != nullptr ? found->floats : std::vector<double>();
}

Names Node::texts(std::string_view name) {
  const AttributeProto* found = find(name, Kind::Strings, false);
  return found != nullptr ? found->strings : Names();
}

Ints Node::integers(std::string_view name, size_t count) {
  Ints values = has(name) ? integers(name) : Ints(count);
  if (values.size() != count) {
    fail(ErrorCode::Attribute, name, " must have ", countOf(count, "value"), ", but has ", values.size());
  }
  return values;
}

Ints Node::extents(std::string_view name, size_t count, int64_t least) {
  Ints values = integers(name).empty() ? Ints(count, least) : integers(name, count);
  for (const int64_t value : values) checkedExtent(name, value, least);
  return values;
}

void Node::checkCovered(const Terms& results) const {
  for (const BoundAttribute& entry : unread_) {
    if (!isNote(entry.name)) refuse("it has the attribute ", entry.name);
  }
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (inputs_[i] && !inputRead_[i]) refuse("it has \"", proto_.inputs[i], "\" as input ", i + 1);
  }
  for (size_t i = 0; i < outputCount(); ++i) {
    if (wants(i) && (i >= results.size() || !results[i]))
      refuse("it has \"", proto_.outputs[i], "\" as output ", i + 1);
  }
}

}  // namespace relayscope::onnx
