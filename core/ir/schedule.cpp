#include "core/ir/schedule.h"

#include <algorithm>

#include "core/base/limits.h"
#include "core/ir/expr_map.h"
#include "core/ir/graph.h"

namespace relayscope {
namespace {

/// A scope's lets cut it into segments: segment `n` ends with the binding of its `n`th let.
struct Position {
  ScopeId scope = kNoId;
  uint32_t segment = 0;
};

struct Placement {
  Position position;
  uint32_t uses = 0;
  /// Whether some use is as the result of a scope, or the body of a let.
  bool tail = false;
  /// For a variable: from where on it may be used.
  Position binding;
};

bool isStatement(const ExprNode& node) {
  switch (node.kind) {
    case ExprKind::Var:
    case ExprKind::Global:
    case ExprKind::Constructor:
    case ExprKind::WithUnused:
      return false;
    case ExprKind::Constant:
      return !node.origin.names.empty() || !node.origin.onnxTensors.empty();
    default:
      return true;
  }
}

/// Schedules one global function.
class Scheduler {
 public:
  explicit Scheduler(Schedule& schedule)
      : schedule_(schedule),
        firstNode_(static_cast<NodeId>(schedule.nodes.size())),
        firstScope_(static_cast<ScopeId>(schedule.scopes.size())) {}

  void add(const Expr& function, std::span<const Expr> sideValues) {
    number(function, sideValues);
    const NodeId root = ids_.at(function.get());
    schedule_.functions.push_back(root);
    placeFunction(root);
    // Side values come last, when every let of the body is in force.
    for (const Expr& value : sideValues) {
      schedule_.sideValues.push_back(ids_.at(value.get()));
      use(schedule_.sideValues.back(), {firstScope_, kLastSegment});
    }
    for (auto id = static_cast<NodeId>(schedule_.nodes.size()); id-- > firstNode_;) {
      if (id != root) place(id);
    }
    emitStatements();
  }

 private:
  static constexpr uint32_t kLastSegment = UINT32_MAX;

  struct Entry {
    Position position;
    Schedule::Statement statement;
  };

  Placement& placement(NodeId id) { return placements_[id - firstNode_]; }

  void number(const Expr& function, std::span<const Expr> sideValues) {
    std::vector<Expr> found;
    const auto visit = [&](const Expr& expr) {
      if (ids_.emplace(expr.get(), 0).second) found.push_back(expr);
    };
    visit(function);
    for (const Expr& value : sideValues) visit(value);
    for (size_t next = 0; next < found.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows.
      const ExprNode& node = *found[next];
      for (const Expr& operand : node.operands) visit(operand);
      for (const Pattern& pattern : node.patterns) {
        for (const Expr& variable : variablesOf(pattern)) visit(variable);
      }
    }
    std::sort(found.begin(), found.end(), [](const Expr& a, const Expr& b) { return a->serial < b->serial; });
    for (Expr& expr : found) {
      ids_[expr.get()] = static_cast<NodeId>(schedule_.nodes.size());
      Schedule::Node& node = schedule_.nodes.emplace_back();
      for (const Expr& operand : expr->operands) node.operands.push_back(ids_.at(operand.get()));
      node.expr = std::move(expr);
    }
    placements_.resize(found.size());
  }

  Position enclosing(Position position) { return placement(schedule_.scopes[position.scope].owner).position; }
  uint32_t depth(Position position) const { return schedule_.scopes[position.scope].depth; }

  /// The last position that comes before both.
  Position meet(Position left, Position right) {
    while (left.scope != right.scope) {
      Position& deeper = depth(left) > depth(right) ? left : right;
      deeper = enclosing(deeper);
    }
    return {left.scope, std::min(left.segment, right.segment)};
  }

  void use(NodeId id, Position position) {
    Placement& placed = placement(id);
    placed.position = placed.uses++ == 0 ? position : meet(placed.position, position);
  }

  void useAsTail(NodeId id, Position position) {
    use(id, position);
    placement(id).tail = true;
    const bool wrapped = schedule_.expr(id).kind == ExprKind::WithUnused;
    schedule_.scopes[position.scope].result = wrapped ? schedule_.nodes[id].operands.back() : id;
  }

  Position openScope(NodeId owner) {
    const ScopeId parent = placement(owner).position.scope;
    const auto id = static_cast<ScopeId>(schedule_.scopes.size());
    const uint32_t level = parent == kNoId ? 0 : schedule_.scopes[parent].depth + 1;
    if (level > limits::kNesting) {
      failAt(schedule_.expr(owner).origin.place, ErrorCode::Limit, "scopes are nested more than ", limits::kNesting,
             " deep");
    }
    Schedule::Scope& scope = schedule_.scopes.emplace_back();
    scope.parent = parent;
    scope.owner = owner;
    scope.depth = level;
    schedule_.nodes[owner].inner.push_back(id);
    return {id, 0};
  }

  void bind(NodeId variable, Position from) {
    const ExprNode& expr = schedule_.expr(variable);
    if (placement(variable).binding.scope != kNoId) {
      failAt(expr.origin.place, ErrorCode::Name, "the variable %", expr.symbol, " is bound twice");
    }
    placement(variable).binding = from;
  }

  void openScopeWith(NodeId owner, std::span<const Expr> variables, NodeId body) {
    const Position start = openScope(owner);
    for (const Expr& variable : variables) {
      schedule_.scopes[start.scope].variables.push_back(ids_.at(variable.get()));
      bind(ids_.at(variable.get()), start);
    }
    useAsTail(body, start);
  }

  void placeFunction(NodeId id) {
    openScopeWith(id, schedule_.expr(id).parameters(), schedule_.nodes[id].operands.back());
  }

  void placeLet(NodeId id) {
    const std::vector<NodeId>& operands = schedule_.nodes[id].operands;
    Position position = placement(id).position;
    if (!placement(id).tail || placement(id).uses > 1) {
      entries_.push_back({position, {id, false}});
      position = openScope(id);
    }
    entries_.push_back({position, {id, true}});
    const Position after = {position.scope, position.segment + 1};
    bind(operands[0], schedule_.expr(operands[1]).kind == ExprKind::Function ? position : after);
    use(operands[1], position);
    useAsTail(operands[2], after);
  }

  void placeVariable(NodeId id) {
    const Placement& placed = placement(id);
    schedule_.nodes[id].scope = placed.binding.scope;
    if (placed.uses == 0) return;
    if (placed.binding.scope != kNoId) {
      const Position first = meet(placed.position, placed.binding);
      if (first.scope == placed.binding.scope && first.segment == placed.binding.segment) return;
    }
    const ExprNode& expr = schedule_.expr(id);
    failAt(expr.origin.place, ErrorCode::Name, "the variable %", expr.symbol,
           " is used outside the function, branch or let that binds it");
  }

  /// All of the node's users have been placed.
  void place(NodeId id) {
    const Position position = placement(id).position;
    const ExprNode& expr = schedule_.expr(id);
    const std::vector<NodeId>& operands = schedule_.nodes[id].operands;
    schedule_.nodes[id].scope = position.scope;
    if (expr.kind == ExprKind::Var) return placeVariable(id);
    if (expr.kind == ExprKind::Let) return placeLet(id);
    if (isStatement(expr)) entries_.push_back({position, {id, false}});
    if (expr.kind == ExprKind::Function) return placeFunction(id);
    const bool branches = expr.kind == ExprKind::If || expr.kind == ExprKind::Match;
    for (size_t i = 0; i < operands.size(); ++i) {
      if (!branches || i == 0) {
        use(operands[i], position);
      } else {
        openScopeWith(id, expr.patterns.empty() ? std::vector<Expr>{} : variablesOf(expr.patterns[i - 1]), operands[i]);
      }
    }
  }

  void emitStatements() {
    const auto key = [](const Entry& entry) {
      return std::tuple(entry.position.segment, entry.statement.binds, entry.statement.node);
    };
    std::sort(entries_.begin(), entries_.end(), [&](const Entry& a, const Entry& b) { return key(a) < key(b); });
    for (const Entry& entry : entries_) schedule_.scopes[entry.position.scope].statements.push_back(entry.statement);
  }

  Schedule& schedule_;
  NodeId firstNode_;
  ScopeId firstScope_;
  ExprMap<NodeId> ids_;
  std::vector<Placement> placements_;
  std::vector<Entry> entries_;
};

void numberScope(const Schedule& schedule, const Schedule::Scope& scope, uint64_t& next) {
  const std::vector<Schedule::Statement>& statements = scope.statements;
  for (size_t i = 0; i < statements.size(); ++i) {
    if (statements[i].binds) continue;
    const NodeId id = statements[i].node;
    for (const ScopeId inner : schedule.nodes[id].inner) numberScope(schedule, schedule.scopes[inner], next);
    const bool last = i + 1 == statements.size();
    const bool unnumbered =
        last ? id == scope.result : statements[i + 1].binds && schedule.nodes[statements[i + 1].node].operands[1] == id;
    const ExprNode& expr = schedule.expr(id);
    const bool prints = std::ranges::any_of(expr.origin.names, [](const auto& name) { return name.starts_with('%'); });
    if (!unnumbered && expr.kind != ExprKind::Constant && !prints) {
      expr.origin.names.push_back(concat("%", next++));
    }
  }
}

}  // namespace

Schedule scheduleModule(const Module& module, SideValues sideValues) {
  Schedule schedule;
  for (size_t i = 0; i < module.functions.size(); ++i) {
    const bool withSideValues = i == module.mainIndex && sideValues == SideValues::Include;
    Scheduler(schedule).add(module.functions[i].function,
                            withSideValues ? std::span(module.sideValues) : std::span<const Expr>());
  }
  return schedule;
}

void numberNodes(const Module& module) {
  const Schedule schedule = scheduleModule(module, SideValues::Omit);
  uint64_t next = firstFreeNumber(module);
  for (const NodeId function : schedule.functions) numberScope(schedule, schedule.bodyOf(function), next);
}

}  // namespace relayscope
