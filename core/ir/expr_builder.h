// Building expressions, with what is known of each node at hand. The importers, the passes and the library's builder
// each add their own fields to a node's record.
#pragma once

#include <concepts>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "core/ir/deduce.h"
#include "core/ir/expr_map.h"

namespace relayscope {

struct TypedExpr {
  Expr expr{};
  Deduction deduction{};
};

/// Keeps one record for each node, which stays at its address and holds the node until it is forgotten.
template <std::derived_from<TypedExpr> Record>
class ExprBuilder {
 public:
  using Rule = Deduction (*)(const ExprNode& node, std::span<const Deduction> operands);

  explicit ExprBuilder(Rule rule = deduce) : rule_(rule) {}

  /// The node's record. A node without one is deduced by the rule, after any operands without one. If the rule fails,
  /// the node gets none.
  Record& add(const Expr& expr) {
    if (const auto found = records_.find(expr.get()); found != records_.end()) return found->second;
    for (std::vector<const Expr*> pending = {&expr};;) {
      const Expr& next = *pending.back();
      std::vector<Deduction> operands;
      for (const Expr& operand : next->operands) {
        const Record* known = find(*operand);
        known != nullptr ? operands.push_back(known->deduction) : pending.push_back(&operand);
      }
      if (operands.size() < next->operands.size()) continue;
      pending.pop_back();
      if (pending.empty()) return adopt(next, rule_(*next, operands));
      if (find(*next) == nullptr) adopt(next, rule_(*next, operands));
    }
  }

  /// The node's record, with a deduction that is taken on trust.
  Record& adopt(const Expr& expr, Deduction deduction) {
    Record& record = records_[expr.get()];
    record.expr = expr;
    record.deduction = std::move(deduction);
    return record;
  }

  /// Null if the node has no record.
  const Record* find(const ExprNode& node) const {
    const auto found = records_.find(&node);
    return found == records_.end() ? nullptr : &found->second;
  }

  size_t size() const { return records_.size(); }
  void forget(const ExprNode& node) { records_.erase(&node); }
  void forgetAll() { records_.clear(); }

 private:
  Rule rule_;
  ExprMap<Record> records_;
};

/// An attribute of a call. It borrows its value, so it lasts only until the end of the statement.
class Setting {
 public:
  template <std::integral T>
  Setting(const char* name, T value) : name_(name), kind_(Kind::Integer), integer_(static_cast<int64_t>(value)) {}
  Setting(const char* name, double value) : name_(name), kind_(Kind::Real), real_(value) {}
  Setting(const char* name, std::string_view value) : name_(name), kind_(Kind::Text), text_(value) {}
  Setting(const char* name, DType value) : Setting(name, toString(value)) {}
  Setting(const char* name, const Shape& value) : name_(name), kind_(Kind::Integers), integers_(&value) {}
  Setting(const char* name, const Attribute& value) : name_(name), kind_(Kind::Whole), whole_(&value) {}

  const char* name() const { return name_; }
  Attribute value() const;

 private:
  enum class Kind : uint8_t { Integer, Real, Text, Integers, Whole };

  const char* name_;
  Kind kind_;
  union {
    int64_t integer_;
    double real_;
    std::string_view text_;
    const Shape* integers_;
    const Attribute* whole_;
  };
};

using Settings = std::initializer_list<Setting>;

Attributes attributesOf(Settings settings);

/// A constant of rank 0.
Expr scalarConstant(DType dtype, double value);

}  // namespace relayscope
