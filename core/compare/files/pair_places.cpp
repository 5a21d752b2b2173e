#include "core/compare/files/pair_places.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <set>

#include "core/compare/files/likeness.h"
#include "core/compare/outputs.h"
#include "core/formats/text.h"

namespace relayscope::compare {
namespace {

struct Numbered {
  size_t number = 0;
  /// NumPy's arr_0 may as well be an input.
  bool saysOutput = false;
  Counterpart* tensor = nullptr;
};

std::optional<Numbered> numberOf(Counterpart& tensor) {
  const std::string name = lowerCase(std::string_view(tensor.key).substr(tensor.key.rfind('/') + 1));
  const size_t digits = name.find_last_not_of("0123456789") + 1;
  const std::string word = name.substr(0, name.find_last_not_of("0123456789_.:- ") + 1);
  Numbered found{.saysOutput = word == "out" || word == "output" || word == "outputs", .tensor = &tensor};
  std::from_chars(name.data() + digits, name.data() + name.size(), found.number);
  return (found.saysOutput || word == "arr") && digits <= word.size() + 1 ? std::optional(found) : std::nullopt;
}

bool isNamedAsOutput(const std::string& key) {
  constexpr std::array<std::string_view, 12> kWords = {
      "y",          "output",      "logits", "probs",  "probabilities", "pred",
      "prediction", "predictions", "result", "scores", "expected",      "golden"};
  const std::string name = lowerCase(key);
  return std::ranges::count(kWords, name.substr(name.find_last_of("/._-") + 1)) > 0;
}

class Placer {
 public:
  Placer(const Gauge& gauge, Pairing& pairing)
      : gauge_(gauge), side_(gauge.side()), pairing_(pairing), outputs_(outputsOf(side_)) {
    for (const NodeId id : side_.plan().program().parameters) {
      if (!pairing.pairs.contains(id) && !side_.plan().precomputed[id]) inputs_.push_back(id);
    }
  }

  bool isPlaced(const Counterpart& tensor) const { return placed_.contains(&tensor); }

  void placeByNumber(std::vector<Counterpart>& tensors) {
    std::vector<Numbered> numbered;
    Lookalikes inputs(side_, inputs_);
    for (Counterpart& tensor : tensors) {
      const std::optional<Numbered> found = numberOf(tensor);
      if (found && (found->saysOutput || equalAmong(inputs, tensor) == kNoId)) numbered.push_back(*found);
    }
    if (numbered.size() != outputs_.size()) return;
    std::ranges::stable_sort(numbered, {}, &Numbered::number);
    for (size_t i = 0; i < numbered.size(); ++i) {
      if (!numbered[i].saysOutput && !gauge_.likenessOf(outputs_[i].node, *numbered[i].tensor).fits) return;
    }
    for (size_t i = 0; i < numbered.size(); ++i) {
      if (isFree(outputs_[i])) place(*numbered[i].tensor, outputs_[i], "its place");
    }
  }

  void placeByShape(std::vector<Counterpart>& tensors) {
    const auto isParameter = [&](const auto& pair) { return side_.isParameter(pair.first); };
    const bool isAlone = tensors.size() == 1 && std::ranges::all_of(pairing_.pairs, isParameter);
    std::map<NodeId, const Output*> free;
    std::vector<NodeId> nodes;
    for (const Output& output : outputs_) {
      if (isFree(output) && free.emplace(output.node, &output).second) nodes.push_back(output.node);
    }
    Lookalikes outputs(side_, nodes);
    for (Counterpart& tensor : tensors) {
      const NodeId equal = isPlaced(tensor) ? kNoId : equalAmong(outputs, tensor);
      if (equal != kNoId && isFree(*free[equal])) place(tensor, *free[equal], "its values");
    }
    std::map<NodeId, std::vector<Counterpart*>> suitors;
    Lookalikes inputs(side_, inputs_);
    Lookalikes results(side_, side_.order());
    for (Counterpart& tensor : tensors) {
      std::vector<NodeId> fitting = isPlaced(tensor) ? std::vector<NodeId>() : fittingAmong(outputs, tensor);
      std::erase_if(fitting, [&](NodeId id) { return !isFree(*free[id]); });
      if (fitting.size() != 1) continue;
      // Beside other tensors it may be a label, a misnamed input, or a misnamed tensor from inside the model.
      const bool isMeant = isNamedAsOutput(tensor.key) || numberOf(tensor) ||
                           (isAlone && (pairing_.pairs.empty() || fittingAmong(inputs, tensor).empty())) ||
                           resemblesMost(fitting[0], results, tensor);
      if (isMeant && equalAmong(results, tensor) == kNoId) suitors[fitting[0]].push_back(&tensor);
    }
    for (const auto& [id, fitting] : suitors) {
      if (fitting.size() == 1) place(*fitting[0], *free[id], "its shape");
    }
  }

 private:
  bool isFree(const Output& output) const {
    const auto pair = pairing_.pairs.find(output.node);
    return side_.isReadable(output.node) &&
           (pair == pairing_.pairs.end() ||
            std::ranges::count(pair->second.counterparts, output.leaf, &Counterpart::ourLeaf) == 0);
  }

  NodeId equalAmong(Lookalikes& nodes, const Counterpart& tensor) const {
    for (const NodeId id : nodes.of(tensor)) {
      if (gauge_.likenessOf(id, tensor).agrees) return id;
    }
    return kNoId;
  }

  std::vector<NodeId> fittingAmong(Lookalikes& nodes, const Counterpart& tensor) const {
    std::vector<NodeId> fitting = nodes.of(tensor);
    std::erase_if(fitting, [&](NodeId id) { return !gauge_.likenessOf(id, tensor).fits; });
    return fitting;
  }

  /// Whether it is like the output, and less like any of the other nodes.
  bool resemblesMost(NodeId output, Lookalikes& nodes, const Counterpart& tensor) const {
    constexpr double kResembles = 0.5;
    const double distance = gauge_.likenessOf(output, tensor).distance;
    return distance < kResembles && std::ranges::none_of(
                                        nodes.of(tensor),
                                        [&](NodeId id) {
                                          return id != output && !side_.isInner(id) &&
                                                 gauge_.likenessOf(id, tensor).distance <= distance;
                                        });
  }

  void place(const Counterpart& tensor, const Output& output, std::string_view evidence) {
    placed_.insert(&tensor);
    Counterpart& paired = pairing_.pairs[output.node].counterparts.emplace_back(tensor);
    paired.ourLeaf = output.leaf;
    paired.note = concat(tensor.key, " is taken for the output ", output.name, " by ", evidence);
  }

  const Gauge& gauge_;
  const Side& side_;
  Pairing& pairing_;
  std::vector<Output> outputs_;
  /// Those that the file does not have by name.
  std::vector<NodeId> inputs_;
  std::set<const Counterpart*> placed_;
};

}  // namespace

std::vector<Counterpart> pairByPlace(const Gauge& gauge, std::vector<Counterpart> tensors, Pairing& pairing) {
  if (tensors.empty()) return {};
  Placer placer(gauge, pairing);
  placer.placeByNumber(tensors);
  placer.placeByShape(tensors);
  std::vector<Counterpart> left;
  std::ranges::copy_if(tensors, std::back_inserter(left),
                       [&](const Counterpart& one) { return !placer.isPlaced(one); });
  return left;
}

}  // namespace relayscope::compare
