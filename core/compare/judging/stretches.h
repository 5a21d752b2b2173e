// A node's stretch is what it takes to compute it from the nearest tensors that both sides have. A row's own error
// arises there.
#pragma once

#include <vector>

#include "core/compare/side.h"

namespace relayscope::compare {

class Stretches {
 public:
  /// `shared` marks the nodes that the other side has too.
  Stretches(const Side& side, std::vector<bool> shared);

  const Side& side() const { return side_; }
  bool isShared(NodeId id) const { return shared_[id]; }

  /// Whether anything in the node's stretch does this.
  bool quantizes(NodeId id) const { return notes_[id].quantizes; }
  bool draws(NodeId id) const { return notes_[id].draws; }
  bool hidesDraws(NodeId id) const { return notes_[id].hidesDraws; }
  bool hidesQuantizer(NodeId id) const { return notes_[id].hidesQuantizer; }
  bool multiplies(NodeId id) const { return notes_[id].multiplies; }

  /// These look beyond the stretch. Whether a function whose results are meant to vanish for some of its inputs, such
  /// as a sigmoid, has come since the last product.
  bool vanishes(NodeId id) const { return notes_[id].vanishes; }
  /// Whether results of these are among its elements.
  bool holdsSoftmax(NodeId id) const { return notes_[id].holdsSoftmax; }
  bool holdsSigmoid(NodeId id) const { return notes_[id].holdsSigmoid; }

 private:
  struct Note {
    bool quantizes = false;
    bool draws = false;
    bool hidesDraws = false;
    bool hidesQuantizer = false;
    bool multiplies = false;
    bool vanishes = false;
    bool holdsSoftmax = false;
    bool holdsSigmoid = false;
  };

  const Side& side_;
  std::vector<bool> shared_;
  std::vector<Note> notes_;
};

}  // namespace relayscope::compare
