// The nodes that users see, and every name that they and the parameters answer to.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/ir/program.h"

namespace relayscope {

/// A node, or a field within it, as in `%2.0`.
struct Target {
  NodeId node = kNoId;
  std::vector<uint32_t> fields{};
};

/// The name that TVM's printer would give a variable, before any counter.
std::string printedForm(std::string_view name);

class NameTable {
 public:
  explicit NameTable(const Program& program);

  /// The listed nodes, in evaluation order.
  const std::vector<NodeId>& listed() const { return listed_; }
  /// The position in listed(), or kNoId for a variable or an unnamed constant.
  uint32_t indexOf(NodeId id) const { return indices_[id]; }

  /// Empty for a literal.
  const std::string& nameOf(NodeId id) const { return names_[id]; }
  const std::vector<std::string>& aliasesOf(NodeId id) const { return aliases_[id]; }

  /// Fails, with the nearest names, if nothing answers.
  Target find(std::string_view name) const;
  std::optional<Target> tryFind(std::string_view name) const;

  /// Numbers that the text gave to more than one line.
  const std::vector<std::string>& reusedNames() const { return reused_; }

 private:
  void list(const Program& program, ScopeId scope);
  void listResultLast(const Program& program);
  void addPrintedNames(const Program& program);
  void addVariableNames(const Program& program);
  void addSourceNames(const Program& program);
  void nameTheRest(const Program& program);
  /// Whether the name was free, or this node's already. `shown` makes it the node's name or one of its aliases.
  bool claim(const std::string& name, NodeId id, bool shown);
  std::optional<NodeId> lookUp(const std::string& name) const;

  std::vector<NodeId> listed_;
  std::vector<uint32_t> indices_;
  std::vector<std::string> names_;
  std::vector<std::vector<std::string>> aliases_;
  std::unordered_map<std::string, NodeId> owners_;
  std::vector<std::string> reused_;
  /// For the error about a name that nothing answers to. A layer may be here more than once.
  std::vector<LayerRef> layers_;
};

}  // namespace relayscope
