// ToGraphNormalForm replaces lets by shared nodes. TVM does so even where that loses a write to a reference; here such
// a let stays.
//
//     let %a = add(%x, %x);            %a = add(%x, %x);
//     let %b = exp(%x);          =>
//     multiply(%a, %a)                 multiply(%a, %a)
#include "core/passes/effects.h"
#include "core/passes/pass.h"
#include "core/passes/restructure/lets.h"

namespace relayscope {

Module toGraphNormalForm(const Module& module, const PassContext&) {
  const Survey survey(withoutUnusedLines(module));
  const std::vector<bool> pinned = findPinned(survey);
  std::vector<bool> dissolves(survey.size());
  for (NodeId id = 0; id < survey.size(); ++id) {
    dissolves[id] = survey.expr(id)->kind == ExprKind::Let && !pinned[survey.operands(id)[1]] && !survey.isExempt(id);
  }
  return dissolveLets(survey, dissolves);
}

}  // namespace relayscope
