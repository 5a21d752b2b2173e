// BackwardFoldScaleAxis moves a scale of each channel back into the weight of the convolution or dense before it, where
// FoldConstant can apply it once and for all. On its way it passes sums, and relus if it is not negative.
//
//     %0 = nn.dense(%x, %w);           %2 = expand_dims(%scale, axis=1);
//     %1 = add(%0, %bias);       =>    %3 = multiply(%w, %2);
//     multiply(%1, %scale)             %4 = nn.dense(%x, %3);
//                                      %5 = multiply(%bias, %scale);
//                                      add(%4, %5)
#include <algorithm>

#include "core/ir/uses.h"
#include "core/model/lineage.h"
#include "core/passes/effects.h"
#include "core/passes/pass.h"
#include "core/passes/restructure/scaling.h"
#include "core/passes/rewriter.h"

namespace relayscope {
namespace {

class BackwardFolder {
 public:
  explicit BackwardFolder(const Survey& survey) : survey_(survey), offers_(survey.size()), scaled_(survey.size()) {
    const Uses uses = findUses(survey.graph);
    // Another user would need the value without the scale.
    for (NodeId id = 0; id < survey.size(); ++id) {
      if (uses[id].size() == 1) offers_[id] = offerOf(id);
    }
  }

  Module run(const Module& unchanged) {
    Module result = survey_.rebuild(made_, [&](NodeId id, std::vector<Expr> operands) {
      const Expr folded = isCall(survey_.expr(id), "multiply") ? fold(id, operands) : nullptr;
      return folded ? folded : survey_.copy(id, std::move(operands));
    });
    return foldedAny_ ? result : unchanged;
  }

 private:
  Absorption offerOf(NodeId id) const {
    const Expr& node = survey_.expr(id);
    if (isSum(node)) return offerOfSum(survey_.operands(id)[0], survey_.operands(id)[1]);
    const bool addsBias = isCall(node, "nn.bias_add");
    if (!addsBias && !isRectifier(node)) return absorptionOf(survey_, id, Side::Output);
    Absorption offer = offers_[survey_.operands(id)[0]];
    offer.needsPositive |= !addsBias;
    return addsBias && offer.axes != ChannelAxes{attributeOf(node, "axis").whole} ? Absorption{} : offer;
  }

  Absorption offerOfSum(NodeId left, NodeId right) const {
    if (!offers_[left]) std::swap(left, right);
    Absorption offer = offers_[left];
    if (!offer) return {};
    const Type& first = survey_.type(left);
    const Type& second = survey_.type(right);
    if (!offers_[right]) return isPerChannel(first, second, offer.axes) ? offer : Absorption{};
    offer.needsPositive |= offers_[right].needsPositive;
    const bool fits = first.shape() == second.shape() || isPerChannel(first, second, offer.axes) ||
                      isPerChannel(second, first, offer.axes);
    const bool alike = offer.axes == offers_[right].axes && first.shape().size() == second.shape().size();
    return fits && alike ? offer : Absorption{};
  }

  /// What replaces the multiply, or null.
  Expr fold(NodeId multiply, const std::vector<Expr>& operands) {
    const size_t position = offers_[survey_.operands(multiply)[0]] ? 0 : 1;
    const NodeId top = survey_.operands(multiply)[position];
    if (!offers_[top]) return nullptr;
    const Expr scale = scaleIn(survey_, multiply, 1 - position, operands[1 - position], offers_[top]);
    if (!scale) return nullptr;

    std::vector<NodeId> passed = {top};
    for (size_t next = 0; next < passed.size(); ++next) {
      if (absorptionOf(survey_, passed[next], Side::Output)) continue;
      for (const NodeId operand : passedOperands(passed[next])) {
        if (offers_[operand]) passed.push_back(operand);
      }
    }
    std::sort(passed.begin(), passed.end());
    for (const NodeId id : passed) scaled_[id] = applyScale(id, scale, survey_.expr(multiply));
    inherit(scaled_[top], survey_.expr(multiply));
    foldedAny_ = true;
    return scaled_[top];
  }

  std::span<const NodeId> passedOperands(NodeId id) const {
    return std::span(survey_.operands(id)).first(isSum(survey_.expr(id)) ? 2 : 1);
  }

  /// The node times the scale, given that its operands that offered to take it have done so.
  Expr applyScale(NodeId id, const Expr& scale, const Expr& multiply) const {
    const Expr& node = survey_.expr(id);
    const std::vector<NodeId>& ids = survey_.operands(id);
    std::vector<Expr> operands = made_[id]->operands;
    if (absorptionOf(survey_, id, Side::Output)) {
      operands[1] = scaledWeight(survey_, id, Side::Output, operands[1], scale);
      creditSources(operands[1], multiply);
      return rescaled(node, std::move(operands));
    }
    for (size_t i = 0; i < ids.size(); ++i) {
      if (scaled_[ids[i]]) {
        operands[i] = scaled_[ids[i]];
        continue;
      }
      const Expr aligned = isSum(node) ? alignScale(scale, survey_.type(ids[1 - i]), offers_[id].axes) : scale;
      operands[i] = callOf("multiply", {operands[i], aligned});
      creditSources(operands[i], multiply);
    }
    return rescaled(node, std::move(operands));
  }

  const Survey& survey_;
  std::vector<Absorption> offers_;
  std::vector<Expr> made_;
  std::vector<Expr> scaled_;
  bool foldedAny_ = false;
};

}  // namespace

Module foldBackward(const Module& module, const PassContext&) {
  return BackwardFolder(Survey(withoutUnusedLines(module))).run(module);
}

}  // namespace relayscope
