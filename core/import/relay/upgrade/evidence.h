// What an upgrade may go by: the types of the operands so far, and the text's era.
#pragma once

#include <set>
#include <string>

#include "core/import/relay/upgrade/written_call.h"
#include "core/ir/deduce.h"
#include "core/ir/expr_map.h"

namespace relayscope::text {

class Evidence {
 public:
  Evidence(Era& era, Warnings& warnings) : era(era), warnings_(warnings) {}

  /// As far as it can be told while parsing. Types are deduced only when asked for, each node's once.
  Type typeOf(const Expr& expr);
  /// Empty unless the operand is there and known to be a tensor.
  Shape shapeOf(const WrittenCall& call, size_t operand);
  void noteLet(const Expr& variable, const Expr& value) { letValues_.emplace(variable, value); }

  /// A warning, given only for the first line that calls for it.
  void warn(Place place, const std::string& message);

  Era& era;

 private:
  std::span<const Expr> dependencies(const Expr& expr) const;
  Deduction factAbout(const Expr& expr) const;

  Warnings& warnings_;
  std::set<std::string> warned_;
  ExprMap<Expr, Expr> letValues_;
  ExprMap<Deduction, Expr> deductions_;
};

}  // namespace relayscope::text
