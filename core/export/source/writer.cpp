#include "core/export/source/writer.h"

#include <algorithm>

#include "core/base/characters.h"
#include "core/base/lists.h"
#include "core/export/relay/print.h"
#include "core/ir/graph.h"
#include "core/ir/node.h"
#include "core/model/lineage.h"

namespace relayscope::source {
namespace {

constexpr size_t kLineWidth = 120;
constexpr size_t kLongestName = 60;
/// A JavaScript function keeps its variables on the stack, so beyond this many they are the properties of one object.
constexpr size_t kMostVariables = 5000;

/// The words of both languages, and those that the generated code uses.
constexpr std::string_view kReserved =
    "False Infinity NaN None True __debug__ __proto__ and arguments as assert async await break build case catch class "
    "const constants continue debugger def default del delete do elif else enum eval except export extends false "
    "finally float for from function global if implements import in instanceof interface is lambda layer let module "
    "new nodes nonlocal not np null or package pass private protected public raise relay return static super switch "
    "this throw "
    "true try tvm typeof undefined unsupported var void while with yield BigUint64Array Float32Array Float64Array "
    "Uint16Array Uint32Array";

std::string identifierLike(std::string_view wanted) {
  std::string name;
  for (const char letter : wanted.substr(wanted.size() - std::min(wanted.size(), kLongestName))) {
    if (text::isWordCharacter(letter)) {
      name += letter;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.empty() || text::isDigit(name[0])) name.insert(0, "v");
  return text::isListed(name, kReserved) ? name + "_" : name;
}

/// "conv2d" for nn.conv2d.
std::string shortOperationName(const ExprNode& node) {
  const std::string operation = operationName(node);
  return operation.substr(operation.rfind('.') + 1);
}

/// The 3 of `%3`, or nothing.
std::string_view numberOf(const ExprNode& node) {
  for (const std::string_view name : node.origin.names) {
    if (name.starts_with('%') && text::isNumeral(name.substr(1))) return name.substr(1);
  }
  return {};
}

/// How much of `rest` goes on a line with `room`: up to the comma that fits and lies in the fewest brackets.
size_t lengthOfLine(std::string_view rest, size_t room) {
  if (rest.size() <= room) return rest.size();
  size_t best = 0;
  int bestDepth = 0;
  int depth = 0;
  for (size_t at = 0; at < rest.size() && (at < room || best == 0);) {
    depth += (text::isOneOf(rest[at], "([{") ? 1 : 0) - (text::isOneOf(rest[at], ")]}") ? 1 : 0);
    if (text::hasAt(rest, at, ", ") && (best < room / 4 || depth <= bestDepth)) {
      best = at + 1;
      bestDepth = depth;
    }
    at = rest[at] == '"' ? text::endOfString(rest, at) : at + 1;
  }
  return best == 0 ? rest.size() : best;
}

bool holdsDataType(const Type& type) {
  return type.kind() == TypeKind::Data || std::any_of(type.parts().begin(), type.parts().end(), holdsDataType);
}

bool needsDefinitions(const Expr& node) {
  return node->kind == ExprKind::Global || node->kind == ExprKind::Constructor || node->kind == ExprKind::Match ||
         holdsDataType(declaredType(*node));
}

}  // namespace

Writer::Writer(const Model& model, Language language) : language_(language) {
  std::vector<Expr> copies;
  module_ = workingCopy(model, &copies);
  module_.sideValues.clear();
  for (const Expr& constant : metaConstants(module_)) constantIndices_.emplace(constant.get(), constantIndices_.size());
  const std::vector<Expr> inMain = nodesInOrder({&module_.main(), 1});
  const bool standsAlone = std::none_of(inMain.begin(), inMain.end(), needsDefinitions);
  // TVM's front ends leave their prelude in the module, and TVM can add it again.
  if (standsAlone && language == Language::Python) module_ = {.functions = {{"main", module_.main()}}};
  isOnlyMain_ =
      standsAlone && module_.dataTypes.empty() && module_.functions.size() == 1 && module_.functions[0].name == "main";
  nodes_ = nodesInOrder(module_);
  for (const Expr& node : nodes_) {
    for (const Expr& child : childrenOf(*node)) ++uses_[child.get()];
  }
  for (NodeId id = 0; id < copies.size(); ++id)
    types_[copies[id].get()] = model.deductions()[model.program().nodes[id].source].type;
  findImpliedResults();
}

void Writer::findImpliedResults() {
  const auto isTyped = [](const Expr& parameter) { return declaredType(*parameter).isTensorial(); };
  for (const Expr& node : nodes_) {
    if (node->kind != ExprKind::Function || !node->annotation.isTensorial()) continue;
    if (typeOf(*node->body()) == node->annotation && std::ranges::all_of(node->parameters(), isTyped)) {
      impliedResults_[node.get()] = true;
    }
  }
  // A function that can be called by name may call itself, and then nothing else tells its type.
  for (const Expr& node : nodes_) {
    if (node->kind == ExprKind::Let) impliedResults_.erase(node->operands[1].get());
    if (node->kind == ExprKind::Global && node->symbol == "main") impliedResults_.erase(module_.main().get());
  }
  for (const GlobalFunction& global : module_.functions) {
    if (global.name != "main") impliedResults_.erase(global.function.get());
  }
}

Type Writer::statedResult(const ExprNode& function) const {
  return impliedResults_.contains(&function) ? Type() : function.annotation;
}

size_t Writer::usesOf(const ExprNode& node) const {
  const auto found = uses_.find(&node);
  return found == uses_.end() ? 0 : found->second;
}

bool Writer::standsInPlace(const ExprNode& node) const {
  if (node.kind == ExprKind::Constant) return usesOf(node) == 1 && node.value && node.origin.tensors.empty();
  if (&node == module_.main().get()) return isOnlyMain();
  return node.kind == ExprKind::Global || node.kind == ExprKind::Constructor;
}

std::string Writer::claimName(std::string_view wanted) {
  const std::string usual = identifierLike(wanted);
  std::string name = usual;
  while (!taken_.emplace(name, 1).second) name = concat(usual, "_", ++taken_[usual]);
  return name;
}

void Writer::nameNodes(std::string_view prefix) {
  const auto name = [&](const ExprNode& node, const std::string& wanted) {
    if (!names_.contains(&node) && !standsInPlace(node)) names_[&node] = concat(prefix, claimName(wanted));
  };
  // `relu_3` is always %3, so those go first.
  for (const Expr& node : nodes_) {
    if (!numberOf(*node).empty()) name(*node, concat(shortOperationName(*node), "_", numberOf(*node)));
  }
  for (const Expr& parameter : module_.main()->parameters()) name(*parameter, parameter->symbol);
  for (const GlobalFunction& global : module_.functions) name(*global.function, global.name);
  if (!module_.main()->body()->operands.empty()) name(*module_.main()->body(), "output");
  for (const Expr& node : nodes_) {
    const bool isLeaf = node->kind == ExprKind::Var || node->kind == ExprKind::Constant;
    name(*node,
         node->kind == ExprKind::Var ? node->symbol : shortOperationName(*node) + (isLeaf ? "_value" : "_result"));
  }
}

void Writer::writeNodes() {
  const bool javaScript = language_ == Language::JavaScript;
  const bool inObject = javaScript && nodes_.size() > kMostVariables;
  nameNodes(inObject ? "nodes." : "");
  if (inObject) writeStatement("const nodes = {};");
  // Each function is a paragraph, and so are main's parameters if they come first.
  ExprMap<bool> opensFunction;
  for (const Expr& node : nodes_) {
    if (node->kind == ExprKind::Function && node->operands.size() > 1) opensFunction[node->operands[0].get()] = true;
  }
  const ExprNode* previous = nullptr;
  bool atTop = true;
  for (const Expr& node : nodes_) {
    if (!names_.contains(node.get())) continue;
    const bool opens = opensFunction.contains(node.get()) || (atTop && node->kind != ExprKind::Var);
    if (previous != nullptr && (opens || previous->kind == ExprKind::Function)) out_ += '\n';
    writeStatement(concat(javaScript && !inObject ? "const " : "", mention(node), " = ", spellStatement(*node),
                          javaScript ? ";" : ""));
    atTop &= node->kind == ExprKind::Var && (previous == nullptr || !opens);
    previous = node.get();
  }
}

void Writer::writeStatement(std::string_view statement) {
  const size_t step = language_ == Language::Python ? 4 : 2;
  for (size_t indent = step; !statement.empty(); indent = 2 * step) {
    const size_t length = lengthOfLine(statement, kLineWidth - indent);
    out_.append(indent, ' ').append(statement.substr(0, length)).append("\n");
    statement.remove_prefix(std::min(length + 1, statement.size()));
  }
}

std::string Writer::mention(const Expr& node) {
  const auto found = names_.find(node.get());
  return found != names_.end() ? found->second : spell(*node);
}

std::vector<std::string> Writer::mentions(std::span<const Expr> nodes) {
  return mapped(nodes, [&](const Expr& node) { return mention(node); });
}

std::string Writer::constantEntry(const ExprNode& constant) const {
  return concat("constants[", constantIndices_.at(&constant), "]");
}

}  // namespace relayscope::source
