#include "core/run/wholes.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "core/ir/composite.h"
#include "core/ir/views.h"

namespace relayscope {
namespace {

class SameValue final : public Kernel {
 public:
  std::string_view run(std::span<const Value> inputs, std::span<Value> outputs) override {
    outputs[0] = inputs[0];
    return kPlainKernel;
  }
};

class WholeFinder {
 public:
  explicit WholeFinder(const Plan& plan)
      : plan_(plan),
        program_(plan.program()),
        position_(program_.nodes.size(), kNoId),
        blockOf_(program_.nodes.size()),
        wholeOf_(program_.nodes.size(), kNoId),
        onlyMultiplied_(program_.nodes.size()),
        isOutput_(program_.nodes.size()) {
    for (const Program::Block& block : program_.blocks) {
      for (const NodeId id : block.statements) {
        if (!runs(id)) continue;
        position_[id] = static_cast<uint32_t>(statements_.size());
        blockOf_[id] = &block;
        statements_.push_back(id);
      }
    }
    for (const NodeId id : plan.selection.outputs) isOutput_[id] = true;
    // What a branch gives as its result is no operand of anything.
    for (const Program::Block& block : program_.blocks) {
      if (block.result != kNoId && &block != &program_.mainBlock()) isOutput_[block.result] = true;
    }
  }

  std::vector<Step> find() {
    // Users come before what they use.
    for (NodeId id = static_cast<NodeId>(position_.size()); id-- > 0;) {
      if (!isFree(id)) continue;
      onlyMultiplied_[id] = !isOutput_[id] && std::ranges::all_of(program_.uses[id], [&](const Use& use) {
        return !runs(use.user) || takesStored(use);
      });
      const Composite* composite = program_.expr(id).origin.composite.get();
      if (composite == nullptr || !addComposite(id, *composite)) addStoredWeights(id);
    }
    shareCasts();
    return std::move(steps_);
  }

 private:
  bool runs(NodeId id) const {
    const NodeId enclosure = program_.nodes[id].enclosure;
    return enclosure == kNoId ? plan_.runs(id) : plan_.runs(enclosure) && !plan_.key.given.contains(id);
  }

  /// Whether it may still become a member of a step.
  bool isFree(NodeId id) const {
    return position_[id] != kNoId && wholeOf_[id] == kNoId && !program_.isControl(id) && !plan_.innerSteps.contains(id);
  }

  bool takesStored(const Use& use) const {
    if (wholeOf_[use.user] != kNoId) return steps_[wholeOf_[use.user]].kernel->takesDeferred(0);
    const Operator* op = program_.expr(use.user).op;
    if (op == nullptr) return false;
    if (op->reads == Reads::Types || op->operands[use.position] == OperandRole::Like) return true;
    if (givesView(op)) return use.position == 0 && onlyMultiplied_[use.user];
    return use.position == 1 && op->operands[1] == OperandRole::Weight &&
           is(op, CostRule::Product, CostRule::Convolution, CostRule::TransposedConvolution);
  }

  bool isWeights(NodeId id) const {
    constexpr int kMostViews = 4;
    for (int i = 0; i < kMostViews && givesView(program_.expr(id).op); ++i) id = program_.nodes[id].arguments[0];
    // A loop may write over what it carries, so a function's parameter will not do.
    return plan_.ofWeights[id] || (program_.nodes[id].arguments.empty() && program_.nodes[id].enclosure == kNoId);
  }

  void add(KernelNodes nodes, std::shared_ptr<Kernel> kernel) {
    for (const NodeId member : nodes.members) wholeOf_[member] = static_cast<uint32_t>(steps_.size());
    steps_.push_back({std::move(nodes), {}, std::move(kernel), true});
  }

  /// The kernels of stored weights leave the checks of sizes to the shape rules, which must have seen all extents.
  bool canStayStored(NodeId id, const std::vector<NodeId>& inputs) const {
    const auto isStatic = [&](NodeId node) { return plan_.deductions[node].type.isStatic(); };
    const Type& type = plan_.deductions[id].type;
    return onlyMultiplied_[id] && isStatic(id) && std::ranges::all_of(inputs, isStatic) && type.isTensor() &&
           type.dtype() == DType::Float32;
  }

  void addStoredWeights(NodeId id) {
    const std::vector<NodeId>& arguments = program_.nodes[id].arguments;
    if (arguments.empty() || !canStayStored(id, arguments) || !isWeights(arguments[0])) return;
    if (std::shared_ptr<Kernel> kernel = plan_.key.backend->keepStored(program_.expr(id)))
      add({arguments, {id}, {id}}, std::move(kernel));
  }

  /// Nothing if the nodes are not all there to be run.
  std::optional<KernelNodes> nodesOf(NodeId first, const Composite& composite) const {
    std::optional<Composite::Match> match = composite.match(program_, first);
    if (!match) return std::nullopt;
    std::vector<NodeId>& members = match->members;
    const auto canJoin = [&](NodeId id) {
      return isFree(id) && blockOf_[id] == blockOf_[first] && std::ranges::count(match->inputs, id) == 0;
    };
    const auto isSet = [&](NodeId id) { return plan_.key.given.contains(id); };
    if (!std::ranges::all_of(members, canJoin) || std::ranges::any_of(match->constants, isSet)) return std::nullopt;
    std::ranges::sort(members, {}, [&](NodeId id) { return position_[id]; });
    // A pass may have merged equal nodes.
    members.erase(std::unique(members.begin(), members.end()), members.end());
    return KernelNodes{match->inputs, members, match->results};
  }

  /// Whether the run wants nothing from the nodes but their outputs, and those not before the last.
  bool isClosed(const KernelNodes& nodes) const {
    const std::set<NodeId> members(nodes.members.begin(), nodes.members.end());
    const auto isMember = [&](NodeId id) { return members.contains(id); };
    for (uint32_t position = position_[nodes.members[0]]; position < position_[nodes.members.back()]; ++position) {
      const NodeId id = statements_[position];
      if (!isMember(id) && std::ranges::any_of(program_.nodes[id].dependencies, isMember)) return false;
    }
    return std::ranges::all_of(nodes.members, [&](NodeId id) {
      if (std::ranges::count(nodes.outputs, id) > 0) return true;
      return !isOutput_[id] && !(plan_.key.wanted.keep && plan_.selection.kept[id]) &&
             std::ranges::all_of(program_.uses[id],
                                 [&](const Use& use) { return isMember(use.user) || !runs(use.user); });
    });
  }

  bool addComposite(NodeId id, const Composite& composite) {
    std::optional<KernelNodes> nodes = nodesOf(id, composite);
    if (!nodes || !isClosed(*nodes)) return false;
    if (composite.kind == Composite::Kind::BlockWeights && !canStayStored(id, nodes->inputs)) return false;
    std::shared_ptr<Kernel> kernel = plan_.key.backend->compileWhole(composite);
    if (kernel) add(std::move(*nodes), kernel);
    return kernel != nullptr;
  }

  /// Each layer of a float16 model widens the tables that all of them share.
  void shareCasts() {
    std::map<std::pair<NodeId, DType>, NodeId> firsts;
    for (const NodeId id : statements_) {
      const std::vector<NodeId>& arguments = program_.nodes[id].arguments;
      if (!plan_.ofWeights[id] || wholeOf_[id] != kNoId || !is(program_.expr(id).op, Computation::Cast) ||
          arguments.size() != 1 || !plan_.deductions[id].type.isTensor()) {
        continue;
      }
      const NodeId first = firsts.try_emplace({arguments[0], plan_.deductions[id].type.dtype()}, id).first->second;
      if (first != id && program_.expr(first).op == program_.expr(id).op)
        add({{first}, {id}, {id}}, std::make_shared<SameValue>());
    }
  }

  const Plan& plan_;
  const Program& program_;
  /// Those that may be run, block after block, and each node's place among them.
  std::vector<NodeId> statements_;
  std::vector<uint32_t> position_;
  std::vector<const Program::Block*> blockOf_;
  std::vector<uint32_t> wholeOf_;
  /// Whether all that reads its elements can do so in their stored form.
  std::vector<bool> onlyMultiplied_;
  std::vector<bool> isOutput_;
  std::vector<Step> steps_;
};

}  // namespace

std::vector<Step> findWholeSteps(Plan& plan) {
  if (plan.key.backend == nullptr || plan.key.backend->compilesFunctions()) return {};
  std::vector<Step> ofMain;
  for (Step& step : WholeFinder(plan).find()) {
    if (plan.program().nodes[step.members[0]].enclosure == kNoId) {
      ofMain.push_back(std::move(step));
      continue;
    }
    const auto inner = std::make_shared<const Step>(std::move(step));
    for (const NodeId member : inner->members) plan.innerSteps[member] = inner;
  }
  return ofMain;
}

}  // namespace relayscope
