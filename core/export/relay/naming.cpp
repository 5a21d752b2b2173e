#include "core/export/relay/naming.h"

#include "core/import/relay/mend/encoding.h"
#include "core/import/relay/parse/names.h"
#include "core/model/names.h"

namespace relayscope::text {
namespace {

std::string quoted(std::string_view name) { return toString(Attribute::string(name)); }

bool isPlain(std::string_view name, std::string_view refused) {
  const auto isRefused = [&](char letter) { return isAscii(letter) && (letter < ' ' || isOneOf(letter, refused)); };
  return !name.empty() && std::none_of(name.begin(), name.end(), isRefused) && !hasInvisibleDamage(name);
}

bool readsBackBare(const std::string& name, bool variable) {
  if (!isPlain(name, ",;=(){}^\"%#*\\") || name.size() > kLongestBareName || name.ends_with("-malformed-ir"))
    return false;
  if (contains(name, " /") || (!variable && contains(name, " "))) return false;
  const std::string declaration = concat("%", name, " = ");
  Cursor cursor(declaration);
  return name[0] != ' ' && name[0] != ':' && readDeclaredName(cursor) == name;
}

}  // namespace

std::string spellGlobal(std::string_view name) {
  return isPlain(name, " ,;=(){}[]<\"*") ? concat("@", name) : "@" + quoted(name);
}

Naming::Naming(const IndexedGraph& graph, NodeId mainFunction) : names_(graph.nodes.size()) {
  std::vector<NodeId> variables = graph.bodyOf(mainFunction).variables;
  for (NodeId id = 0; id < names_.size(); ++id) {
    if (graph.expr(id).kind == ExprKind::Var) variables.push_back(id);
  }
  for (const NodeId id : variables) {
    const std::string& symbol = graph.expr(id).symbol;
    if (printedForm(symbol) == symbol) claim(id, symbol, true);
  }
  for (const NodeId id : variables) {
    if (names_[id].empty()) nameVariable(id, graph.expr(id).symbol);
  }
  // Of the lines that share a name, the last is the one that answers to it.
  for (auto id = static_cast<NodeId>(names_.size()); id-- > 0;) {
    for (const std::string& name : graph.expr(id).origin.names) {
      if (name.starts_with('%')) claim(id, name.substr(1), false);
    }
  }
}

bool Naming::claim(NodeId id, const std::string& name, bool variable) {
  if (!taken_.emplace(name, 0).second) return false;
  names_[id].push_back("%" + (readsBackBare(name, variable) ? name : quoted(name)));
  return true;
}

void Naming::nameVariable(NodeId id, const std::string& symbol) {
  const std::string usual = printedForm(symbol);
  if (readsBackBare(usual, true) && claim(id, usual, true)) return;
  if (!taken_.contains(symbol) && symbol != "_") {
    taken_.emplace(symbol, 0);
    return names_[id].push_back("%" + quoted(symbol));
  }
  size_t& counter = taken_[usual];
  while (!claim(id, concat(usual, ++counter), true)) {
  }
}

void Naming::number(NodeId id) {
  while (names_[id].empty()) claim(id, concat(nextNumber_++), false);
}

}  // namespace relayscope::text
