#include "core/ir/indexed_graph.h"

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
      return !node.origin.names.empty() || !node.origin.tensors.empty();
    default:
      return true;
  }
}

/// Indexes one global function.
class Indexer {
 public:
  explicit Indexer(IndexedGraph& graph)
      : graph_(graph),
        firstNode_(static_cast<NodeId>(graph.nodes.size())),
        firstScope_(static_cast<ScopeId>(graph.scopes.size())) {}

  void add(const Expr& function, std::span<const Expr> sideValues) {
    number(function, sideValues);
    const NodeId root = ids_.at(function.get());
    graph_.functions.push_back(root);
    placeFunction(root);
    // Side values come last, when every let of the body is in force.
    for (const Expr& value : sideValues) {
      graph_.sideValues.push_back(ids_.at(value.get()));
      use(graph_.sideValues.back(), {firstScope_, kLastSegment});
    }
    for (auto id = static_cast<NodeId>(graph_.nodes.size()); id-- > firstNode_;) {
      if (id != root) place(id);
    }
    emitStatements();
  }

 private:
  static constexpr uint32_t kLastSegment = UINT32_MAX;

  struct Entry {
    Position position;
    IndexedGraph::Statement statement;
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
      ids_[expr.get()] = static_cast<NodeId>(graph_.nodes.size());
      IndexedGraph::Node& node = graph_.nodes.emplace_back();
      for (const Expr& operand : expr->operands) node.operands.push_back(ids_.at(operand.get()));
      node.expr = std::move(expr);
    }
    placements_.resize(found.size());
  }

  Position enclosing(Position position) { return placement(graph_.scopes[position.scope].owner).position; }
  uint32_t depth(Position position) const { return graph_.scopes[position.scope].depth; }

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
    const bool wrapped = graph_.expr(id).kind == ExprKind::WithUnused;
    graph_.scopes[position.scope].result = wrapped ? graph_.nodes[id].operands.back() : id;
  }

  Position openScope(NodeId owner) {
    const ScopeId parent = placement(owner).position.scope;
    const auto id = static_cast<ScopeId>(graph_.scopes.size());
    const uint32_t level = parent == kNoId ? 0 : graph_.scopes[parent].depth + 1;
    if (level > limits::kNesting) {
      failAt(graph_.expr(owner).origin.place, ErrorCode::Limit, "scopes are nested more than ", limits::kNesting,
             " deep");
    }
    IndexedGraph::Scope& scope = graph_.scopes.emplace_back();
    scope.parent = parent;
    scope.owner = owner;
    scope.depth = level;
    graph_.nodes[owner].inner.push_back(id);
    return {id, 0};
  }

  void bind(NodeId variable, Position from) {
    const ExprNode& expr = graph_.expr(variable);
    if (placement(variable).binding.scope != kNoId) {
      failAt(expr.origin.place, ErrorCode::Name, "the variable %", expr.symbol, " is bound twice");
    }
    placement(variable).binding = from;
  }

  void openScopeWith(NodeId owner, std::span<const Expr> variables, NodeId body) {
    const Position start = openScope(owner);
    for (const Expr& variable : variables) {
      graph_.scopes[start.scope].variables.push_back(ids_.at(variable.get()));
      bind(ids_.at(variable.get()), start);
    }
    useAsTail(body, start);
  }

  void placeFunction(NodeId id) { openScopeWith(id, graph_.expr(id).parameters(), graph_.nodes[id].operands.back()); }

  void placeLet(NodeId id) {
    const std::vector<NodeId>& operands = graph_.nodes[id].operands;
    Position position = placement(id).position;
    if (!placement(id).tail || placement(id).uses > 1) {
      entries_.push_back({position, {id, false}});
      position = openScope(id);
    }
    entries_.push_back({position, {id, true}});
    const Position after = {position.scope, position.segment + 1};
    bind(operands[0], graph_.expr(operands[1]).kind == ExprKind::Function ? position : after);
    use(operands[1], position);
    useAsTail(operands[2], after);
  }

  void placeVariable(NodeId id) {
    const Placement& placed = placement(id);
    graph_.nodes[id].scope = placed.binding.scope;
    if (placed.uses == 0) return;
    if (placed.binding.scope != kNoId) {
      const Position first = meet(placed.position, placed.binding);
      if (first.scope == placed.binding.scope && first.segment == placed.binding.segment) return;
    }
    const ExprNode& expr = graph_.expr(id);
    failAt(expr.origin.place, ErrorCode::Name, "the variable %", expr.symbol,
           " is used outside the function, branch or let that binds it");
  }

  /// All of the node's users have been placed.
  void place(NodeId id) {
    const Position position = placement(id).position;
    const ExprNode& expr = graph_.expr(id);
    const std::vector<NodeId>& operands = graph_.nodes[id].operands;
    graph_.nodes[id].scope = position.scope;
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
    for (const Entry& entry : entries_) graph_.scopes[entry.position.scope].statements.push_back(entry.statement);
  }

  IndexedGraph& graph_;
  NodeId firstNode_;
  ScopeId firstScope_;
  ExprMap<NodeId> ids_;
  std::vector<Placement> placements_;
  std::vector<Entry> entries_;
};

void numberScope(const IndexedGraph& graph, const IndexedGraph::Scope& scope, uint64_t& next) {
  const std::vector<IndexedGraph::Statement>& statements = scope.statements;
  for (size_t i = 0; i < statements.size(); ++i) {
    if (statements[i].binds) continue;
    const NodeId id = statements[i].node;
    for (const ScopeId inner : graph.nodes[id].inner) numberScope(graph, graph.scopes[inner], next);
    const bool last = i + 1 == statements.size();
    const bool unnumbered =
        last ? id == scope.result : statements[i + 1].binds && graph.nodes[statements[i + 1].node].operands[1] == id;
    const ExprNode& expr = graph.expr(id);
    const bool prints = std::ranges::any_of(expr.origin.names, [](const auto& name) { return name.starts_with('%'); });
    if (!unnumbered && expr.kind != ExprKind::Constant && !prints) {
      expr.origin.names.push_back(concat("%", next++));
    }
  }
}

}  // namespace

IndexedGraph indexModule(const Module& module, SideValues sideValues) {
  IndexedGraph graph;
  for (size_t i = 0; i < module.functions.size(); ++i) {
    const bool withSideValues = i == module.mainIndex && sideValues == SideValues::Include;
    Indexer(graph).add(module.functions[i].function,
                       withSideValues ? std::span(module.sideValues) : std::span<const Expr>());
  }
  return graph;
}

void numberNodes(const Module& module) {
  const IndexedGraph graph = indexModule(module, SideValues::Omit);
  uint64_t next = firstFreeNumber(module);
  for (const NodeId function : graph.functions) numberScope(graph, graph.bodyOf(function), next);
}

}  // namespace relayscope
