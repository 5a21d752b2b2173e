// Walks a graph's nodes, hands each to its converter, and puts ONNX's names on the results.
#include "core/import/onnx/scope.h"

#include <algorithm>

#include "core/base/suggest.h"
#include "core/import/onnx/convert/converters.h"
#include "core/import/onnx/layers.h"
#include "core/import/onnx/order.h"
#include "core/import/onnx/unsupported.h"

namespace relayscope::onnx {
namespace {

/// Keeps the names in deeply nested functions from growing with each level.
constexpr size_t kLongestPrefix = 200;

std::string_view labelOf(const NodeProto& proto) {
  return proto.name.empty() && !proto.outputs.empty() ? proto.outputs[0] : proto.name;
}

/// The tuple of which the outputs are fields, or else the first of them.
Expr resultAmong(const std::vector<Expr>& outputs) {
  const auto isSibling = [&](const Expr& expr) {
    return expr->kind == ExprKind::Field && expr->operands[0] == outputs[0]->operands[0];
  };
  if (outputs.size() > 1 && std::ranges::all_of(outputs, isSibling)) return outputs[0]->operands[0];
  return outputs.empty() ? nullptr : outputs[0];
}

}  // namespace

Term Captures::hold(Term value) {
  if (!value || value.expr()->kind == ExprKind::Var || value.info().deduction.value) return value;
  Term& variable = variables_[&value.info()];
  if (!variable) {
    variable = value.builder().standIn(makeVar("outer"), value);
    lets_.emplace_back(variable, value);
  }
  return variable;
}

Term Captures::bindAround(Term body) const {
  for (auto let = lets_.rbegin(); let != lets_.rend(); ++let) {
    body = body.builder().standIn(makeLet(let->first.expr(), let->second.expr(), body.expr()), body);
  }
  return body;
}

Terms Captures::variables() const {
  Terms variables;
  for (const auto& let : lets_) variables.push_back(let.first);
  return variables;
}

std::vector<const ValueInfoProto*> bodyInputs(const GraphProto& body, size_t count) {
  std::unordered_set<std::string_view> initializers;
  for (const TensorProto& initializer : body.initializers) initializers.insert(initializer.name);
  std::vector<const ValueInfoProto*> inputs;
  for (const ValueInfoProto& input : body.inputs) {
    if (count == body.inputs.size() || !initializers.contains(input.name)) inputs.push_back(&input);
  }
  require(inputs.size() == count, "its graph takes ", countOf(inputs.size(), "input"), ", but is given ", count);
  return inputs;
}

Scope::Scope(Import& import) : import_(import), opsets_(&import.model.opsets) {}

Scope::Scope(Scope& parent, Captures* captures)
    : iteration(parent.iteration),
      import_(parent.import_),
      parent_(&parent),
      captures_(captures),
      inMainScope_(parent.inMainScope_ && captures == nullptr),
      opsets_(parent.opsets_),
      arguments_(parent.arguments_),
      prefix_(parent.prefix_) {}

Terms Scope::convert(const GraphProto& graph, const Terms& inputs) {
  require(inputs.size() <= graph.inputs.size(), "its graph takes ", countOf(graph.inputs.size(), "input"),
          ", but is given ", inputs.size());
  for (const ValueInfoProto& info : graph.valueInfo) declarations_[info.name] = &info;
  for (const ValueInfoProto& info : graph.outputs) declarations_[info.name] = &info;
  const bool isFunction = parent_ == nullptr && !prefix_.empty();
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (isFunction) {
      values_[graph.inputs[i].name] = inputs[i];  // An argument has its names already.
    } else {
      define(graph.inputs[i].name, inputs[i]);
    }
  }
  for (const TensorProto& initializer : graph.initializers) {
    if (!values_[initializer.name]) define(initializer.name, import_.parameters.addInitializer(initializer));
  }
  for (const NodeProto* node : sortedNodes(graph)) convertNode(*node);
  Terms outputs;
  for (const ValueInfoProto& output : graph.outputs) {
    outputs.push_back(find(output.name));
    require(static_cast<bool>(outputs.back()), "the output \"", output.name, "\" has no value");
  }
  return outputs;
}

Terms Scope::convertBody(const GraphProto& body, const Terms& inputs, size_t leastOutputs) {
  const std::vector<const ValueInfoProto*> declared = bodyInputs(body, inputs.size());
  require(body.outputs.size() >= leastOutputs, "its graph must have ", countOf(leastOutputs, "output"), ", but has ",
          body.outputs.size());
  Terms placed(body.inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) placed[declared[i] - body.inputs.data()] = inputs[i];
  return convert(body, placed);
}

std::vector<SourceFile::NamedValue> Scope::tensors() const {
  std::vector<SourceFile::NamedValue> named;
  for (const auto& [name, term] : values_) {
    if (term) named.push_back({std::string(name), term.expr(), term.info().foreignType});
  }
  return named;
}

Term Scope::lookUp(std::string_view name) {
  if (const auto found = values_.find(name); found != values_.end()) return found->second;
  if (parent_ == nullptr) {
    std::vector<std::string> known;
    for (const auto& entry : values_) known.emplace_back(entry.first);
    std::sort(known.begin(), known.end());
    fail(ErrorCode::Name, "no input, initializer or node yields the tensor \"", name, '"', didYouMean(name, known));
  }
  const Term outer = parent_->lookUp(name);
  return captures_ != nullptr ? captures_->hold(outer) : outer;
}

Term Scope::find(std::string_view name) { return name.empty() ? Term() : lookUp(name); }

void Scope::define(std::string_view name, Term term) {
  Term& slot = values_[name];
  if (slot && !name.empty()) fail(ErrorCode::Name, "the tensor \"", name, "\" is defined twice");
  slot = term;
  if (!term || name.empty()) return;
  term.expr()->origin.tensors.push_back(concat(prefix_, name));
  if (inMainScope_) import_.named.push_back(term.expr());
}

Type Scope::declared(std::string_view name) const {
  const auto found = declarations_.find(name);
  return found == declarations_.end() ? Type() : declaredType(*found->second);
}

int64_t Scope::opsetOf(const NodeProto& proto) const {
  for (const Opsets* opsets : {opsets_, &import_.model.opsets}) {
    if (const auto found = opsets->find(proto.domain); found != opsets->end()) return found->second;
  }
  if (proto.domain.empty()) fail(ErrorCode::File, "the file does not name its ONNX opset; it may be cut short");
  return 1;
}

BoundAttributes Scope::bindAttributes(const NodeProto& proto) const {
  BoundAttributes bound;
  for (const AttributeProto& attribute : proto.attributes) {
    if (attribute.reference.empty()) {
      bound.push_back({attribute.name, &attribute});
      continue;
    }
    const auto given = std::find_if(arguments_.begin(), arguments_.end(),
                                    [&](const BoundAttribute& entry) { return entry.name == attribute.reference; });
    if (given != arguments_.end()) bound.push_back({attribute.name, given->value});
  }
  return bound;
}

void Scope::convertNode(const NodeProto& proto) {
  ++import_.nodeCount;
  const LayerRef layer = import_.layers.begin(layerOf(proto, prefix_));
  try {
    Terms inputs;
    for (const std::string_view name : proto.inputs) inputs.push_back(find(name));
    const Terms results = resultsOf(proto, inputs);
    std::vector<Expr> outputs;
    for (size_t i = 0; i < proto.outputs.size(); ++i) {
      if (!proto.outputs[i].empty()) outputs.push_back(results[i].expr());
    }
    import_.layers.assign(outputs, resultAmong(outputs));
    nameTensors(proto, results);
  } catch (Error& error) {
    import_.layers.end();
    error.message = concat(describe(*layer), ": ", error.message);
    throw;
  }
  import_.layers.end();
}

Terms Scope::resultsOf(const NodeProto& proto, const Terms& inputs) {
  try {
    if (const FunctionProto* function = import_.model.functionFor(proto))
      return inlineFunction(proto, *function, inputs);
    return runConverter(proto, inputs, bindAttributes(proto), opsetOf(proto), *this);
  } catch (const Refusal& refusal) {
    return placeholders(proto, inputs, refusal);
  }
}

Terms Scope::inlineFunction(const NodeProto& proto, const FunctionProto& function, Terms inputs) {
  Scope inner(*this, nullptr);
  inner.parent_ = nullptr;
  inner.opsets_ = &function.opsets;
  inner.prefix_ = concat(prefix_, labelOf(proto), '/');
  if (inner.prefix_.size() > kLongestPrefix) inner.prefix_ = concat("function", import_.nodeCount, '/');
  inner.arguments_ = bindAttributes(proto);
  for (const AttributeProto& fallback : function.defaults) inner.arguments_.push_back({fallback.name, &fallback});
  for (const BoundAttribute& argument : inner.arguments_) {
    if (!argument.value->graphs.empty()) refuse("it passes a graph to a function");
  }
  inputs.resize(std::max(inputs.size(), function.body.inputs.size()));
  Terms results = inner.convert(function.body, inputs);
  require(results.size() >= proto.outputs.size(), "its function has only ", countOf(results.size(), "output"));
  return results;
}

Terms Scope::placeholders(const NodeProto& proto, const Terms& inputs, const Refusal& refusal) {
  const std::string place = concat("of ", proto.domain, proto.domain.empty() ? "" : " ", "opset ", opsetOf(proto));
  const Term whole = unsupportedCall(import_.builder, proto, inputs, bindAttributes(proto), place, refusal);
  Terms results = proto.outputs.size() == 1 ? Terms{whole} : fields(whole, proto.outputs.size());
  for (size_t i = 0; i < results.size(); ++i) {
    const Type stated = declared(proto.outputs[i]);
    results[i].expr()->origin.statedType = stated;
    // Declared extents are often stale, and folding them would carry the mistake into nodes that do run.
    results[i].info().deduction.type = withOpenExtents(stated);
  }
  return results;
}

void Scope::nameTensors(const NodeProto& proto, const Terms& results) {
  for (size_t i = 0; i < proto.outputs.size(); ++i) {
    if (proto.outputs[i].empty()) continue;
    define(proto.outputs[i], results[i]);
    if (results[i].likelyType().isUnknown()) results[i].info().guess = withOpenExtents(declared(proto.outputs[i]));
  }
}

}  // namespace relayscope::onnx
