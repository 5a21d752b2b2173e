// What a comparison says of the model's outputs.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/compare/judging/judge.h"
#include "core/compare/outputs.h"

namespace relayscope::compare {

class OutputRows {
 public:
  struct Found {
    std::string name;
    Row row;
  };

  explicit OutputRows(const Side& side);

  /// Keeps the row if its tensor is an output.
  void note(const Row& row);
  /// For when no layer is at fault by itself. If an output is wrong all the same, the layer before it that comes
  /// closest is.
  void blame(const Judge& judge, std::vector<Row>& rows);

  /// In the model's order.
  std::vector<Found> found() const;
  /// The names of those that were not compared.
  std::vector<std::string> missing() const;

 private:
  const Side& side_;
  std::vector<Output> outputs_;
  /// For each tensor that holds an output, as a node and a leaf: the output's place.
  std::multimap<std::pair<NodeId, size_t>, size_t> holders_;
  std::map<size_t, Row> rows_;
};

}  // namespace relayscope::compare
