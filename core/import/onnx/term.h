// Relay expressions under construction, each with what is known of it.
#pragma once

#include <concepts>
#include <deque>
#include <exception>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/import/onnx/read/proto.h"
#include "core/ir/deduce.h"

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

struct TermInfo {
  Builder* builder = nullptr;
  Expr expr{};
  Deduction deduction{};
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

/// An attribute of a call. It borrows its value, so it lasts only until the end of the statement.
class Setting {
 public:
  template <std::integral T>
  Setting(const char* name, T value) : name_(name), kind_(Kind::Integer), integer_(static_cast<int64_t>(value)) {}
  Setting(const char* name, double value) : name_(name), kind_(Kind::Real), real_(value) {}
  Setting(const char* name, std::string_view value) : name_(name), kind_(Kind::Text), text_(value) {}
  Setting(const char* name, DType value) : Setting(name, toString(value)) {}
  Setting(const char* name, const Ints& value) : name_(name), kind_(Kind::Integers), integers_(&value) {}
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
    const Ints* integers_;
    const Attribute* whole_;
  };
};

using Settings = std::initializer_list<Setting>;

class Builder {
 public:
  /// Any expression. `type` is taken on trust; `parts` are the terms that it was made from.
  Term adopt(Expr expr, Type type, const Terms& parts = {});
  /// Another expression for the same value.
  Term standIn(Expr expr, Term value);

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
  Term add(Expr expr, const Terms& operands);

  std::deque<TermInfo> terms_;
};

/// Builder::call(), by the builder of the first operand.
Term call(std::string_view op, std::initializer_list<Term> operands, Settings settings = {});
Term field(Term tuple, size_t index);
Terms fields(Term tuple, size_t count);

std::vector<Expr> exprsOf(const Terms& terms);
Attributes attributesOf(Settings settings);

/// The same rank and dtype with every extent open.
Type withOpenExtents(const Type& type);

}  // namespace relayscope::onnx
