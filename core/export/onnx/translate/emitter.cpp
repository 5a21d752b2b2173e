#include "core/export/onnx/translate/emitter.h"

#include <algorithm>

#include "core/base/characters.h"
#include "core/export/onnx/translate/opsets.h"

namespace relayscope::to_onnx {
namespace {

constexpr size_t kSharedBytes = 128;

bool isNeeded(const Draft& draft) {
  return std::ranges::any_of(draft.outputs, [](Wire output) { return output->isNeeded; });
}

void need(const Wires& tensors) {
  for (const Wire tensor : tensors) {
    if (tensor) tensor->isNeeded = true;
  }
}

void needOperands(const Drafts& drafts) {
  for (size_t i = drafts.size(); i-- > 0;) {
    if (!isNeeded(*drafts[i])) continue;
    need(drafts[i]->inputs);
    for (const Body& body : drafts[i]->bodies) {
      need(body.outputs);
      needOperands(body.drafts);
    }
  }
}

}  // namespace

void Emitter::emit(Drafts& drafts, const Wires& results) {
  need(results);
  needOperands(drafts);
  write(drafts, file_.graph);
}

const std::string& Emitter::nameOf(Wire tensor) {
  if (!tensor->name.empty()) return tensor->name;
  const Tensor& value = tensor->value;
  if (!tensor->hint.empty() || value.byteSize() > kSharedBytes) {
    addInitializer(tensor, file_.tensorNames.take(tensor->hint.empty() ? "constant" : tensor->hint));
    return tensor->name;
  }
  const Tensor elements = value.rowMajor();
  std::string& name = shared_[toString(tensor->type).append(elements.data<char>(), elements.byteSize())];
  if (name.empty()) addInitializer(tensor, name = file_.tensorNames.take("constant"));
  return name;
}

void Emitter::addInitializer(Wire literal, const std::string& name) {
  literal->name = name;
  file_.graph.initializers.push_back({name, literal->value});
  file_.types[name] = literal->type;
}

void Emitter::write(Drafts& drafts, Graph& graph) {
  for (const std::unique_ptr<Draft>& draft : drafts) {
    if (isNeeded(*draft)) write(*draft, graph);
  }
}

void Emitter::write(Draft& draft, Graph& graph) {
  fitToOpset(draft, file_.opsets[""]);
  Node& node = draft.node;
  const std::string stem = stemOf(draft.source);
  node.name = file_.nodeNames.take(givesResult(draft) ? stem : concat(stem, '/', node.op));
  if (const Layer* layer = model_.layers().of(draft.source)) node.layer = layer->name;
  for (const Wire input : draft.inputs) node.inputs.push_back(input ? nameOf(input) : "");
  for (Body& body : draft.bodies) node.attributes.push_back(Attribute::graph(body.attribute, graphOf(body, node.name)));
  for (const Wire output : draft.outputs) {
    if (output->name.empty()) output->name = file_.tensorNames.take(output->hint.empty() ? node.name : output->hint);
    node.outputs.push_back(output->name);
    file_.types[output->name] = output->type;
  }
  graph.nodes.push_back(std::move(node));
}

Graph Emitter::graphOf(Body& body, const std::string& owner) {
  Graph graph{concat(owner, '/', body.attribute)};
  for (const Wire input : body.inputs) {
    input->name = file_.tensorNames.take(owner + "/input");
    graph.inputs.push_back({input->name, input->type});
  }
  write(body.drafts, graph);
  for (const Wire output : body.outputs) graph.outputs.push_back({output->name, output->type});
  return graph;
}

std::string Emitter::stemOf(NodeId source) const {
  const ExprNode& expr = model_.program().expr(source);
  const Layer* layer = model_.layers().of(source);
  if (model_.layers().fromFile() && layer != nullptr) return layer->name;
  // In an ONNX file, a name such as "%3" would select the fourth node.
  if (!expr.origin.span.empty() && expr.origin.span[0] != '%') return expr.origin.span;
  std::string name = model_.names().nameOf(source);
  if (name.starts_with('%')) name.erase(0, 1);
  if (!name.empty() && !text::isDigit(name[0])) return name;
  const std::string operation = expr.kind == ExprKind::Apply ? "call" : operationName(expr);
  return concat(operation.substr(operation.rfind('.') + 1), name.empty() ? "" : "_", name);
}

bool Emitter::givesResult(const Draft& draft) const {
  if (std::ranges::none_of(draft.outputs, [&](Wire output) { return output->source == draft.source; })) return false;
  const Layer* layer = model_.layers().of(draft.source);
  if (!model_.layers().fromFile() || layer == nullptr) return true;
  const Program& program = model_.program();
  NodeId result = layer->result;
  while (result != kNoId && program.expr(result).kind == ExprKind::Field) result = program.nodes[result].arguments[0];
  if (result != kNoId && program.expr(result).kind == ExprKind::Apply) {
    const NodeId callee = program.nodes[result].arguments[0];
    if (program.expr(callee).kind == ExprKind::Function && result != draft.source) result = program.resultOf(callee);
  }
  return result == draft.source;
}

}  // namespace relayscope::to_onnx
