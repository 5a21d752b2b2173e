// The names in printed text: those of the source where they can be kept, and always such as read back.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/ir/indexed_graph.h"

namespace relayscope::text {

/// With the @, and in quotes if need be.
std::string spellGlobal(std::string_view name);

class Naming {
 public:
  /// `mainFunction`'s parameters have the first choice, since values are bound to them by name.
  Naming(const IndexedGraph& graph, NodeId mainFunction);

  /// Spelt out, with the %. A variable's own name comes first.
  const std::vector<std::string>& namesOf(NodeId id) const { return names_[id]; }
  /// Gives the node the next number that is free, unless it has a name.
  void number(NodeId id);
  /// Whether `text`, which starts with %, is the name of something.
  bool isTaken(const std::string& text) const { return taken_.contains(text.substr(1)); }

 private:
  bool claim(NodeId id, const std::string& name, bool variable);
  void nameVariable(NodeId id, const std::string& symbol);

  std::vector<std::vector<std::string>> names_;
  /// Each with the last counter tried after it.
  std::unordered_map<std::string, size_t> taken_;
  size_t nextNumber_ = 0;
};

}  // namespace relayscope::text
