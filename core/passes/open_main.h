// A working copy with its main function taken apart, to be put together around other outputs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/ir/expr_map.h"
#include "core/ir/graph.h"
#include "core/model/model.h"

namespace relayscope {

class OpenMain {
 public:
  explicit OpenMain(const Model& model);

  const Module& module() const { return module_; }
  const Expr& copyOf(NodeId id) const { return copies_[id]; }
  /// The copy of a node with the lets that end in it, whose variables it may use. Main's own lets are in `lets`.
  const Expr& copyWithLets(NodeId id) const;
  const std::vector<Expr>& outputs() const { return outputs_; }

  /// A tensor of the user's file that ends a fused function is also the value of that function's call.
  NodeId holderInMain(NodeId id) const;
  /// Fails for a node that has no one value in main.
  void requireInMain(NodeId id, const std::string& name) const;

  /// Outputs are to take their fields from this tuple, and not from what it was made of.
  void keepWhole(NodeId tuple) { whole_[copies_[tuple].get()] = true; }
  /// Adds the tensors of the model's own result to the outputs.
  void addResult();
  /// Adds the tensors of a node, or of a field of it.
  void addOutputs(const std::string& name);

  /// Maps the lets, the unused lines and the outputs. No more outputs can be added then.
  void map(const NodeMapping& mapping);

  /// The module, with a main that gives the outputs as a flat tuple, or without one if `bare`.
  Module close(std::vector<Expr> parameters, bool bare);

  /// In their order: the variable and the value of each.
  std::vector<std::pair<Expr, Expr>> lets;
  /// Lines that are to stay though no output may need them.
  std::vector<Expr> unused;

 private:
  void addFlattened(const Expr& expr, const Type& type, const std::string& name);
  Expr fieldOf(const Expr& tuple, uint32_t index);
  bool isWrittenOut(const Expr& tuple) const;

  const Model& model_;
  std::vector<Expr> copies_;
  Module module_;
  Expr result_;
  std::vector<Expr> outputs_;
  std::vector<std::string> outputNames_;
  /// Tuples with names that were flattened into the outputs.
  std::vector<Expr> tuples_;
  ExprMap<bool> whole_;
  /// The nodes of main that take a field of a tuple, so that none is duplicated.
  std::map<std::pair<const ExprNode*, uint32_t>, Expr> fields_;
};

/// Adds to `reached` all that the expression is made of.
void reach(const Expr& root, ExprMap<bool>& reached);

}  // namespace relayscope
