#include "core/ir/graph.h"

#include <algorithm>
#include <charconv>

#include "core/ir/expr_map.h"

namespace relayscope {
namespace {

std::vector<Expr> rootsOf(const Module& module) {
  std::vector<Expr> roots;
  for (const GlobalFunction& global : module.functions) roots.push_back(global.function);
  roots.insert(roots.end(), module.sideValues.begin(), module.sideValues.end());
  return roots;
}

std::vector<Expr> patternVariables(const ExprNode& node) {
  std::vector<Expr> variables;
  for (const Pattern& pattern : node.patterns) {
    for (Expr& variable : variablesOf(pattern)) variables.push_back(std::move(variable));
  }
  return variables;
}

/// Each node before its operands, and those from left to right.
std::vector<Expr> walk(std::span<const Expr> roots) {
  std::vector<Expr> found;
  ExprMap<bool> seen;
  for (std::vector<Expr> pending(roots.rbegin(), roots.rend()); !pending.empty();) {
    Expr node = std::move(pending.back());
    pending.pop_back();
    if (!seen.emplace(node.get(), true).second) continue;
    pending.insert(pending.end(), node->operands.rbegin(), node->operands.rend());
    for (Expr& variable : patternVariables(*node)) pending.push_back(std::move(variable));
    found.push_back(std::move(node));
  }
  return found;
}

void mapPattern(Pattern& pattern, const ExprMap<Expr>& mapped) {
  if (pattern.variable) pattern.variable = mapped.at(pattern.variable.get());
  for (Pattern& field : pattern.fields) mapPattern(field, mapped);
}

}  // namespace

std::vector<Expr> nodesInOrder(std::span<const Expr> roots) {
  std::vector<Expr> nodes = walk(roots);
  std::sort(nodes.begin(), nodes.end(), [](const Expr& a, const Expr& b) { return a->serial < b->serial; });
  return nodes;
}

std::vector<Expr> nodesInOrder(const Module& module) { return nodesInOrder(rootsOf(module)); }

std::vector<Expr> freeVariables(const Expr& expr) {
  std::vector<Expr> nodes = walk({&expr, 1});
  ExprMap<bool> bound;
  for (const Expr& node : nodes) {
    if (node->kind == ExprKind::Let) bound[node->operands[0].get()] = true;
    if (node->kind == ExprKind::Function) {
      for (const Expr& parameter : node->parameters()) bound[parameter.get()] = true;
    }
    for (const Expr& variable : patternVariables(*node)) bound[variable.get()] = true;
  }
  std::erase_if(nodes, [&](const Expr& node) { return node->kind != ExprKind::Var || bound.contains(node.get()); });
  return nodes;
}

std::shared_ptr<ExprNode> copyNode(const ExprNode& node, std::vector<Expr> operands) {
  auto copy = std::make_shared<ExprNode>(node.kind, std::move(operands));
  copy->partial = node.partial;
  copy->index = node.index;
  copy->symbol = node.symbol;
  copy->op = node.op;
  copy->attributes = node.attributes;
  copy->annotation = node.annotation;
  copy->value = node.value;
  copy->typeParameters = node.typeParameters;
  copy->patterns = node.patterns;
  copy->origin = node.origin;
  return copy;
}

std::vector<Expr> mapNodes(std::span<const Expr> roots, const NodeMapping& mapping) {
  ExprMap<Expr> mapped;
  const auto mapAll = [&](std::span<const Expr> nodes) {
    std::vector<Expr> results;
    results.reserve(nodes.size());
    for (const Expr& node : nodes) results.push_back(mapped.at(node.get()));
    return results;
  };
  for (const Expr& node : nodesInOrder(roots)) {
    std::shared_ptr<ExprNode> copy = copyNode(*node, mapAll(node->operands));
    for (Pattern& pattern : copy->patterns) mapPattern(pattern, mapped);
    mapped[node.get()] = mapping(node, std::move(copy));
  }
  return mapAll(roots);
}

Module mapNodes(const Module& module, const NodeMapping& mapping) {
  const std::vector<Expr> roots = mapNodes(rootsOf(module), mapping);
  Module result = module;
  auto root = roots.begin();
  for (GlobalFunction& global : result.functions) global.function = *root++;
  result.sideValues.assign(root, roots.end());
  return result;
}

uint64_t firstFreeNumber(const Module& module) {
  uint64_t first = 0;
  for (const Expr& node : walk(rootsOf(module))) {
    first = std::max(first, node->origin.numbersTaken);
    for (const std::string& name : node->origin.names) {
      uint32_t number = 0;
      const char* end = name.data() + name.size();
      const std::from_chars_result digits = std::from_chars(name.data() + 1, end, number);
      if (digits.ec == std::errc() && digits.ptr == end) first = std::max(first, uint64_t{number} + 1);
    }
  }
  return first;
}

}  // namespace relayscope
