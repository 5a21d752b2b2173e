#include "core/passes/open_main.h"

#include <algorithm>

#include "core/model/lineage.h"
#include "core/model/ports.h"

namespace relayscope {

void reach(const Expr& root, ExprMap<bool>& reached) {
  for (std::vector<const ExprNode*> pending = {root.get()}; !pending.empty();) {
    const ExprNode* node = pending.back();
    pending.pop_back();
    if (!reached.emplace(node, true).second) continue;
    for (const Expr& operand : node->operands) pending.push_back(operand.get());
  }
}

OpenMain::OpenMain(const Model& model) : model_(model), module_(workingCopy(model, &copies_)) {
  const Program& program = model.program();
  // It may not be the result for much longer, and a node that survives keeps its name.
  const Expr& last = copies_[program.mainBlock().result];
  const bool computes = last->kind != ExprKind::Tuple && last->kind > ExprKind::Constant;
  if (computes && model.names().nameOf(program.mainBlock().result) == "output") {
    last->origin.names.insert(last->origin.names.begin(), "output");
  }
  for (result_ = module_.main()->body(); result_->kind == ExprKind::Let || result_->kind == ExprKind::WithUnused;) {
    const std::vector<Expr>& operands = result_->operands;
    if (result_->kind == ExprKind::Let) {
      lets.emplace_back(operands[0], operands[1]);
      if (!result_->origin.resultOf.empty()) inherit(result_->body(), result_);
    } else {
      unused.insert(unused.end(), operands.begin(), operands.end() - 1);
    }
    result_ = Expr(result_->body());
  }
  for (const NodeId id : program.mainBlock().statements) {
    const Expr& field = copies_[id];
    if (field->kind != ExprKind::Field) continue;
    // The tuple may be known by a let's variable, or as the node itself.
    fields_.emplace(std::pair(field->operands[0].get(), field->index), field);
    fields_.emplace(std::pair(copies_[program.nodes[id].arguments[0]].get(), field->index), field);
  }
}

const Expr& OpenMain::copyWithLets(NodeId id) const {
  const Program& program = model_.program();
  for (NodeId whole = id;;) {
    const NodeId owner = program.graph.scopes[program.graph.nodes[whole].scope].owner;
    if (owner == kNoId || program.expr(owner).kind != ExprKind::Let || program.nodes[owner].source != id)
      return copies_[whole];
    whole = owner;
  }
}

NodeId OpenMain::holderInMain(NodeId id) const {
  const Program& program = model_.program();
  const NodeId function = program.nodes[id].function;
  const bool isFusedResult = !program.expr(id).origin.tensors.empty() && function != kNoId &&
                             isPrimitive(program.graph.nodes[function].expr) && program.resultOf(function) == id;
  return isFusedResult && program.soleCallOf(function) != kNoId ? program.soleCallOf(function) : id;
}

void OpenMain::requireInMain(NodeId id, const std::string& name) const {
  const NodeId enclosure = model_.program().nodes[id].enclosure;
  const Place& place = copies_[id]->origin.place;
  if (enclosure != kNoId) {
    failAt(place, ErrorCode::Name, name, " lies inside ", model_.layers().subject(enclosure),
           ", so main cannot take or give it; a run's trace can. DefuseOps opens fused functions");
  }
  const Type& type = model_.deductions()[id].type;
  if (type.kind() == TypeKind::Function || type.kind() == TypeKind::Reference) {
    failAt(place, ErrorCode::Type, name, " is ", type, ", not a tensor");
  }
}

void OpenMain::addResult() {
  const size_t first = outputs_.size();
  const NodeId result = model_.program().mainBlock().result;
  addFlattened(result_, model_.deductions()[result].type, model_.names().nameOf(result));
  if (whole_.contains(copies_[result].get())) return;
  const std::vector<Port> ports = outputsOf(model_);
  if (ports.size() != outputs_.size() - first) return outputNames_.clear();
  std::ranges::transform(ports, outputNames_.end() - std::ssize(ports), &Port::name);
}

void OpenMain::addOutputs(const std::string& name) {
  Target target = model_.names().find(name);
  target.node = holderInMain(target.node);
  requireInMain(target.node, name);
  Expr expr = copyWithLets(target.node);
  Type type = model_.deductions()[target.node].type;
  // "output.1" is about to mean a field of another tuple.
  if (expr == result_ && isWrittenOut(expr) && target.fields.empty()) return addResult();
  for (const uint32_t index : target.fields) {
    if (!type.isTuple() || index >= type.parts().size()) {
      fail(ErrorCode::Name, "there is no ", name, ", since ", model_.layers().mention(target.node), " is ",
           model_.deductions()[target.node].type);
    }
    expr = fieldOf(expr, index);
    type = Type(type.parts()[index]);
  }
  addFlattened(expr, type, name);
}

void OpenMain::addFlattened(const Expr& expr, const Type& type, const std::string& name) {
  if (!type.isTuple()) {
    outputs_.push_back(expr);
    outputNames_.push_back(name);
    return;
  }
  // No output uses it, but they are named after it.
  if (isWrittenOut(expr) && !expr->origin.names.empty()) tuples_.push_back(expr);
  for (uint32_t i = 0; i < type.parts().size(); ++i) {
    addFlattened(fieldOf(expr, i), type.parts()[i], concat(name, ".", i));
  }
}

bool OpenMain::isWrittenOut(const Expr& tuple) const {
  return tuple->kind == ExprKind::Tuple && !whole_.contains(tuple.get());
}

Expr OpenMain::fieldOf(const Expr& tuple, uint32_t index) {
  if (isWrittenOut(tuple)) return tuple->operands[index];
  Expr& field = fields_[{tuple.get(), index}];
  if (!field) creditSources(field = makeField(tuple, index), tuple);
  return field;
}

void OpenMain::map(const NodeMapping& mapping) {
  std::vector<Expr*> held;
  for (auto& [variable, value] : lets) held.insert(held.end(), {&variable, &value});
  for (std::vector<Expr>* list : {&unused, &tuples_, &outputs_}) {
    for (Expr& expr : *list) held.push_back(&expr);
  }
  module_.sideValues.clear();
  for (const Expr* expr : held) module_.sideValues.push_back(*expr);
  module_ = mapNodes(module_, mapping);
  for (size_t i = 0; i < held.size(); ++i) *held[i] = module_.sideValues[i];
  module_.sideValues.clear();
}

Module OpenMain::close(std::vector<Expr> parameters, bool bare) {
  const auto ready = std::ranges::find(tuples_, outputs_, &ExprNode::operands);
  Expr body = bare ? outputs_[0] : ready != tuples_.end() ? *ready : makeTuple(outputs_);
  ExprMap<bool> used;
  reach(body, used);
  for (const auto& let : lets) reach(let.second, used);
  unused.insert(unused.end(), tuples_.begin(), tuples_.end());
  std::erase_if(unused, [&](const Expr& line) { return !used.emplace(line.get(), true).second; });
  body = makeWithUnused(unused, body);
  for (auto let = lets.rbegin(); let != lets.rend(); ++let) body = makeLet(let->first, let->second, body);

  parameters.push_back(std::move(body));
  const std::shared_ptr<ExprNode> main = copyNode(*module_.main(), std::move(parameters));
  main->annotation = main->origin.statedType = {};
  module_.functions[module_.mainIndex].function = main;
  module_.outputNames = outputNames_;
  return std::move(module_);
}

}  // namespace relayscope
