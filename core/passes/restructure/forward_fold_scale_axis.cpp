// ForwardFoldScaleAxis moves a scale of each channel on into the weights of the convolutions and denses after it, where
// FoldConstant can apply it once and for all. On its way it passes sums, and relus if it is not negative.
//
//     %0 = multiply(%x, %scale);       %2 = divide(%bias, %scale);
//     %1 = add(%0, %bias);       =>    %3 = add(%x, %2);
//     nn.dense(%1, %w)                 %4 = multiply(%w, %scale);
//                                      nn.dense(%3, %4)
#include <set>

#include "core/model/lineage.h"
#include "core/passes/effects.h"
#include "core/passes/pass.h"
#include "core/passes/restructure/scaling.h"
#include "core/passes/rewriter.h"

namespace relayscope {
namespace {

class ForwardFolder {
 public:
  explicit ForwardFolder(const Survey& survey)
      : survey_(survey), pinned_(findPinned(survey)), offers_(survey.size()), owed_(survey.size()) {
    // A node may leave out a scale only if every one of its users takes it on.
    std::vector<bool> used(survey.size());
    for (NodeId id = survey.size(); id-- > 0;) {
      if (offers_[id]) candidates_.insert(survey.globalAround(id));
      for (size_t i = 0; i < survey.operands(id).size(); ++i) {
        const NodeId operand = survey.operands(id)[i];
        const Absorption offer = offerTo(id, i);
        Absorption& all = offers_[operand];
        if (!used[operand]) all.axes = offer.axes;
        if (all.axes != offer.axes) all.axes.clear();
        all.needsPositive |= offer.needsPositive;
        all.needsInverse |= offer.needsInverse;
        used[operand] = true;
      }
    }
  }

  Module run(const Module& unchanged) {
    std::vector<Expr> made;
    Module result =
        survey_.rebuild(made, [&](NodeId id, std::vector<Expr> operands) { return make(id, std::move(operands)); });
    return changed_ ? result : unchanged;
  }

 private:
  /// A scale that a node's replacement has yet to be multiplied by.
  struct Debt {
    Expr scale{};
    NodeId multiply = kNoId;
  };

  Absorption offerTo(NodeId id, size_t position) const {
    const Expr& node = survey_.expr(id);
    Absorption offer = offers_[id];
    if (isRectifier(node)) {
      offer.needsPositive = true;
      return offer;
    }
    if (!isSum(node)) return position == 0 ? absorptionOf(survey_, id, Side::Input) : Absorption{};
    if (!offer) return {};
    const Type& left = survey_.type(survey_.operands(id)[0]);
    const Type& right = survey_.type(survey_.operands(id)[1]);
    const bool toLeft = isPerChannel(left, right, offer.axes);
    offer.needsInverse = true;
    return (position == 0 ? toLeft : !toLeft && isPerChannel(right, left, offer.axes)) ? offer : Absorption{};
  }

  Expr make(NodeId id, std::vector<Expr> operands) {
    const Expr& node = survey_.expr(id);
    for (size_t i = 0; i < operands.size(); ++i) {
      if (owed_[survey_.operands(id)[i]].scale) return passOn(id, i, std::move(operands));
    }
    for (size_t i = 0; i < 2 && offers_[id] && isCall(node, "multiply"); ++i) {
      owed_[id] = {scaleIn(survey_, id, 1 - i, operands[1 - i], offers_[id]), id};
      if (!owed_[id].scale) continue;
      changed_ = true;
      return operands[i];
    }
    // TVM's rewriter does this in passing, in any function where it looks for a scale.
    const bool picksField = node->kind == ExprKind::Field && operands[0]->kind == ExprKind::Tuple;
    if (picksField && !pinned_[id] && candidates_.contains(survey_.globalAround(id))) {
      changed_ = true;
      inherit(operands[0]->operands[node->index], node);
      return operands[0]->operands[node->index];
    }
    return survey_.copy(id, std::move(operands));
  }

  /// The operand at `position` lacks its scale.
  Expr passOn(NodeId id, size_t position, std::vector<Expr> operands) {
    const Expr& node = survey_.expr(id);
    const NodeId debtor = survey_.operands(id)[position];
    const Debt debt = owed_[debtor];
    if (isSum(node)) {
      Expr& other = operands[1 - position];
      other = callOf("divide", {other, alignScale(debt.scale, survey_.type(debtor), offers_[debtor].axes)});
      creditSources(other, survey_.expr(debt.multiply));
    } else if (!isRectifier(node)) {
      operands[1] = scaledWeight(survey_, id, Side::Input, operands[1], debt.scale);
      creditSources(operands[1], survey_.expr(debt.multiply));
      return survey_.copy(id, std::move(operands));
    }
    owed_[id] = debt;
    return rescaled(node, std::move(operands));
  }

  const Survey& survey_;
  std::vector<bool> pinned_;
  std::vector<Absorption> offers_;
  /// The global functions in which something could take a scale.
  std::set<NodeId> candidates_;
  std::vector<Debt> owed_;
  bool changed_ = false;
};

}  // namespace

Module foldForward(const Module& module, const PassContext&) {
  return ForwardFolder(Survey(withoutUnusedLines(module))).run(module);
}

}  // namespace relayscope
