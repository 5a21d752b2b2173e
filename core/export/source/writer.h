// What writing either language takes: a name for each node, and a statement for each in the order of the lines.
//
// Building a graph needs no scopes, so the code is flat however deeply the program nests.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "core/export/source/literals.h"
#include "core/ir/expr_map.h"
#include "core/model/model.h"

namespace relayscope::source {

class Writer {
 public:
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  virtual ~Writer() = default;

 protected:
  Writer(const Model& model, Language language);

  /// The expression that builds the node from mentions of its operands.
  virtual std::string spell(const ExprNode& node) = 0;
  /// What is assigned to the node's variable.
  virtual std::string spellStatement(const ExprNode& node) { return spell(node); }
  /// Whether it is written where it is used, and not in a statement of its own.
  virtual bool standsInPlace(const ExprNode& node) const;

  void writeNodes();
  /// Indented, and broken after commas where it is too long.
  void writeStatement(std::string_view statement);

  bool hasVariable(const ExprNode& node) const { return names_.contains(&node); }
  std::string mention(const Expr& node);
  std::vector<std::string> mentions(std::span<const Expr> nodes);
  /// An identifier like `wanted` that nothing else has.
  std::string claimName(std::string_view wanted);
  /// `constants[3]`, for one that is no scalar.
  std::string constantEntry(const ExprNode& constant) const;

  const Type& typeOf(const ExprNode& node) const { return types_.at(&node); }
  size_t usesOf(const ExprNode& node) const;
  /// Whether the module is just a main, so that the function is all that need be given back.
  bool isOnlyMain() const { return isOnlyMain_; }
  /// Unknown where inference would tell the same, since a declared result would only be in the way of an edit.
  Type statedResult(const ExprNode& function) const;
  const Module& module() const { return module_; }
  const std::vector<Expr>& nodes() const { return nodes_; }

  std::string out_;

 private:
  void findImpliedResults();
  void nameNodes(std::string_view prefix);

  Language language_;
  Module module_;
  std::vector<Expr> nodes_;
  bool isOnlyMain_ = false;
  ExprMap<bool> impliedResults_;
  ExprMap<Type> types_;
  ExprMap<size_t> uses_;
  ExprMap<size_t> constantIndices_;
  ExprMap<std::string> names_;
  /// Each with the last counter tried after it.
  std::unordered_map<std::string, size_t> taken_;
};

}  // namespace relayscope::source
