// Turns a call, as any release wrote it, into a node with the operator and attributes of 0.19.
#pragma once

#include <set>
#include <string>

#include "core/import/relay/parse/numbers.h"
#include "core/import/relay/upgrade/evidence.h"
#include "core/ir/expr_map.h"

namespace relayscope::text {

class CallBuilder {
 public:
  CallBuilder(const Metadata& metadata, Era& era, Warnings& warnings) : metadata_(metadata), evidence_(era, warnings) {}

  Expr build(WrittenCall call);

  void noteLet(const Expr& variable, const Expr& value) { evidence_.noteLet(variable, value); }
  /// A literal with neither a suffix nor a comment, which may take its dtype from the operand beside it.
  void noteBareNumber(const Expr& constant, const Number& number);

 private:
  void checkSpelling(const WrittenCall& call);
  void typeBareNumber(WrittenCall& call, size_t operand, size_t other);

  const Metadata& metadata_;
  Evidence evidence_;
  ExprMap<Number, Expr> bareNumbers_;
  std::set<std::string> unsupported_;
};

}  // namespace relayscope::text
