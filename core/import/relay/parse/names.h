// Local names. TVM escapes nothing in them, so `%a/b:0`, `%net.0.weight` and `%a b` are all real.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/import/relay/parse/cursor.h"
#include "core/ir/expr.h"

namespace relayscope::text {

/// The longest name that can be written without quotes.
inline constexpr size_t kLongestBareName = 1024;

/// Where a name that starts at `begin`, after its %, ends if it holds neither spaces nor brackets.
size_t endOfPlainName(std::string_view text, size_t begin);

/// Takes `%name` or `%"name"` where it is declared.
std::string readDeclaredName(Cursor& cursor);

/// Whether `%name =` is next.
bool seesNamedLine(const Cursor& cursor);

class Names {
 public:
  enum class Kind : uint8_t {
    Variable,
    /// `%3 = ...`. TVM prints a node where it is first used, so this may be mentioned after its scope has ended.
    Line,
    /// Declared by `free_var`, for good.
    Free,
    /// Never declared, so that `%a.1` is another name and not a field of `%a`.
    Implicit,
  };

  void bind(const std::string& name, Expr value, Kind kind);
  size_t mark() const { return shadowed_.size(); }
  /// Ends the scopes begun since the mark.
  void release(size_t mark);

  /// Whether the name last bound had been bound since the mark already.
  bool isRepeatedSince(size_t mark) const;

  /// Takes the longest known name that is next and gives its value, or takes nothing and gives null.
  Expr take(Cursor& cursor) const;
  /// The variable last declared under this name, in scope or not, or null.
  Expr lastVariable(const std::string& name) const;
  /// With their %, in alphabetical order.
  std::vector<std::string> variablesInScope() const;

 private:
  struct Binding {
    Expr value;
    Kind kind = Kind::Variable;
    bool inScope = false;
    /// The mark just before it was bound.
    size_t position = 0;
  };
  struct Shadowed {
    Binding* slot;
    Binding previous;
  };

  const Binding* find(std::string_view name) const;

  std::unordered_map<std::string, Binding> bindings_;
  std::vector<Shadowed> shadowed_;
  /// Whether some name has each length, which spares most lookups.
  std::vector<bool> lengths_;
};

}  // namespace relayscope::text
