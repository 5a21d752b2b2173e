#include "core/passes/simplify/expr/pattern.h"

#include <algorithm>

#include "core/passes/rewriter.h"

namespace relayscope {
namespace {

bool isOperation(char symbol) { return symbol == '+' || symbol == '*'; }

size_t lengthOfFirstTerm(std::string_view terms) {
  size_t length = 0;
  for (int wanted = 1; wanted > 0; ++length) wanted += isOperation(terms[length]) ? 1 : -1;
  return length;
}

/// What fails to match leaves the captures as they were.
struct Matcher {
  bool matchesAny(std::string_view alternatives, const Expr& node) {
    const size_t bar = alternatives.find('|');
    if (matches(alternatives.substr(0, bar), node)) return true;
    return bar != std::string_view::npos && matchesAny(alternatives.substr(bar + 1), node);
  }

  bool matches(std::string_view term, const Expr& node) {
    if (isOperation(term[0])) {
      if (!isCall(node, term[0] == '+' ? "add" : "multiply")) return false;
      const std::string_view left = term.substr(1, lengthOfFirstTerm(term.substr(1)));
      const std::string_view right = term.substr(1 + left.size());
      return matchesOperands(left, right, node) || matchesOperands(right, left, node);
    }
    if (term[0] <= '9') return matchesAny(parts[term[0] - '0'], node);
    Expr& captured = captures.named[Captures::kLetters.find(term[0])];
    if (!captured && (term[0] >= 'x' || node->kind == ExprKind::Constant)) captured = node;
    return captured == node;
  }

  bool matchesOperands(std::string_view first, std::string_view second, const Expr& call) {
    Captures before = captures;
    if (matches(first, call->operands[0]) && matches(second, call->operands[1])) {
      captures.inner.push_back(call);
      return true;
    }
    captures = std::move(before);
    return false;
  }

  std::span<const std::string_view> parts;
  Captures captures{};
};

}  // namespace

std::optional<Captures> matchPattern(const Expr& root, std::string_view pattern,
                                     std::span<const std::string_view> parts) {
  Matcher matcher{parts};
  if (!matcher.matchesAny(pattern, root)) return std::nullopt;
  std::erase(matcher.captures.inner, root);
  return std::move(matcher.captures);
}

}  // namespace relayscope
