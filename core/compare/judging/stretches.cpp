#include "core/compare/judging/stretches.h"

namespace relayscope::compare {

Stretches::Stretches(const Side& side, std::vector<bool> shared)
    : side_(side), shared_(std::move(shared)), notes_(side.size()) {
  for (const NodeId id : side.order()) {
    const Operator* op = side.expr(id).op;
    const bool isProduct = is(op, Computation::SumOfProducts);
    Note note{.quantizes = side.quantizes(id) || side.hidesQuantizer(id),
              .draws = side.draws(id),
              .hidesDraws = side.hidesDraws(id),
              .hidesQuantizer = side.hidesQuantizer(id),
              .multiplies = isProduct,
              .vanishes = is(op, Computation::Softmax, Computation::Sigmoid, Computation::Erf, Computation::Tanh,
                             Computation::Exp),
              .holdsSoftmax = is(op, Computation::Softmax),
              .holdsSigmoid = is(op, Computation::Sigmoid)};
    const bool keepsValues = op == nullptr || is(op, Family::Identity, Family::Movement, Family::Quantization);
    for (const NodeId input : side.sourcesOf(id)) {
      const Note& before = notes_[input];
      note.holdsSoftmax = note.holdsSoftmax || (keepsValues && before.holdsSoftmax);
      note.holdsSigmoid = note.holdsSigmoid || (keepsValues && before.holdsSigmoid);
      note.vanishes = note.vanishes || (before.vanishes && !isProduct);
      if (shared_[input]) continue;
      note.quantizes = note.quantizes || before.quantizes;
      note.draws = note.draws || before.draws;
      note.hidesDraws = note.hidesDraws || before.hidesDraws;
      note.hidesQuantizer = note.hidesQuantizer || before.hidesQuantizer;
      note.multiplies = note.multiplies || before.multiplies;
    }
    notes_[id] = note;
  }
}

}  // namespace relayscope::compare
