#include "core/source/writer.h"

#include <algorithm>

#include "core/builder/arena.h"
#include "core/ir/graph.h"
#include "core/passes/lineage.h"
#include "core/text/characters.h"
#include "core/text/print.h"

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
    "finally float for from function global if implements import in instanceof interface is lambda let new nodes "
    "nonlocal not np null or package pass private protected public raise relay return static super switch this throw "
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

/// Where the piece that starts at `offset` ends: after the next comma that is in no string.
size_t endOfPiece(std::string_view statement, size_t offset) {
  while (offset < statement.size() && !text::hasAt(statement, offset, ", ")) {
    offset = statement[offset] == '"' ? text::endOfString(statement, offset) : offset + 1;
  }
  return offset < statement.size() ? offset + 1 : statement.size();
}

}  // namespace

Writer::Writer(const Model& model, Language language) : language_(language), module_(workingCopy(model)) {
  module_.sideValues.clear();
  nodes_ = nodesInOrder(module_);
  for (const Expr& node : nodes_) {
    for (const Expr& child : builder::childrenOf(*node)) ++uses_[child.get()];
  }
  for (const Expr& constant : metaConstants(module_)) {
    if (constant->value && constant->value.rank() > 0)
      constantIndices_.emplace(constant.get(), constantIndices_.size());
  }
}

size_t Writer::usesOf(const ExprNode& node) const {
  const auto found = uses_.find(&node);
  return found == uses_.end() ? 0 : found->second;
}

bool Writer::isOnlyMain() const {
  const auto isGlobal = [](const Expr& node) { return node->kind == ExprKind::Global; };
  return module_.dataTypes.empty() && module_.functions.size() == 1 && module_.functions[0].name == "main" &&
         std::none_of(nodes_.begin(), nodes_.end(), isGlobal);
}

bool Writer::standsInPlace(const ExprNode& node) const {
  if (node.kind == ExprKind::Constant) return usesOf(node) == 1 && node.value;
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
  // A paragraph ends with each function, and with the variables at the top.
  bool atTop = true;
  bool endsParagraph = false;
  for (const Expr& node : nodes_) {
    if (!names_.contains(node.get())) continue;
    if (atTop && node->kind != ExprKind::Var) endsParagraph = node != nodes_[0] && nodes_[0]->kind == ExprKind::Var;
    if (endsParagraph) out_ += '\n';
    writeStatement(
        concat(javaScript && !inObject ? "const " : "", mention(node), " = ", spell(*node), javaScript ? ";" : ""));
    atTop &= node->kind == ExprKind::Var;
    endsParagraph = node->kind == ExprKind::Function;
  }
}

void Writer::writeStatement(std::string_view statement) {
  const size_t indent = language_ == Language::Python ? 4 : 2;
  size_t lineStart = out_.size();
  out_.append(indent, ' ');
  for (size_t start = 0; start < statement.size();) {
    const size_t end = endOfPiece(statement, start);
    if (start > 0 && out_.size() - lineStart + end - start > kLineWidth) {
      out_ += '\n';
      lineStart = out_.size();
      out_.append(2 * indent - 1, ' ');
    }
    out_ += statement.substr(start, end - start);
    start = end;
  }
  out_ += '\n';
}

std::string Writer::mention(const Expr& node) {
  const auto found = names_.find(node.get());
  return found != names_.end() ? found->second : spell(*node);
}

std::vector<std::string> Writer::mentions(std::span<const Expr> nodes) {
  std::vector<std::string> items;
  for (const Expr& node : nodes) items.push_back(mention(node));
  return items;
}

std::string Writer::constantEntry(const ExprNode& constant) const {
  return concat("constants[", constantIndices_.at(&constant), "]");
}

}  // namespace relayscope::source
