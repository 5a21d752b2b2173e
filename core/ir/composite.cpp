#include "core/ir/composite.h"

#include <algorithm>
#include <unordered_map>

#include "core/ir/equality.h"

namespace relayscope {

Composite::Composite(Kind kind, const std::vector<Expr>& inputs, const std::vector<Expr>& results,
                     Attributes attributes)
    : kind(kind), attributes(std::move(attributes)) {
  std::vector<Expr> nodes = {results[0]};
  std::unordered_map<const ExprNode*, uint32_t> places = {{results[0].get(), 0}};
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Expr node = nodes[i];
    if (std::ranges::count(inputs, node) > 0) {
      parts_.push_back({true});
      continue;
    }
    Part part{false, node->kind, node->op, node->attributes, node->index, node->value};
    for (const Expr& operand : node->operands) {
      const auto [place, isNew] = places.try_emplace(operand.get(), static_cast<uint32_t>(nodes.size()));
      if (isNew) nodes.push_back(operand);
      part.operands.push_back(place->second);
    }
    parts_.push_back(std::move(part));
  }
  for (const auto& [given, found] : {std::pair(&inputs, &inputs_), std::pair(&results, &results_)}) {
    for (const Expr& node : *given) {
      const auto place = places.find(node.get());
      found->push_back(place == places.end() ? kNoId : place->second);
      // The result does not depend on it, so its kernel could not be given it.
      if (node && place == places.end()) parts_.clear();
    }
  }
}

bool Composite::isLike(const Composite& other) const {
  const auto isAbsent = [](uint32_t part) { return part == kNoId; };
  return kind == other.kind && attributes == other.attributes &&
         std::ranges::equal(inputs_, other.inputs_, {}, isAbsent, isAbsent);
}

std::optional<Composite::Match> Composite::match(const Program& program, NodeId firstResult) const {
  if (parts_.empty()) return std::nullopt;
  Match found;
  std::vector<NodeId> ids(parts_.size(), kNoId);
  ids[0] = firstResult;
  for (size_t i = 0; i < parts_.size(); ++i) {
    const Part& part = parts_[i];
    if (part.isInput) continue;
    const ExprNode& node = program.expr(ids[i]);
    const std::vector<NodeId>& arguments = program.nodes[ids[i]].arguments;
    if (node.kind != part.kind || node.op != part.op || node.index != part.index ||
        node.attributes != part.attributes || arguments.size() != part.operands.size() ||
        (node.kind == ExprKind::Constant && !haveSameBits(node.value, part.value))) {
      return std::nullopt;
    }
    (node.kind == ExprKind::Constant ? found.constants : found.members).push_back(ids[i]);
    for (size_t position = 0; position < arguments.size(); ++position) {
      NodeId& id = ids[part.operands[position]];
      if (id != kNoId && id != arguments[position]) return std::nullopt;
      id = arguments[position];
    }
  }
  for (const uint32_t part : inputs_) {
    if (part != kNoId) found.inputs.push_back(ids[part]);
  }
  for (const uint32_t part : results_) found.results.push_back(ids[part]);
  return found;
}

}  // namespace relayscope
