#include "core/run/program.h"

#include <algorithm>
#include <utility>

namespace relayscope {
namespace {

void sortUnique(std::vector<NodeId>& ids) {
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

class Layout {
 public:
  explicit Layout(Program& program) : program_(program), schedule_(program.schedule) {}

  void run() {
    numberConstructors();
    resolveSources();
    for (const NodeId function : schedule_.functions)
      layOutFunction(function, function == program_.main ? kNoId : function);
    for (NodeId id = 0; id < program_.nodes.size(); ++id) recordUses(id);
    for (Program::Node& node : program_.nodes) sortUnique(node.dependencies);
    for (auto& entry : program_.routines) sortUnique(entry.second.captures);
  }

 private:
  Program::Node& node(NodeId id) { return program_.nodes[id]; }

  void numberConstructors() {
    for (const DataDefinition& data : program_.module.dataTypes) {
      for (const ConstructorDefinition& constructor : data.constructors) {
        program_.constructorTags.emplace(constructor.name, static_cast<uint32_t>(program_.constructorTags.size()));
      }
    }
  }

  /// Points each node that only passes a value on at the next node along, then follows those chains to their ends.
  void resolveSources() {
    std::map<std::string_view, NodeId> globals;
    for (size_t i = 0; i < schedule_.functions.size(); ++i) {
      globals[program_.module.functions[i].name] = schedule_.functions[i];
    }
    std::map<std::string_view, NodeId> absent;
    for (NodeId id = 0; id < program_.nodes.size(); ++id) {
      const ExprNode& expr = program_.expr(id);
      const std::vector<NodeId>& operands = schedule_.nodes[id].operands;
      node(id).source = expr.kind == ExprKind::Let || expr.kind == ExprKind::WithUnused ? operands.back() : id;
      if (expr.kind == ExprKind::Let) node(operands[0]).source = operands[1];
      if (expr.kind == ExprKind::Global && globals.contains(expr.symbol)) node(id).source = globals[expr.symbol];
      if (expr.kind == ExprKind::Constructor) node(id).tag = program_.constructorTags[expr.symbol];
      if (expr.kind == ExprKind::Constant && !expr.value) {
        node(id).source = absent.emplace(expr.symbol, id).first->second;  // Two functions may share it.
        if (node(id).source == id) program_.parameters.push_back(id);
      }
      program_.writesReferences |= expr.kind == ExprKind::RefWrite;
    }
    for (NodeId id = 0; id < program_.nodes.size(); ++id) {
      NodeId end = id;
      while (node(end).source != end) end = node(end).source;
      for (NodeId step = id; step != end;) step = std::exchange(node(step).source, end);
    }
  }

  void layOutFunction(NodeId function, NodeId enclosure) {
    program_.routines[function];
    const ScopeId body = schedule_.nodes[function].inner[0];
    layOutBlock(body, function, enclosure);
    markTails(body);
  }

  void addLocal(NodeId id, NodeId function, NodeId enclosure) {
    node(id).function = function;
    node(id).slot = program_.routines[function].slots++;
    node(id).enclosure = enclosure;
  }

  void layOutBlock(ScopeId scope, NodeId function, NodeId enclosure) {
    for (const NodeId variable : schedule_.scopes[scope].variables) addLocal(variable, function, enclosure);
    program_.blocks[scope].result = node(schedule_.scopes[scope].result).source;
    addStatements(scope, scope, function, enclosure);
  }

  void addStatements(ScopeId scope, ScopeId block, NodeId function, NodeId enclosure) {
    for (const auto [id, binds] : schedule_.scopes[scope].statements) {
      const ExprKind kind = program_.expr(id).kind;
      if (binds || kind == ExprKind::Constant) continue;
      const std::vector<ScopeId>& inner = schedule_.nodes[id].inner;
      if (kind == ExprKind::Let) {
        addStatements(inner[0], block, function, enclosure);
        continue;
      }
      addLocal(id, function, enclosure);
      program_.blocks[block].statements.push_back(id);
      const NodeId within = enclosure == kNoId ? id : enclosure;
      if (kind == ExprKind::Function) {
        layOutFunction(id, within);
      } else {
        for (const ScopeId branch : inner) layOutBlock(branch, function, within);
      }
    }
  }

  void markTails(ScopeId scope) {
    const Program::Block& block = program_.blocks[scope];
    if (block.statements.empty() || block.statements.back() != block.result) return;
    node(block.result).isTail = true;
    if (program_.expr(block.result).kind == ExprKind::Function) return;
    for (const ScopeId branch : schedule_.nodes[block.result].inner) markTails(branch);
  }

  void recordUses(NodeId id) {
    if (node(id).source != id) return;
    const Schedule::Node& scheduled = schedule_.nodes[id];
    const bool isFunction = program_.expr(id).kind == ExprKind::Function;
    const size_t count = scheduled.inner.empty() ? scheduled.operands.size() : isFunction ? 0 : 1;
    for (size_t i = 0; i < count; ++i) {
      node(id).arguments.push_back(node(scheduled.operands[i]).source);
      recordUse(id, node(id).function, node(id).arguments.back());
    }
    for (const ScopeId scope : scheduled.inner) {
      recordUse(id, isFunction ? id : node(id).function, program_.blocks[scope].result);
    }
  }

  /// `user` reads `used` during a call of `function`.
  void recordUse(NodeId user, NodeId function, NodeId used) {
    const NodeId outermost = node(user).enclosure == kNoId ? user : node(user).enclosure;
    if (used != outermost && node(used).enclosure != outermost) node(outermost).dependencies.push_back(used);
    if (node(used).function == kNoId) return;
    for (; function != node(used).function && function != used; function = node(function).function) {
      program_.routines[function].captures.push_back(used);
    }
  }

  Program& program_;
  const Schedule& schedule_;
};

}  // namespace

Program::Program(Module source)
    : module(std::move(source)),
      schedule(scheduleModule(module)),
      main(schedule.functions[module.mainIndex]),
      nodes(schedule.nodes.size()),
      blocks(schedule.scopes.size()),
      parameters(schedule.bodyOf(main).variables) {
  Layout(*this).run();
}

bool Program::isControl(NodeId id) const {
  const ExprKind kind = expr(id).kind;
  return kind != ExprKind::Call && kind != ExprKind::Tuple && kind != ExprKind::Field;
}

}  // namespace relayscope
