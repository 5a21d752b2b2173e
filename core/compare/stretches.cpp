#include "core/compare/stretches.h"

namespace relayscope::compare {

Stretches::Stretches(const Side& side, std::vector<bool> shared)
    : side_(side), shared_(std::move(shared)), notes_(side.size()) {
  for (const NodeId id : side.order()) {
    const Operator* op = side.expr(id).op;
    const bool isProduct = is(op, Computation::SumOfProducts);
    Note note{.quantizes = side.quantizes(id),
              .draws = side.draws(id),
              .multiplies = isProduct,
              .vanishes = is(op, Computation::Softmax, Computation::Sigmoid, Computation::Erf, Computation::Tanh,
                             Computation::Exp)};
    for (const NodeId input : side.sourcesOf(id)) {
      if (shared_[input]) continue;
      const Note& before = notes_[input];
      note = {note.quantizes || before.quantizes, note.draws || before.draws, note.multiplies || before.multiplies,
              note.vanishes || (before.vanishes && !isProduct)};
    }
    notes_[id] = note;
  }
}

}  // namespace relayscope::compare
