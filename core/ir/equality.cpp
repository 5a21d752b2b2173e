#include "core/ir/equality.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "core/base/elements.h"
#include "core/ir/infer.h"

namespace relayscope {
namespace {

bool beginAlike(const Tensor& left, const Tensor& right) {
  return &left.buffer() == &right.buffer() && left.offset() == right.offset();
}

/// Empty unless it is a call that can be run. The text's reader has copies of some operators, with further checks.
std::string_view operatorName(const ExprNode& node) { return node.op == nullptr ? std::string_view() : node.op->name; }

struct IndexedModule {
  explicit IndexedModule(const Module& source)
      : module(source),
        graph(indexModule(source, SideValues::Omit)),
        deductions(inferModule(source, graph, {.goal = InferenceGoal::Describe})),
        partners(graph.nodes.size(), kNoId) {}

  NodeId withoutUnused(NodeId id) const {
    while (graph.expr(id).kind == ExprKind::WithUnused) id = graph.nodes[id].operands.back();
    return id;
  }

  const Module& module;
  IndexedGraph graph;
  std::vector<Deduction> deductions;
  std::vector<NodeId> partners;
};

/// As in TVM, two mentions of one of these are the same as two copies.
bool hasIdentity(const ExprNode& node) {
  if (node.kind == ExprKind::Tuple) return !node.operands.empty();
  return node.kind != ExprKind::Constant && node.kind != ExprKind::Global && node.kind != ExprKind::Constructor &&
         node.kind != ExprKind::Field;
}

bool samePattern(const Pattern& left, const Pattern& right) {
  return left.kind == right.kind && left.constructor == right.constructor &&
         std::ranges::equal(left.fields, right.fields, samePattern);
}

class Comparison {
 public:
  Comparison(const Module& left, const Module& right, double tolerance)
      : left_(left), right_(right), tolerance_(tolerance) {}

  bool run() {
    const Module& left = left_.module;
    const Module& right = right_.module;
    if (left.functions.size() != right.functions.size()) return false;
    for (const DataDefinition& data : left.dataTypes) {
      const auto other = std::ranges::find(right.dataTypes, data.name, &DataDefinition::name);
      if (other != right.dataTypes.end() && !sameData(data, *other)) return false;
    }
    for (size_t i = 0; i < left.functions.size(); ++i) {
      const auto named = std::ranges::find(right.functions, left.functions[i].name, &GlobalFunction::name);
      const size_t j = i == left.mainIndex ? right.mainIndex : static_cast<size_t>(named - right.functions.begin());
      if (j == right.functions.size() || (j == right.mainIndex) != (i == left.mainIndex)) return false;
      if (!sameGraph(left_.graph.functions[i], right_.graph.functions[j])) return false;
    }
    return true;
  }

 private:
  bool close(double left, double right) const {
    if (!std::isfinite(left) || !std::isfinite(right)) return left == right || (std::isnan(left) && std::isnan(right));
    return std::abs(left - right) <= tolerance_ * std::max(std::abs(left), std::abs(right));
  }

  bool pairTypeParameters(const std::vector<std::string>& left, const std::vector<std::string>& right) {
    if (left.size() != right.size()) return false;
    for (size_t i = 0; i < left.size(); ++i) typeParameters_[left[i]] = right[i];
    return true;
  }

  bool sameTypes(const std::vector<Type>& left, const std::vector<Type>& right) {
    return std::ranges::equal(left, right, [&](const Type& a, const Type& b) { return sameType(a, b); });
  }

  bool sameType(const Type& left, const Type& right) {
    if (left.kind() != right.kind()) return false;
    if (left.isUnknown() || left.isTensor()) return left == right;
    if (left.kind() == TypeKind::Variable) {
      const auto paired = typeParameters_.find(left.name());
      return right.name() == (paired == typeParameters_.end() ? left.name() : paired->second);
    }
    return left.name() == right.name() && pairTypeParameters(left.labels(), right.labels()) &&
           sameTypes(left.parts(), right.parts());
  }

  bool sameData(const DataDefinition& left, const DataDefinition& right) {
    const auto same = [&](const ConstructorDefinition& a, const ConstructorDefinition& b) {
      return a.name == b.name && sameTypes(a.fields, b.fields);
    };
    return pairTypeParameters(left.typeParameters, right.typeParameters) &&
           std::ranges::equal(left.constructors, right.constructors, same);
  }

  /// `meta[VirtualDevice][1]` is a place in one text's table, so such references need only pair off.
  bool pairReferences(const std::string& left, const std::string& right) {
    const auto table = [](const std::string& reference) { return reference.substr(0, reference.rfind('[')); };
    return table(left) == table(right) && leftReferences_.emplace(left, right).first->second == right &&
           rightReferences_.emplace(right, left).first->second == left;
  }

  bool sameAttribute(const Attribute& left, const Attribute& right) {
    using Kind = Attribute::Kind;
    const auto both = [&](const auto& holds) { return holds(left) && holds(right); };
    if (both([](const Attribute& a) { return a.isNone() || (a.kind == Kind::String && a.text.empty()); })) return true;
    if (both([](const Attribute& a) { return a.kind == Kind::Bool || a.kind == Kind::Integer; })) {
      return left.whole == right.whole;
    }
    if (both([](const Attribute& a) { return a.kind == Kind::Opaque && a.text.starts_with("meta["); })) {
      return pairReferences(left.text, right.text);
    }
    if (left.kind != right.kind || left.text != right.text || !close(left.number, right.number)) return false;
    return std::ranges::equal(left.items, right.items,
                              [&](const auto& a, const auto& b) { return sameAttribute(a, b); });
  }

  /// Whether each attribute written on `node` is the same on `other`, where it may be a default.
  bool attributesHold(const ExprNode& node, const ExprNode& other, bool nodeIsLeft) {
    return std::ranges::all_of(node.attributes, [&](const auto& entry) {
      const Attribute* found = findAttribute(other.attributes, entry.first);
      if (found == nullptr && other.op != nullptr) found = &other.op->findSpec(entry.first)->fallback;
      if (entry.first == "hash" || found == nullptr) return entry.first == "hash";
      return nodeIsLeft ? sameAttribute(entry.second, *found) : sameAttribute(*found, entry.second);
    });
  }

  bool sameElements(const Tensor& first, const Tensor& second) const {
    if (!first || !second) return !first && !second;
    if (beginAlike(first, second)) return true;
    const Tensor left = first.loaded();
    const Tensor right = second.loaded();
    if (std::memcmp(left.data(), right.data(), left.byteSize()) == 0) return true;
    if (!isFloat(left.dtype())) return false;
    for (size_t i = 0; i < left.size(); ++i) {
      if (!close(elementAt<double>(left, i), elementAt<double>(right, i))) return false;
    }
    return true;
  }

  /// All but the operands. The types of the other kinds of node follow from those compared here.
  bool sameNode(NodeId leftId, NodeId rightId) {
    const ExprNode& left = left_.graph.expr(leftId);
    const ExprNode& right = right_.graph.expr(rightId);
    if (left.kind != right.kind || left.operands.size() != right.operands.size()) return false;
    if (operatorName(left) != operatorName(right)) return false;
    if (!attributesHold(left, right, true) || !attributesHold(right, left, false)) return false;
    const auto typesMatch = [&] { return sameType(left_.deductions[leftId].type, right_.deductions[rightId].type); };
    if (left.kind == ExprKind::Var || left.kind == ExprKind::Function) return typesMatch();
    if (left.kind == ExprKind::Constant) return typesMatch() && sameElements(left.value, right.value);
    return left.symbol == right.symbol && left.index == right.index && left.partial == right.partial &&
           std::ranges::equal(left.patterns, right.patterns, samePattern);
  }

  void expect(std::span<const NodeId> left, std::span<const NodeId> right) {
    for (size_t i = left.size(); i-- > 0;) {
      pending_.emplace_back(left_.withoutUnused(left[i]), right_.withoutUnused(right[i]));
    }
  }

  bool sameGraph(NodeId leftRoot, NodeId rightRoot) {
    for (pending_ = {{leftRoot, rightRoot}}; !pending_.empty();) {
      const auto [left, right] = pending_.back();
      pending_.pop_back();
      if (hasIdentity(left_.graph.expr(left))) {
        if (left_.partners[left] == right) continue;
        if (left_.partners[left] != kNoId || right_.partners[right] != kNoId) return false;
        left_.partners[left] = right;
        right_.partners[right] = left;
      } else if (!compared_.emplace(left, right).second) {
        continue;
      }
      if (!sameNode(left, right)) return false;
      const IndexedGraph::Node& leftNode = left_.graph.nodes[left];
      const IndexedGraph::Node& rightNode = right_.graph.nodes[right];
      expect(leftNode.operands, rightNode.operands);
      for (size_t arm = 0; arm < leftNode.expr->patterns.size(); ++arm) {
        expect(left_.graph.scopes[leftNode.inner[arm]].variables, right_.graph.scopes[rightNode.inner[arm]].variables);
      }
    }
    return true;
  }

  IndexedModule left_;
  IndexedModule right_;
  double tolerance_;
  std::vector<std::pair<NodeId, NodeId>> pending_;
  std::set<std::pair<NodeId, NodeId>> compared_;
  std::map<std::string, std::string> typeParameters_;
  std::map<std::string, std::string> leftReferences_;
  std::map<std::string, std::string> rightReferences_;
};

}  // namespace

bool structurallyEqual(const Module& left, const Module& right, double tolerance) {
  return Comparison(left, right, tolerance).run();
}

bool haveSameBits(const Value& left, const Value& right) {
  if (left.isTuple() && right.isTuple()) return std::ranges::equal(left.fields(), right.fields(), haveSameBits);
  if (!left.isTensor() || !right.hasType(left.type())) return false;
  const Tensor& first = left.tensor();
  const Tensor& second = right.tensor();
  if (beginAlike(first, second) && first.strides() == second.strides()) return true;
  return std::ranges::equal(first.rowMajor().bytes(), second.rowMajor().bytes());
}

}  // namespace relayscope
