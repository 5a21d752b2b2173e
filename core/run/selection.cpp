#include "core/run/selection.h"

#include <algorithm>
#include <utility>

namespace relayscope {
namespace {

class Selector {
 public:
  Selector(const Model& model, const std::vector<bool>& supplied)
      : model_(model),
        program_(model.program()),
        deductions_(model.deductions()),
        supplied_(supplied),
        needed_(program_.nodes.size()) {}

  Selection select(const Wanted& wanted) {
    Selection selection;
    selection.outputs = wanted.until.empty() ? std::vector{program_.mainBlock().result} : wanted.until;
    for (const NodeId output : selection.outputs) needWithEnclosure(output);
    for (const NodeId id : wanted.keep.value_or(std::vector<NodeId>{})) {
      if (!wanted.until.empty() && !wouldRun(id)) {
        fail(ErrorCode::Argument, "keep names ", model_.layers().mention(id),
             ", which is not run: nothing in until depends on it");
      }
      needWithEnclosure(id);
    }
    if (wanted.until.empty() && wanted.keep) needWhereRunnable(wanted.keepIfRun, std::vector<bool>(needed_.size()));
    if (wanted.until.empty() && !wanted.keep) needWhereRunnable(unusedStatements(), sparedBySet());
    if (program_.writesReferences) needEarlierEffects();
    refuseUnsupported();

    selection.kept.assign(program_.nodes.size(), !wanted.keep);
    for (const NodeId id : selection.outputs) selection.kept[id] = true;
    for (const NodeId id : wanted.keep.value_or(std::vector<NodeId>{})) selection.kept[id] = true;
    for (const NodeId id : wanted.keepIfRun) selection.kept[id] = true;
    selection.needed = std::move(needed_);
    return selection;
  }

 private:
  const std::vector<NodeId>& statements() const { return program_.mainBlock().statements; }

  const std::vector<NodeId>& dependenciesOf(NodeId id) const {
    static const std::vector<NodeId> none;
    return supplied_[id] ? none : program_.nodes[id].dependencies;
  }

  bool wouldRun(NodeId id) const {
    const NodeId enclosure = program_.nodes[id].enclosure;
    return needed_[enclosure == kNoId ? id : enclosure] || supplied_[id] || program_.nodes[id].dependencies.empty();
  }

  void need(NodeId root) {
    std::vector<NodeId> pending = {root};
    while (!pending.empty()) {
      const NodeId id = pending.back();
      pending.pop_back();
      if (needed_[id]) continue;
      needed_[id] = true;
      pending.insert(pending.end(), dependenciesOf(id).begin(), dependenciesOf(id).end());
      // A call of @main from elsewhere runs all of it, and needs every constant.
      if (id != program_.main) continue;
      for (NodeId other = 0; other < needed_.size(); ++other) {
        if (program_.nodes[other].function == kNoId && program_.nodes[other].source == other) pending.push_back(other);
      }
    }
  }

  /// An inner node needs every statement of main that can come to evaluate it.
  void needWithEnclosure(NodeId id) {
    const NodeId enclosure = program_.nodes[id].enclosure;
    if (enclosure == kNoId) return need(id);
    // A function gets to where it is called inside other values, but never inside a tensor.
    std::vector<bool> reaches(program_.nodes.size());
    reaches[enclosure] = true;
    const auto passesItOn = [&](NodeId other) { return reaches[other] && !deductions_[other].type.isTensorial(); };
    const auto spread = [&](NodeId user) {
      const std::vector<NodeId>& dependencies = dependenciesOf(user);
      if (reaches[user] || std::none_of(dependencies.begin(), dependencies.end(), passesItOn)) return false;
      return static_cast<bool>(reaches[user] = true);
    };
    const std::vector<NodeId>& globals = program_.graph.functions;
    while (std::count_if(globals.begin(), globals.end(), spread) > 0) {
    }
    for (const NodeId statement : statements()) {
      spread(statement);
      const bool viaReference = program_.writesReferences && statement > enclosure;
      if (program_.isControl(statement) && (reaches[statement] || viaReference)) need(statement);
    }
  }

  std::vector<NodeId> unusedStatements() const {
    std::vector<bool> used(program_.nodes.size());
    for (const NodeId statement : statements()) {
      for (const NodeId dependency : program_.nodes[statement].dependencies) used[dependency] = true;
    }
    std::vector<NodeId> unused = program_.graph.sideValues;
    for (NodeId& id : unused) id = program_.nodes[id].source;
    std::copy_if(statements().begin(), statements().end(), std::back_inserter(unused),
                 [&](NodeId id) { return !used[id]; });
    return unused;
  }

  /// The statements that the outputs need only by way of nodes that are set.
  std::vector<bool> sparedBySet() const {
    std::vector<bool> spared(program_.nodes.size());
    for (auto id = statements().rbegin(); id != statements().rend(); ++id) {
      if (!supplied_[*id] && !spared[*id]) continue;
      for (const NodeId other : program_.nodes[*id].dependencies) {
        spared[other] = !needed_[other] && program_.nodes[other].function != kNoId;
      }
    }
    return spared;
  }

  /// Lines that the result does not need are run for their own sake, but are no reason to fail, nor to run what is
  /// `blocked`.
  void needWhereRunnable(const std::vector<NodeId>& candidates, std::vector<bool> blocked) {
    for (const NodeId parameter : program_.parameters) blocked[parameter] = !supplied_[parameter];
    for (NodeId id = 0; id < blocked.size(); ++id) {
      const NodeId enclosure = program_.nodes[id].enclosure;
      if (isUnsupported(program_.expr(id)) && !supplied_[id]) blocked[enclosure == kNoId ? id : enclosure] = true;
    }
    const auto waitsOnBlocked = [&](NodeId id) {
      const std::vector<NodeId>& dependencies = dependenciesOf(id);
      return std::any_of(dependencies.begin(), dependencies.end(), [&](NodeId other) { return blocked[other]; });
    };
    for (bool grew = true; std::exchange(grew, false);) {
      for (const NodeId function : program_.graph.functions) {
        if (!blocked[function] && waitsOnBlocked(function)) blocked[function] = grew = true;
      }
    }
    for (const NodeId id : statements()) {
      blocked[id] = !supplied_[id] && !needed_[id] && (blocked[id] || waitsOnBlocked(id));
    }
    for (const NodeId id : candidates) {
      if (program_.nodes[id].enclosure == kNoId && !blocked[id]) need(id);
    }
  }

  void needEarlierEffects() {
    bool later = false;
    for (auto id = statements().rbegin(); id != statements().rend(); ++id) {
      if (!program_.isControl(*id)) continue;
      if (later) need(*id);
      later = later || needed_[*id];
    }
  }

  void refuseUnsupported() const {
    for (const NodeId id : statements()) {
      if (!needed_[id] || supplied_[id] || !isUnsupported(program_.expr(id))) continue;
      const LayerTable& layers = model_.layers();
      std::vector<std::string> before;
      for (const NodeId argument : program_.nodes[id].arguments) {
        if (model_.names().indexOf(argument) != kNoId) before.push_back(layers.nameOf(argument));
      }
      failAt(program_.expr(id).origin.place, ErrorCode::Operator, "the run needs ",
             program_.expr(id).origin.layer ? layers.describe(id) : program_.expr(id).symbol,
             ", which cannot be run here. All such operators in the model: ", listUnsupported(program_),
             ". What does not depend on them runs: stop before with until",
             before.empty() ? "" : concat(" (at ", listSome(before), ")"), ", or give ", layers.nameOf(id),
             " a value with set");
    }
  }

  const Model& model_;
  const Program& program_;
  const std::vector<Deduction>& deductions_;
  const std::vector<bool>& supplied_;
  std::vector<bool> needed_;
};

}  // namespace

Selection selectNodes(const Model& model, const Wanted& wanted, const std::vector<bool>& supplied) {
  return Selector(model, supplied).select(wanted);
}

}  // namespace relayscope
