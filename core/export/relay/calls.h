// The parts of a printed call that are not expressions.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/ir/expr.h"
#include "core/ir/indexed_graph.h"

namespace relayscope::text {

class OperatorSpeller {
 public:
  /// In quotes if it cannot be run and would otherwise be read as something else, or refused as a slip.
  std::string spell(const ExprNode& call);

 private:
  bool looksLikeSlip(const std::string& name);

  /// Looking is slow, so each name's answer is kept.
  std::map<std::string, bool> slips_;
};

/// The `key=value` items of a call or a function, without those that equal their default.
std::vector<std::string> spellAttributes(const ExprNode& node);

/// The first line, which also names the release if a call would have two readings without.
std::string spellHeader(const IndexedGraph& graph);
/// What follows a call that still has two readings, or "".
std::string spellDoubt(const ExprNode& call);

}  // namespace relayscope::text
