#include "core/facts/roles.h"

#include <algorithm>
#include <optional>
#include <set>

#include "core/base/lists.h"
#include "core/facts/links.h"
#include "core/ir/node.h"

namespace relayscope {
namespace {

using Kind = Role::Kind;

/// A weight reaches its operator through a few casts, reshapes and foldings at most.
constexpr size_t kFollowedNodes = 64;

/// `add`, `subtract` or `multiply`, and none of their quantised or per-channel forms.
bool adjusts(const Operator* op) {
  return is(op, Computation::Add, Computation::Subtract, Computation::Multiply) && is(op, QuantizationRule::None);
}

/// Released versions took the values of `sparse_to_dense` for a product's weights, and seeds keep their values.
bool countsAsProduct(const Operator& op) {
  return (is(&op, Family::Product) && op.operands.find(OperandRole::Weight)) || op.name == "sparse_to_dense" ||
         op.name == "dyn.sparse_to_dense";
}

class RoleFinder {
 public:
  RoleFinder(const Program& program, const std::vector<Deduction>& deductions)
      : program_(program), deductions_(deductions), receivers_(program.nodes.size()) {
    for (NodeId id = 0; id < program.nodes.size(); ++id) {
      for (const Link& link : passingsOf(program, id)) receivers_[link.from].push_back(link.to);
    }
  }

  /// The role that the nearest use gives, following the value through what only moves or adjusts it.
  Role find(NodeId parameter) const {
    std::vector<NodeId> reached = {parameter};
    std::set<NodeId> seen = {parameter};
    const auto follow = [&](NodeId id) {
      if (reached.size() < kFollowedNodes && seen.insert(id).second) reached.push_back(id);
    };
    for (size_t next = 0; next < reached.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows.
      const NodeId id = reached[next];
      for (const NodeId receiver : receivers_[id]) follow(receiver);
      for (const Use& use : program_.uses[id]) {
        if (program_.expr(use.user).op == nullptr) continue;
        if (const std::optional<Role> role = roleIn(use)) return *role;
        if (carries(use)) follow(use.user);
      }
    }
    return {};
  }

 private:
  const Type& operandType(const Use& use, size_t position) const {
    return deductions_[program_.nodes[use.user].arguments[position]].type;
  }

  const Attribute& attribute(const Use& use, std::string_view name) const {
    return attributeOf(program_.expr(use.user), name);
  }

  static int64_t extentAt(const Type& type, int64_t axis) {
    const auto rank = static_cast<int64_t>(type.shape().size());
    if (axis < -rank || axis >= rank) return 1;
    return std::max<int64_t>(1, type.shape()[static_cast<size_t>(axis < 0 ? axis + rank : axis)]);
  }

  /// Whether the operand is the smaller one of a broadcast.
  bool isSpread(const Use& use) const {
    const Type& own = operandType(use, use.position);
    const Type& result = deductions_[use.user].type;
    if (!own.isTensor() || !result.isTensor()) return false;
    return own.shape().size() < result.shape().size() || elementCount(own.shape()) != elementCount(result.shape());
  }

  bool carries(const Use& use) const {
    const ExprNode& call = program_.expr(use.user);
    if (adjusts(call.op)) return true;
    if (call.symbol == "where") return use.position > 0;
    // Integers that become floats are masks or pixels, whatever is done with them then.
    if (call.symbol == "cast" && !isFloat(operandType(use, 0).dtype()) && isFloat(deductions_[use.user].type.dtype()))
      return false;
    // These read views too, but what they give is another tensor.
    if (is(call.op, Family::Resampling) || (is(call.op, Family::Indexing) && is(call.op, Computation::Pick)))
      return false;
    return use.position == 0 && (call.op->reads == Reads::Views || is(call.op, Computation::Negate));
  }

  Role convolutionWeight(const Use& use) const {
    int64_t inputs = 1;
    int64_t axis = 0;
    for (const char letter : attribute(use, "kernel_layout").text) {
      if (letter <= '9') continue;
      if (letter != 'O' && letter != 'o') inputs *= extentAt(operandType(use, use.position), axis);
      ++axis;
    }
    return {Kind::Weight, inputs};
  }

  Role productWeight(const Use& use) const {
    return {Kind::Weight, extentAt(operandType(use, 0), attribute(use, "transpose_a").whole != 0 ? -2 : -1)};
  }

  std::optional<Role> quantizationRole(const Use& use) const {
    const Type& type = operandType(use, use.position);
    if (use.position == 0 || !type.isTensor()) return std::nullopt;
    if (type.dtype() == DType::Int32 && type.shape().size() <= 1) return Role{Kind::ZeroPoint};
    if (!isFloat(type.dtype())) return std::nullopt;
    const bool ofSums = use.position == 1 && operandType(use, 0).dtype() == DType::Int32;
    return Role{ofSums ? Kind::AccumulatorScale : Kind::QuantizationScale};
  }

  std::optional<Role> roleIn(const Use& use) const {
    const Operator* op = program_.expr(use.user).op;
    const size_t position = use.position;
    const OperandRole declared = op->operands[position];
    if (is(op, Dialect::Qnn)) {
      if (const std::optional<Role> role = quantizationRole(use)) return role;
    }
    const bool convolves = !attribute(use, "kernel_layout").isNone();
    if (convolves || countsAsProduct(*op)) {
      if (position != op->operands.find(OperandRole::Weight).value_or(1)) return Role{};
      return convolves ? convolutionWeight(use) : productWeight(use);
    }
    if (is(op, Family::Normalization, Family::Arithmetic, Family::Activation)) {
      if (declared == OperandRole::Gain) return Role{Kind::Scale};
      if (declared == OperandRole::Variance) return Role{Kind::Positive};
      if (declared == OperandRole::Bias || declared == OperandRole::Mean || declared == OperandRole::Slope)
        return Role{Kind::Bias};
    }
    if (declared == OperandRole::Indices && is(op, Computation::Pick) && op->findSpec("axis") != nullptr) {
      const Attribute& axis = attribute(use, "axis");
      return Role{Kind::Index, axis.isNone() ? 1 : extentAt(operandType(use, 0), axis.whole)};
    }
    if (is(op, Computation::Sqrt, Computation::Rsqrt, Computation::Log) && is(op, Dialect::Relay))
      return Role{Kind::Positive};
    if (position == 1 && is(op, Computation::Divide, Computation::Remainder)) return Role{Kind::Positive};
    if (adjusts(op) && isSpread(use)) return Role{is(op, Computation::Multiply) ? Kind::Scale : Kind::Bias};
    return std::nullopt;
  }

  const Program& program_;
  const std::vector<Deduction>& deductions_;
  /// The parameters that a node is passed to, and the calls whose result it is.
  std::vector<std::vector<NodeId>> receivers_;
};

}  // namespace

std::vector<Role> findRoles(const Program& program, const std::vector<Deduction>& deductions,
                            const std::vector<NodeId>& parameters) {
  const RoleFinder finder(program, deductions);
  return mapped(parameters, [&](NodeId parameter) { return finder.find(parameter); });
}

}  // namespace relayscope
