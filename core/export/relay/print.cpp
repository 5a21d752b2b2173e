#include "core/export/relay/print.h"

#include <algorithm>
#include <utility>

#include "core/base/characters.h"
#include "core/base/lists.h"
#include "core/export/relay/calls.h"
#include "core/export/relay/constants.h"
#include "core/export/relay/naming.h"
#include "core/import/relay/mend/encoding.h"
#include "core/ir/indexed_graph.h"
#include "core/ir/layer.h"
#include "core/ir/uses.h"

namespace relayscope {
namespace text {
namespace {

std::string spellTypeParameters(const std::vector<std::string>& names) {
  return names.empty() ? "" : concat("[", join(names, ", "), "]");
}

/// Without what would end the comment, or be taken for damage to it.
std::string spellSpan(std::string span) {
  const bool damaged = hasInvisibleDamage(span);
  for (char& letter : span) {
    if (isAscii(letter) ? letter < ' ' || isOneOf(letter, "*\"") : damaged) letter = '_';
  }
  for (size_t at = span.find(" /"); at != std::string::npos; at = span.find(" /", at)) span[at] = '_';
  return span + ":0:0";
}

class Printer {
 public:
  Printer(const Module& module, const PrintOptions& options)
      : module_(module),
        options_(options),
        graph_(indexModule(module, SideValues::Omit)),
        naming_(graph_, graph_.functions[module.mainIndex]),
        constants_(graph_),
        uses_(findUses(graph_)) {
    for (const IndexedGraph::Node& node : graph_.nodes) spans_.expect(*node.expr);
  }

  std::string print() {
    out_ = spellHeader(graph_);
    for (const DataDefinition& definition : module_.dataTypes) printDataType(definition);
    for (size_t i = 0; i < module_.functions.size(); ++i) {
      out_ += concat(i > 0 ? "\n" : "", "def ", spellGlobal(module_.functions[i].name));
      printFunction(graph_.functions[i]);
      out_ += '\n';
    }
    if (options_.metadata) constants_.appendMetadata(out_);
    return std::move(out_);
  }

 private:
  const std::vector<NodeId>& operandsOf(NodeId id) const { return graph_.nodes[id].operands; }

  void newLine() { out_.append("\n").append(2 * indent_, ' '); }

  void noteLine(const ExprNode& node) {
    if (options_.lines == nullptr) return;
    const std::string_view uncounted = std::string_view(out_).substr(std::exchange(counted_, out_.size()));
    line_ += static_cast<uint32_t>(std::ranges::count(uncounted, '\n'));
    (*options_.lines)[&node] = line_;
  }

  void printDataType(const DataDefinition& definition) {
    out_ += concat("type ", definition.name, spellTypeParameters(definition.typeParameters), " {\n");
    for (const ConstructorDefinition& constructor : definition.constructors) {
      std::vector<std::string> fields;
      for (const Type& field : constructor.fields) fields.push_back(toString(field));
      out_ += concat("  ", constructor.name, fields.empty() ? "" : concat("(", join(fields, ", "), ")"), ",\n");
    }
    out_ += "}\n\n";
  }

  /// `needed` is printed where no type has been asked for or inferred.
  void printRemarks(const ExprNode& node, const Type& needed = {}) {
    Type type = needed;
    if (options_.types != nullptr && type.isUnknown()) {
      if (const auto found = options_.types->find(&node); found != options_.types->end()) type = found->second;
    }
    std::string span = spans_.next(node);
    if (span.empty()) span = node.origin.span;
    if (type.isUnknown() && span.empty()) return;
    out_ += concat(" /*", type.isUnknown() ? "" : concat(" ty=", type), span.empty() ? "" : " span=" + spellSpan(span),
                   " */");
  }

  void printDeclaration(NodeId id) {
    const ExprNode& variable = graph_.expr(id);
    noteLine(variable);
    out_ += naming_.namesOf(id)[0];
    if (!variable.annotation.isUnknown()) out_ += concat(": ", variable.annotation);
    printRemarks(variable);
  }

  void printConstant(const ExprNode& constant) {
    const std::optional<std::string> literal = literalFor(constant);
    out_ += literal ? *literal : constants_.referenceTo(constant);
    const bool hasElements = literal || (constant.value && options_.metadata);
    printRemarks(constant, hasElements ? Type() : constant.annotation);
  }

  void printMention(NodeId id) {
    while (graph_.expr(id).kind == ExprKind::WithUnused) id = operandsOf(id).back();
    const ExprNode& node = graph_.expr(id);
    if (node.kind == ExprKind::Global) {
      out_ += spellGlobal(node.symbol);
    } else if (node.kind == ExprKind::Constructor) {
      out_ += node.symbol;
    } else if (const auto bound = recursive_.find(id); bound != recursive_.end()) {
      out_ += naming_.namesOf(bound->second)[0];
    } else if (naming_.namesOf(id).empty()) {
      printConstant(node);
    } else {
      out_ += naming_.namesOf(id)[0];
    }
  }

  void printArguments(std::span<const NodeId> arguments, const std::vector<std::string>& attributes = {},
                      void (Printer::*printOne)(NodeId) = &Printer::printMention) {
    out_ += '(';
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (i > 0) out_ += ", ";
      (this->*printOne)(arguments[i]);
    }
    out_ += concat(arguments.empty() || attributes.empty() ? "" : ", ", join(attributes, ", "), ")");
  }

  void printField(NodeId id) {
    const NodeId tuple = operandsOf(id)[0];
    const std::string field = concat(".", graph_.expr(id).index);
    const std::vector<std::string>& names = naming_.namesOf(tuple);
    if (names.empty() || naming_.isTaken(names[0] + field)) {
      printArguments({&tuple, 1});
    } else {
      printMention(tuple);
    }
    out_ += field;
  }

  void printFunction(NodeId id) {
    const ExprNode& function = graph_.expr(id);
    out_ += spellTypeParameters(function.typeParameters);
    printArguments(graph_.bodyOf(id).variables, spellAttributes(function), &Printer::printDeclaration);
    out_ += function.annotation.isUnknown() ? " " : concat(" -> ", function.annotation, " ");
    printBlock(graph_.nodes[id].inner[0]);
  }

  void printPattern(const Pattern& pattern, std::span<const NodeId>& variables) {
    if (pattern.kind == Pattern::Kind::Variable) {
      printDeclaration(variables[0]);
      variables = variables.subspan(1);
      return;
    }
    out_ += pattern.kind == Pattern::Kind::Wildcard ? "_" : pattern.constructor;
    if (pattern.kind != Pattern::Kind::Tuple && pattern.fields.empty()) return;
    out_ += '(';
    for (size_t i = 0; i < pattern.fields.size(); ++i) {
      if (i > 0) out_ += ", ";
      printPattern(pattern.fields[i], variables);
    }
    out_ += ')';
  }

  void printMatch(NodeId id) {
    const ExprNode& match = graph_.expr(id);
    out_ += match.partial ? "match? " : "match ";
    printArguments(std::span(operandsOf(id)).first(1));
    out_ += " {";
    ++indent_;
    for (size_t i = 0; i < match.patterns.size(); ++i) {
      const ScopeId arm = graph_.nodes[id].inner[i];
      std::span<const NodeId> variables = graph_.scopes[arm].variables;
      newLine();
      printPattern(match.patterns[i], variables);
      out_ += " => ";
      printBlock(arm);
      out_ += ',';
    }
    --indent_;
    newLine();
    out_ += '}';
  }

  void printIf(NodeId id) {
    out_ += "if ";
    printArguments(std::span(operandsOf(id)).first(1));
    out_ += ' ';
    printBlock(graph_.nodes[id].inner[0]);
    out_ += " else ";
    printBlock(graph_.nodes[id].inner[1]);
  }

  void printDefinition(NodeId id) {
    const ExprNode& node = graph_.expr(id);
    const std::span<const NodeId> operands = operandsOf(id);
    noteLine(node);
    switch (node.kind) {
      case ExprKind::Constant:
        return printConstant(node);
      case ExprKind::Let:
        return printBlock(graph_.nodes[id].inner[0], "()");
      case ExprKind::If:
        return printIf(id);
      case ExprKind::Match:
        return printMatch(id);
      case ExprKind::Function:
        out_ += "fn ";
        printFunction(id);
        break;
      case ExprKind::Field:
        printField(id);
        break;
      case ExprKind::Tuple:
        printArguments(operands);
        if (operands.size() == 1) out_.insert(out_.size() - 1, ",");
        break;
      case ExprKind::Apply:
        printMention(operands[0]);
        if (operands.size() > 1 || node.operands[0]->kind != ExprKind::Constructor)
          printArguments(operands.subspan(1), spellAttributes(node));
        break;
      default:
        out_ += node.kind == ExprKind::Call ? operators_.spell(node) : operationName(node);
        printArguments(operands, spellAttributes(node));
        out_ += spellDoubt(node);
    }
    printRemarks(node);
  }

  void printOtherNames(NodeId id) {
    const std::vector<std::string>& names = naming_.namesOf(id);
    for (size_t i = 1; i < names.size(); ++i) {
      newLine();
      out_ += concat(names[i], " = ", names[0], ";");
    }
  }

  /// Whether the statement is written as its scope's result or as the next let's value, and not on a line of its own.
  bool standsInPlace(const IndexedGraph::Scope& scope, size_t index) {
    const NodeId id = scope.statements[index].node;
    const bool unnamed = naming_.namesOf(id).empty();
    if (index + 1 == scope.statements.size()) return unnamed && id == scope.result;
    const IndexedGraph::Statement& next = scope.statements[index + 1];
    if (!next.binds || operandsOf(next.node)[1] != id) return false;
    const NodeId variable = operandsOf(next.node)[0];
    // A function can call itself only from within its let.
    if (!uses_[variable].empty() && uses_[variable][0].user <= id) return recursive_.emplace(id, variable).second;
    return unnamed && uses_[id].size() == 1;
  }

  void printLine(NodeId id) {
    if (naming_.namesOf(id).empty() && graph_.expr(id).kind == ExprKind::Constant) return;
    naming_.number(id);
    newLine();
    out_ += naming_.namesOf(id)[0] + " = ";
    printDefinition(id);
    out_ += ';';
    printOtherNames(id);
  }

  void printValue(NodeId id, NodeId inPlace) { id == inPlace ? printDefinition(id) : printMention(id); }

  void printBlock(ScopeId id, std::string_view brackets = "{}") {
    const IndexedGraph::Scope& scope = graph_.scopes[id];
    out_ += brackets[0];
    ++indent_;
    for (const NodeId variable : scope.variables) printOtherNames(variable);
    NodeId inPlace = kNoId;
    for (size_t i = 0; i < scope.statements.size(); ++i) {
      const NodeId node = scope.statements[i].node;
      if (scope.statements[i].binds) {
        newLine();
        out_ += "let ";
        printDeclaration(operandsOf(node)[0]);
        out_ += " = ";
        printValue(operandsOf(node)[1], std::exchange(inPlace, kNoId));
        out_ += ';';
        printOtherNames(operandsOf(node)[0]);
      } else if (standsInPlace(scope, i)) {
        inPlace = node;
      } else {
        printLine(node);
      }
    }
    newLine();
    printValue(scope.result, inPlace);
    --indent_;
    newLine();
    out_ += brackets[1];
  }

  const Module& module_;
  const PrintOptions& options_;
  const IndexedGraph graph_;
  Naming naming_;
  OperatorSpeller operators_;
  const ConstantTable constants_;
  Uses uses_;
  LayerSpans spans_;
  /// Functions that call themselves, each with the variable that is its only name.
  std::unordered_map<NodeId, NodeId> recursive_;
  std::string out_;
  size_t indent_ = 0;
  /// The line at the offset `counted_` of the output.
  uint32_t line_ = 1;
  size_t counted_ = 0;
};

}  // namespace
}  // namespace text

std::string printRelay(const Module& module, const PrintOptions& options) {
  return text::Printer(module, options).print();
}

std::string printModel(const Model& model, bool withTypes, bool withMetadata) {
  const Model declared = model.declared();
  InferredTypes types;
  for (NodeId id = 0; withTypes && id < declared.deductions().size(); ++id) {
    types[&declared.program().expr(id)] = declared.deductions()[id].type;
  }
  return printRelay(declared.program().module, {withTypes ? &types : nullptr, withMetadata});
}

std::vector<Expr> metaConstants(const Module& module) {
  std::vector<Expr> constants = text::ConstantTable(indexModule(module, SideValues::Omit)).inOrder();
  std::erase_if(constants, [](const Expr& constant) { return !constant->value || constant->value.rank() == 0; });
  return constants;
}

std::vector<Tensor> metaTensors(const Model& model) {
  return mapped(metaConstants(model.program().module), &ExprNode::value);
}

}  // namespace relayscope
