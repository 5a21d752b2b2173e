// Drops the pairs that lie inside two different ways of computing one thing.
//
// Two expansions of a softmax both have an Exp, but only one may subtract the maximum first. Such a pair differs by far
// more than what went into it, the models are wired differently around it, and every way on from it ends in a pair that
// is as close as before. A fault that a later layer happens to mask has the same wiring on both sides, and stays.
#include <algorithm>
#include <set>

#include "core/compare/models/model_pair.h"

namespace relayscope::compare {
namespace {

/// By how many times a pair must be further apart than what it reads to stand out, and may be to have recovered.
constexpr double kJump = 4;
constexpr double kRecovery = 2;

/// The values that the node's layer reads.
std::set<NodeId> operandsOf(const PairedModel& model, NodeId id) {
  std::set<NodeId> operands;
  std::set<NodeId> seen;
  for (std::vector<NodeId> pending = {id}; !pending.empty();) {
    const NodeId node = pending.back();
    pending.pop_back();
    for (const NodeId input : model.conversions.dataOf(node)) {
      const NodeId origin = model.conversions.originOf(input);
      const bool isConvertedInput = model.conversions.sourceOf(origin) != kNoId;
      if (!model.side.isListed(origin) || (model.isValue(origin) && !isConvertedInput)) {
        operands.insert(origin);
      } else if (seen.insert(origin).second) {
        pending.push_back(origin);
      }
    }
  }
  return operands;
}

bool isWiredAlike(const ModelPair& models, Link values) {
  std::set<NodeId> expected;
  for (const NodeId operand : operandsOf(models.ours, values.ours)) expected.insert(models.ours.partners[operand]);
  return expected == operandsOf(models.theirs, values.theirs);
}

struct Note {
  const Counterpart* counterpart = nullptr;
  bool isFixed = false;
  bool isRewired = false;
  /// The distance of the last pairs on the way to it that did not stand out.
  double level = 0;
  bool standsOut = false;
  /// Whether every way on from it, or the node itself if it is a pair that does not stand out, has recovered.
  bool recovers = false;
  /// Whether the wiring differs between it and the last pairs that did not stand out, and the next.
  bool followsRewiring = false;
  bool precedesRewiring = false;

  bool isSettled() const { return counterpart != nullptr && !standsOut; }
};

void measure(const ModelPair& models, std::vector<Note>& notes) {
  const Side& ours = models.ours.side;
  for (const NodeId id : ours.order()) {
    Note& note = notes[id];
    note.followsRewiring = note.isRewired;
    for (const NodeId input : models.ours.conversions.dataOf(id)) {
      note.level = std::max(note.level, notes[input].level);
      note.followsRewiring = note.followsRewiring || (!notes[input].isSettled() && notes[input].followsRewiring);
    }
    if (note.counterpart == nullptr) continue;
    note.level = std::max({note.level, models.noiseAt({id, note.counterpart->node})});
    const double distance = models.nearness.distance(id, *note.counterpart);
    note.standsOut = distance > kJump * note.level;
    note.recovers = distance <= kRecovery * note.level;
    if (!note.standsOut) note.level = std::max(note.level, distance);
  }
}

}  // namespace

void dropDetours(const ModelPair& models, const std::set<NodeId>& kept, Pairing& pairing) {
  const Side& ours = models.ours.side;
  std::vector<Note> notes(ours.size());
  for (const auto& [id, pair] : pairing.pairs) {
    if (!ours.isListed(id) || pair.counterparts.size() != 1) continue;
    const NodeId other = pair.counterparts[0].node;
    Note& note = notes[id];
    note.counterpart = pair.counterparts.data();
    // A layer that multiplies by weights is no detail of an expansion.
    const bool isProduct =
        models.ours.conversions.isWeightProduct(id) || models.theirs.conversions.isWeightProduct(other);
    note.isFixed = kept.contains(id) || isProduct;
    const Link values{models.ours.conversions.originOf(id), models.theirs.conversions.originOf(other)};
    note.isRewired = !isProduct && !isWiredAlike(models, values);
  }
  // Reading every pair once more is worth it only then.
  if (std::ranges::none_of(notes, &Note::isRewired)) return;
  measure(models, notes);
  for (auto id = ours.order().rbegin(); id != ours.order().rend(); ++id) {
    Note& note = notes[*id];
    if (note.isSettled()) continue;
    const std::vector<NodeId>& readers = models.ours.conversions.readersOf(*id);
    note.recovers = !readers.empty() && !note.isFixed;
    for (const NodeId reader : readers) {
      note.recovers = note.recovers && notes[reader].recovers;
      note.precedesRewiring = note.precedesRewiring || notes[reader].isRewired || notes[reader].precedesRewiring;
    }
    if (note.standsOut && note.recovers && (note.followsRewiring || note.precedesRewiring)) pairing.pairs.erase(*id);
  }
}

}  // namespace relayscope::compare
