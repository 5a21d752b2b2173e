// Two traces of models from different files, and which value of one is known to be which of the other.
#pragma once

#include <set>
#include <vector>

#include "core/compare/models/conversions.h"
#include "core/compare/models/file_names.h"
#include "core/compare/models/nearness.h"
#include "core/compare/pairing.h"

namespace relayscope::compare {

struct PairedModel {
  explicit PairedModel(const Side& trace)
      : side(trace), conversions(trace), names(trace), partners(trace.size(), kNoId) {}

  /// Whether the node holds a tensor of the model's file, and is not a form of another.
  bool isValue(NodeId id) const;
  /// Whether the value that the node holds, in whatever form, has a partner.
  bool isTaken(NodeId id) const { return partners[conversions.originOf(id)] != kNoId; }

  const Side& side;
  Conversions conversions;
  FileNames names;
  /// For each origin, the other model's, or kNoId.
  std::vector<NodeId> partners;
};

/// A node of each model.
struct Link {
  NodeId ours;
  NodeId theirs;
};

class ModelPair {
 public:
  /// The pairs that `pairing` has already are taken as known.
  ModelPair(const Side& ourSide, const Side& theirSide, const Pairing& pairing);

  /// The origins of the two values. If one model has folded a batch norm or a factor into its weights, or a ReLU into
  /// the range of its integers, the other's value is the result of that layer.
  Link valuesOf(Link nodes) const;
  /// How far apart two values are as their readers get them.
  double distance(Link values) const;
  /// About the distance that rounding alone puts between two tensors there.
  double noiseAt(Link nodes) const;
  /// Makes two values partners, and pairs those of their forms that should be equal.
  void join(Link values, Pairing& pairing);

  PairedModel ours;
  PairedModel theirs;
  Nearness nearness;

 private:
  Link afterFoldedWeights(Link values) const;
  /// Pairs the conversions that both models have, and tells whether there are any.
  bool pairSharedForms(Link values, Pairing& pairing) const;
  void add(Link nodes, Pairing& pairing) const;
};

/// Joins the values that have one name in both files, unless it is the same by chance, and those that the same work
/// leads to from there.
void pairValues(ModelPair& models, Pairing& pairing);

/// Takes out the pairs that differ only because the models reach one result by different steps, but for those of our
/// nodes in `kept`.
void dropDetours(const ModelPair& models, const std::set<NodeId>& kept, Pairing& pairing);

}  // namespace relayscope::compare
