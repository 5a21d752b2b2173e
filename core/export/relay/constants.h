// Constants in printed text: literals, `meta[relay.Constant][k]`, and the table behind those.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/ir/expr_map.h"
#include "core/ir/indexed_graph.h"

namespace relayscope::text {

/// With as many digits as reading it back exactly takes, and without a suffix.
std::string exactDigits(double value, bool single);

/// Nothing unless it is a scalar that TVM has a literal for and that reads back bit for bit.
std::optional<std::string> literalFor(const ExprNode& constant);

/// Numbers the constants that have no literal. An absent one keeps its number, since that is its name.
class ConstantTable {
 public:
  explicit ConstantTable(const IndexedGraph& graph);

  std::string referenceTo(const ExprNode& constant) const;
  std::vector<Expr> inOrder() const;
  /// Nothing is appended unless some constant has elements. Absent ones are nulls.
  void appendMetadata(std::string& out) const;

 private:
  std::map<size_t, Expr> constants_;
  ExprMap<size_t> numbers_;
};

}  // namespace relayscope::text
