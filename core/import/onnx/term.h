// Relay expressions under construction, each with what is known of it.
#pragma once

#include <exception>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/import/onnx/read/proto.h"
#include "core/ir/expr_builder.h"

namespace relayscope::onnx {

/// Thrown for a valid node that cannot be converted. The node is reported, and the rest of the model runs.
struct Refusal : std::exception {
  explicit Refusal(std::string reason, bool forWantOfType = false)
      : reason(std::move(reason)), forWantOfType(forWantOfType) {}

  std::string reason;
  bool forWantOfType;
};

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw Refusal(concat(parts...));
}

class Builder;

struct TermInfo : TypedExpr {
  Builder* builder = nullptr;
  /// Where the type is Unknown, what it probably is. Whoever relies on this has it checked at run time.
  Type guess{};
  /// For a shape of which only some extents are known: its value, with kOpenElement for the rest.
  Value partial{};
  /// Whether it depends on a node that cannot be run.
  bool blocked = false;
  /// ONNX's element type, if Relay has none like it.
  int64_t foreignType = 0;
};

inline constexpr int64_t kOpenElement = INT64_MIN + 1;

/// A handle that is as cheap as a pointer and lives as long as its Builder.
class Term {
 public:
  /// No term, as for an omitted input.
  Term() = default;
  explicit Term(TermInfo& info) : info_(&info) {}

  explicit operator bool() const { return info_ != nullptr; }
  TermInfo& info() const { return *info_; }
  Builder& builder() const { return *info_->builder; }
  const Expr& expr() const { return info_->expr; }
  const Type& type() const { return info_->deduction.type; }
  const Type& likelyType() const { return type().isTensorial() || info_->guess.isUnknown() ? type() : info_->guess; }

  bool isTyped() const { return type().isTensor(); }
  bool isStatic() const { return isTyped() && type().isStatic(); }

  // These refuse unless isTyped().

  DType dtype() const;
  const Shape& shape() const;
  int64_t rank() const { return std::ssize(shape()); }
  /// A negative axis counts from the end.
  int64_t axis(int64_t axis) const;
  int64_t extent(int64_t axis) const;

  /// The value, if it is known at load.
  const Tensor* known() const;
  std::optional<Ints> knownIntegers() const;
  /// Of a tensor with one element.
  std::optional<double> knownNumber() const;
  std::optional<int64_t> knownInteger() const;

 private:
  TermInfo* info_ = nullptr;
};

using Terms = std::vector<Term>;

class Builder {
 public:
  /// Any new expression. `type` is taken on trust; `parts` are the terms that it was made from.
  Term adopt(const Expr& expr, Type type, const Terms& parts = {});
  /// Another expression for the same value.
  Term standIn(const Expr& expr, Term value);

  Term constant(const Tensor& value);
  /// An int64 scalar, and an int64 list.
  Term integer(int64_t value);
  Term integers(const Ints& values);
  Term number(DType dtype, double value);

  /// Omitted operands are dropped at the end, and become `()` elsewhere.
  Term call(std::string_view op, Terms operands, Attributes attributes);
  Term tuple(const Terms& fields);
  Term field(Term tuple, size_t index);

 private:
  Term add(const Expr& expr, const Terms& operands);
  Term termOf(TermInfo& info, const Terms& parts);

  ExprBuilder<TermInfo> exprs_;
};

/// Builder::call(), by the builder of the first operand.
Term call(std::string_view op, std::initializer_list<Term> operands, Settings settings = {});
Term field(Term tuple, size_t index);
Terms fields(Term tuple, size_t count);

std::vector<Expr> exprsOf(const Terms& terms);

/// The same rank and dtype with every extent open.
Type withOpenExtents(const Type& type);

}  // namespace relayscope::onnx
