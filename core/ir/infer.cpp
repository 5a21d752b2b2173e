#include "core/ir/infer.h"

#include <algorithm>
#include <utility>

#include "core/base/suggest.h"
#include "core/ir/generics.h"
#include "core/ir/layer.h"
#include "core/ir/operand_types.h"
#include "core/ir/uses.h"

namespace relayscope {
namespace {

/// More of these would only bury the first, which is the cause of the rest.
constexpr size_t kReportedDisagreements = 5;

Type constructorType(const DataDefinition& data, const ConstructorDefinition& constructor) {
  std::vector<Type> arguments;
  arguments.reserve(data.typeParameters.size());
  for (const std::string& name : data.typeParameters) arguments.push_back(Type::variable(name));
  return Type::function(constructor.fields, Type::data(data.name, std::move(arguments)), data.typeParameters);
}

bool isOpen(const Type& type) { return type.isUnknown() || type.kind() == TypeKind::Variable; }

class Inference {
 public:
  Inference(const Module& module, const IndexedGraph& graph, const InferenceRequest& request)
      : module_(module), graph_(graph), request_(request), deductions_(graph.nodes.size()) {}

  std::vector<Deduction> run() {
    declareNames();
    if (request_.entersFusedCalls) uses_ = findUses(graph_);
    for (NodeId id = 0; id < deductions_.size(); ++id) guarded(id, [&] { declare(id); });
    for (const auto& [id, deduction] : request_.given) deductions_[id] = deduction;
    for (const NodeId function : calleesFirst()) compute(function);
    return std::move(deductions_);
  }

 private:
  const ExprNode& expr(NodeId id) const { return graph_.expr(id); }
  const std::vector<NodeId>& operands(NodeId id) const { return graph_.nodes[id].operands; }
  bool trustsSource() const { return request_.goal != InferenceGoal::Plan; }

  /// The node whose deduction holds for this one.
  NodeId standIn(NodeId id) const {
    while (expr(id).kind == ExprKind::WithUnused) id = operands(id).back();
    const auto global = expr(id).kind == ExprKind::Global ? globals_.find(expr(id).symbol) : globals_.end();
    return global == globals_.end() ? id : global->second;
  }
  const Deduction& deduction(NodeId id) const { return deductions_[standIn(id)]; }
  const Type& type(NodeId id) const { return deduction(id).type; }

  template <class Work>
  void guarded(NodeId id, const Work& work) {
    try {
      work();
    } catch (const Error& error) {
      if (request_.goal == InferenceGoal::Check) throw attributeTo(expr(id), error);
    }
  }

  void declareNames() {
    for (size_t i = 0; i < module_.functions.size(); ++i) globals_[module_.functions[i].name] = graph_.functions[i];
    for (const DataDefinition& data : module_.dataTypes) {
      for (const ConstructorDefinition& each : data.constructors)
        constructors_[each.name] = constructorType(data, each);
    }
  }

  template <class Entry>
  static const Entry& lookUp(const std::map<std::string, Entry>& table, const std::string& name, const char* sigil) {
    if (const auto found = table.find(name); found != table.end()) return found->second;
    std::vector<std::string> known;
    known.reserve(table.size());
    for (const auto& entry : table) known.push_back(sigil + entry.first);
    fail(ErrorCode::Name, sigil, name, " is not defined", didYouMean(sigil + name, known));
  }

  /// What can be said of a node before anything is inferred: enough for recursion to refer to.
  void declare(NodeId id) {
    const ExprNode& node = expr(id);
    if (node.kind == ExprKind::Var || node.kind == ExprKind::Constant) {
      deductions_[id] = {node.annotation.isUnknown() ? node.origin.statedType : node.annotation, node.value};
    } else if (node.kind == ExprKind::Global) {
      lookUp(globals_, node.symbol, "@");
    } else if (node.kind == ExprKind::Constructor) {
      deductions_[id].type = lookUp(constructors_, node.symbol, "");
    } else if (node.kind == ExprKind::Function) {
      deductions_[id].type = signature(id, node.annotation);
    } else if (node.kind == ExprKind::Let && expr(operands(id)[1]).kind == ExprKind::Function) {
      deductions_[operands(id)[0]].type = refine(type(operands(id)[0]), type(operands(id)[1]));
    }
  }

  Type signature(NodeId function, const Type& result) const {
    std::vector<Type> parameters;
    for (const NodeId parameter : graph_.bodyOf(function).variables) parameters.push_back(type(parameter));
    return Type::function(std::move(parameters), result, expr(function).typeParameters);
  }

  /// The global functions, each after those it refers to, cycles aside.
  std::vector<NodeId> calleesFirst() const {
    std::map<NodeId, std::vector<NodeId>> callees;
    for (NodeId id = 0; id < deductions_.size(); ++id) {
      if (expr(id).kind != ExprKind::Global || standIn(id) == id) continue;
      callees[*std::lower_bound(graph_.functions.begin(), graph_.functions.end() - 1, id)].push_back(standIn(id));
    }
    std::vector<NodeId> order;
    std::vector<bool> seen(deductions_.size());
    for (const NodeId root : graph_.functions) {
      std::vector<NodeId> path;
      if (!seen[root]) path.push_back(root);
      while (!path.empty()) {
        seen[path.back()] = true;
        std::vector<NodeId>& pending = callees[path.back()];
        while (!pending.empty() && seen[pending.back()]) pending.pop_back();
        if (pending.empty()) {
          order.push_back(path.back());
          path.pop_back();
        } else {
          path.push_back(pending.back());
        }
      }
    }
    return order;
  }

  Deduction inferScope(ScopeId id) {
    const IndexedGraph::Scope& scope = graph_.scopes[id];
    for (const IndexedGraph::Statement& statement : scope.statements) {
      if (statement.binds) {
        guarded(operands(statement.node)[0], [&] { bindLet(statement.node); });
      } else {
        compute(statement.node);
      }
    }
    return deduction(scope.result);
  }

  void bindLet(NodeId let) {
    const NodeId variable = operands(let)[0];
    const Type declared = type(variable);
    typeUntypedLeaf(operands(let)[1], declared);
    Deduction value = deduction(operands(let)[1]);
    deductions_[variable] = value;
    require(typesAgree(declared, value.type), "%", expr(variable).symbol, " is declared as ", declared,
            ", but its value is ", value.type);
    if (trustsSource()) deductions_[variable].type = refine(value.type, declared);
  }

  void compute(NodeId id) {
    if (request_.given.contains(id) || expr(id).kind == ExprKind::Constant) return;
    guarded(id, [&] { deductions_[id] = inferNode(id); });
    if (trustsSource()) weighStatedType(id);
  }

  void weighStatedType(NodeId id) {
    const ExprNode& node = expr(id);
    const Type& stated = node.origin.statedType;
    if (typesAgree(type(id), stated)) {
      deductions_[id].type = refine(type(id), stated);
    } else if (request_.warnings != nullptr && ++disagreements_ <= kReportedDisagreements) {
      request_.warnings->push_back(
          concat(node.origin.layer ? describe(*node.origin.layer) + ": " : linePrefix(node.origin.place),
                 "the source says that ", operationName(node), " gives ", stated, ", but it gives ", type(id)));
    }
  }

  Deduction inferNode(NodeId id) {
    switch (expr(id).kind) {
      case ExprKind::Let:
        return inferScope(graph_.nodes[id].inner[0]);
      case ExprKind::Function:
        return {inferFunction(id)};
      case ExprKind::Apply:
        return enterFused(id, inferApply(id));
      case ExprKind::If:
      case ExprKind::Match:
        return {inferBranches(id)};
      case ExprKind::RefCreate:
        return {Type::reference(type(operands(id)[0]))};
      case ExprKind::RefRead:
      case ExprKind::RefWrite:
        return {inferAccess(id)};
      default:
        typeUntypedOperands(id);
        std::vector<Deduction> known;
        for (const NodeId operand : operands(id)) known.push_back(deduction(operand));
        return deduce(expr(id), known);
    }
  }

  bool isUntypedLeaf(NodeId id) const {
    if (!type(id).isUnknown()) return false;
    if (expr(id).kind == ExprKind::Constant) return true;
    const std::vector<NodeId>& parameters = graph_.bodyOf(graph_.functions[module_.mainIndex]).variables;
    return expr(id).kind == ExprKind::Var && std::find(parameters.begin(), parameters.end(), id) != parameters.end();
  }

  void typeUntypedOperands(NodeId id) {
    const Operator* op = expr(id).op;
    if (op == nullptr || !(op->operandType || request_.guessesOperands)) return;
    std::vector<Type> types;
    for (const NodeId operand : operands(id)) types.push_back(type(operand));
    for (size_t i = 0; i < types.size(); ++i) {
      if (!isUntypedLeaf(operands(id)[i])) continue;
      try {
        const Call call(*op, expr(id).attributes, types, {});
        types[i] = request_.guessesOperands ? likelyOperandType(call, i) : requiredOperandType(call, i);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the other operands do not tell, so it stays untyped.
      }
      deductions_[operands(id)[i]].type = types[i];
    }
  }

  /// A leaf that is passed or bound to something with a declared type has that type.
  void typeUntypedLeaf(NodeId id, const Type& declared) {
    if (declared.isTensorial() && isUntypedLeaf(id)) deductions_[id].type = declared;
  }

  Type inferFunction(NodeId id) {
    const Type result = inferScope(graph_.nodes[id].inner[0]).type;
    const Type& declared = expr(id).annotation;
    require(typesAgree(result, declared), "the function is declared to return ", declared, ", but returns ", result);
    return signature(id, refine(result, declared));
  }

  Type inferApply(NodeId id) {
    const Type& callee = type(operands(id)[0]);
    if (isOpen(callee)) return {};
    require(callee.kind() == TypeKind::Function, "cannot call ", callee, ", which is not a function");
    const std::span<const NodeId> arguments = std::span(operands(id)).subspan(1);
    const std::string name = operationName(expr(id)) == "call" ? "the function" : operationName(expr(id));
    require(arguments.size() + 1 == callee.parts().size(), name, " takes ",
            countOf(callee.parts().size() - 1, "argument"), ", but is given ", arguments.size());
    Instantiation instantiation(callee.labels());
    for (size_t i = 0; i < arguments.size(); ++i) {
      typeUntypedLeaf(arguments[i], callee.parts()[i]);
      require(typesAgree(callee.parts()[i], type(arguments[i])), "argument ", i + 1, " of ", name, " must be ",
              callee.parts()[i], ", but is ", type(arguments[i]));
      instantiation.match(callee.parts()[i], type(arguments[i]));
    }
    return instantiation.apply(callee.parts().back());
  }

  /// What the callee's body gives for these very arguments, or else the `result` that its signature gives.
  Deduction enterFused(NodeId call, const Type& result) {
    const NodeId callee = operands(call)[0];
    const bool isSoleCall =
        request_.entersFusedCalls && isPrimitive(graph_.nodes[callee].expr) && uses_[callee].size() == 1;
    // Entering from within would take time exponential in the depth.
    if (!isSoleCall || std::exchange(isInFused_, true)) return {result};
    const std::vector<NodeId>& parameters = graph_.bodyOf(callee).variables;
    for (size_t i = 0; i < parameters.size(); ++i) {
      const Deduction& argument = deduction(operands(call)[i + 1]);
      deductions_[parameters[i]] = {refine(argument.type, type(parameters[i])), argument.value};
    }
    const Deduction body = inferScope(graph_.nodes[callee].inner[0]);
    isInFused_ = false;
    return typesAgree(body.type, result) ? Deduction{refine(body.type, result), body.value} : Deduction{result};
  }

  Type inferBranches(NodeId id) {
    const ExprNode& node = expr(id);
    const Type subject = type(operands(id)[0]);
    if (node.kind == ExprKind::If) {
      require(isOpen(subject) || (subject.isTensor() && extentsAgree(elementCount(subject.shape()), 1)),
              "the condition of an if must be one bool, but is ", subject);
    }
    std::vector<Type> results;
    for (const ScopeId scope : graph_.nodes[id].inner) {
      std::span<const NodeId> variables = graph_.scopes[scope].variables;
      if (node.kind == ExprKind::Match) bindPattern(node.patterns[results.size()], subject, variables);
      results.push_back(inferScope(scope).type);
    }
    // Branches of different types are Unknown and not an error: ONNX allows them.
    Type common = results.empty() ? Type() : results[0];
    for (const Type& result : results) common = generalize(common, result);
    return common;
  }

  /// Types the pattern's variables, and takes them off the front of `variables`.
  void bindPattern(const Pattern& pattern, const Type& subject, std::span<const NodeId>& variables) {
    if (pattern.kind == Pattern::Kind::Wildcard) return;
    if (pattern.kind == Pattern::Kind::Variable) {
      deductions_[variables[0]].type = refine(type(variables[0]), subject);
      variables = variables.subspan(1);
      return;
    }
    std::vector<Type> fields(pattern.fields.size());
    if (pattern.kind == Pattern::Kind::Constructor) {
      const Type& constructor = lookUp(constructors_, pattern.constructor, "");
      require(fields.size() + 1 == constructor.parts().size(), pattern.constructor, " has ",
              countOf(constructor.parts().size() - 1, "field"), ", but the pattern has ", fields.size());
      require(typesAgree(constructor.parts().back(), subject), pattern.constructor, " cannot match ", subject);
      Instantiation instantiation(constructor.labels());
      instantiation.match(constructor.parts().back(), subject);
      for (size_t i = 0; i < fields.size(); ++i) fields[i] = instantiation.apply(constructor.parts()[i]);
    } else if (!isOpen(subject)) {
      require(subject.isTuple() && subject.parts().size() == fields.size(), "a pattern of ",
              countOf(fields.size(), "field"), " cannot match ", subject);
      fields = subject.parts();
    }
    for (size_t i = 0; i < fields.size(); ++i) bindPattern(pattern.fields[i], fields[i], variables);
  }

  Type inferAccess(NodeId id) const {
    const Type& reference = type(operands(id)[0]);
    require(isOpen(reference) || reference.kind() == TypeKind::Reference, operationName(expr(id)),
            " needs a reference, but is given ", reference);
    if (expr(id).kind == ExprKind::RefWrite) return Type::tuple({});
    // A write may have changed extents that were known when the reference was made.
    return isOpen(reference) || !trustsSource() ? Type() : reference.parts()[0];
  }

  const Module& module_;
  const IndexedGraph& graph_;
  const InferenceRequest& request_;
  std::vector<Deduction> deductions_;
  std::map<std::string, NodeId> globals_;
  std::map<std::string, Type> constructors_;
  /// Empty unless fused calls are entered.
  Uses uses_;
  bool isInFused_ = false;
  size_t disagreements_ = 0;
};

}  // namespace

std::vector<Deduction> inferModule(const Module& module, const IndexedGraph& graph, const InferenceRequest& request) {
  return Inference(module, graph, request).run();
}

}  // namespace relayscope
