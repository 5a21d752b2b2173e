// Both exporters fold a batch norm into the convolution before it. The older one names the layer after the convolution
// and the newer one after the batch norm, and either way its result is the batch norm's.
#include <algorithm>

#include "core/analysis/difference.h"
#include "core/base/elements.h"
#include "core/compare/hooks/hook.h"
#include "core/formats/text.h"
#include "core/ir/equality.h"

namespace relayscope::compare {
namespace {

/// `from` with the scale and shift for each channel that bring it nearest to `to`, which has its shape.
Tensor fitByChannel(const Tensor& from, const Tensor& to) {
  struct Sums {
    double from = 0;
    double to = 0;
    double squares = 0;
    double products = 0;
  };
  std::vector<double> values = elementsOf<double>(from);
  const std::vector<double> targets = elementsOf<double>(to);
  std::vector<Sums> channels(static_cast<size_t>(from.shape()[1]));
  const auto run = static_cast<size_t>(elementCount(from.shape(), 2));
  const auto sumsAt = [&](size_t index) -> Sums& { return channels[index / run % channels.size()]; };
  const double share = static_cast<double>(channels.size()) / static_cast<double>(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    sumsAt(i).from += values[i] * share;
    sumsAt(i).to += targets[i] * share;
  }
  for (size_t i = 0; i < values.size(); ++i) {
    Sums& sums = sumsAt(i);
    values[i] -= sums.from;
    sums.squares += values[i] * values[i];
    sums.products += values[i] * (targets[i] - sums.to);
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const Sums& sums = sumsAt(i);
    values[i] = sums.to + (sums.squares > 0 ? values[i] * sums.products / sums.squares : 0);
  }
  return castTensor(tensorOf(DType::Float64, from.shape(), values), from.dtype());
}

/// Whether the values show that a batch norm made one of the other.
bool isNormalized(const Tensor& raw, const Tensor& result) {
  // A line fits any two points.
  constexpr int64_t kLeastEvidence = 4;
  constexpr double kHalfRounding = 0.02;
  // A fit to zeros gives the channels' means, which any tensor explains.
  const auto errorOfFit = [&](const Tensor& from) {
    return measureDifference(result, fitByChannel(from, result), {}).distance;
  };
  return raw && result && isFloat(raw.dtype()) && std::cmp_greater_equal(raw.size(), kLeastEvidence * raw.shape()[1]) &&
         !haveSameBits(raw, result) &&
         errorOfFit(raw) < kHalfRounding * errorOfFit(Tensor::zeros(raw.dtype(), raw.shape()));
}

/// A module that has no layer, by the nearest module around it that has, and the rest of its path.
using Address = std::pair<ModuleId, std::string>;

/// What a network would call the batch norm after the convolution of that name.
std::vector<std::string> normNamesAfter(const std::string& name) {
  constexpr size_t kLongestIndex = 9;
  const size_t start = name.rfind('.') + 1;
  const std::string parent = name.substr(0, start);
  const std::string own = name.substr(start);
  if (isNumber(own)) return {concat(parent, own.size() > kLongestIndex ? 0 : std::stoi(own) + 1)};
  const std::string digits = own.substr(own.find_last_not_of("0123456789") + 1);
  const size_t word = lowerCase(own).find("conv");
  std::vector<std::string> names;
  for (const char* norm : {"bn", "norm", "batchnorm", "batch_norm", "normalization"}) {
    if (word != std::string::npos) names.push_back(parent + std::string(own).replace(word, 4, norm));
    names.push_back(concat(parent, norm, digits));
  }
  return names;
}

class Folding {
 public:
  Folding(const Gauge& gauge, const ModuleTree& tree, std::vector<Hook>& hooks)
      : gauge_(gauge), side_(gauge.side()), tree_(tree), hooks_(hooks) {
    for (Hook& hook : hooks) {
      if (!hook.path.isKnown()) {
        layerless_.emplace(Address{hook.path.module, hook.path.rest}, &hook);
      } else if (hook.node != kNoId) {
        placed_[hook.node].push_back(&hook);
      }
    }
  }

  void settle(const ModuleTree::Step& step) {
    const NodeId id = step.layer->result;
    const Convolution convolution = describe(step);
    Hook* const own = convolution.own;
    const Tensor raw = own != nullptr ? arrangedAs(side_, id, own->tensor) : Tensor();
    // The newer exporter has named the layer after the batch norm.
    if (own != nullptr && !own->path.isKnown() && !placed_[id].empty() && step.module != ModuleTree::kRoot) {
      if (!gauge_.likenessOf(id, own->tensor).agrees) leaveOut(*own, id, placed_[id][0]);
      return;
    }
    if (Hook* norm = findNorm(convolution, id, raw)) {
      norm->place(id, gauge_.likenessOf(id, norm->tensor), true);
      if (own != nullptr) leaveOut(*own, id, norm);
      return;
    }
    if (!raw || !convolution.mayBeFolded || !isFloat(raw.dtype())) return;
    const Likeness likeness = gauge_.likenessOf(id, own->tensor);
    const auto isOther = [&](const Hook* hook) { return !haveSameBits(hook->tensor.tensor, own->tensor.tensor); };
    if (likeness.agrees) return own->place(id, likeness, true);
    // Without the batch norm's tensor, only what no scale and shift explain can be a fault.
    if (std::ranges::any_of(placed_[id], isOther) || side_.isAfterQuantization(id) ||
        gauge_.likenessOf(id, {.tensor = fitByChannel(raw, side_.leaf(id, 0).rowMajor())}).agrees) {
      return leaveOut(*own, id, nullptr);
    }
    own->place(id, likeness, true);
    own->tensor.note = "a batch norm may be folded into this layer, but would not explain the difference";
  }

 private:
  struct Convolution {
    Address address;
    /// The hook of the convolution's own module.
    Hook* own = nullptr;
    bool mayBeFolded = false;
  };

  Hook* layerlessAt(const Address& address) const {
    const auto found = layerless_.find(address);
    return found == layerless_.end() ? nullptr : found->second;
  }

  /// The newer exporter keeps the weight's name, and the older one gives a weight that it has changed a number.
  Convolution describe(const ModuleTree::Step& step) {
    constexpr std::string_view kEnding = ".weight";
    const std::string_view weight = step.layer->inputs[1];
    const size_t ending = weight.rfind(kEnding);
    if (ending != std::string_view::npos) {
      const ModulePath path = readModulePath(tree_, ModuleTree::kRoot, weight.substr(0, ending));
      const Address address = {path.module, path.rest};
      if (!path.isKnown() && layerlessAt(address) != nullptr) return {address, layerlessAt(address), true};
    }
    Convolution found{.address = {tree_[step.module].parent, tree_[step.module].name}};
    found.mayBeFolded = ending == std::string_view::npos && shapeOf(side_, step.layer->result).size() > 2;
    for (Hook* hook : placed_[step.layer->result]) {
      if (hook->path.module == step.module && step.module != ModuleTree::kRoot) found.own = hook;
    }
    return found;
  }

  Hook* findNorm(const Convolution& convolution, NodeId id, const Tensor& raw) {
    constexpr size_t kNeighbours = 8;
    const std::vector<NodeId> later = overwritersOf(side_, id);
    // One that equals some other tensor is not this layer's.
    const auto isFree = [&](const Hook* hook) {
      return hook != nullptr && hook != convolution.own && !hook->path.isKnown() && !hook->isFirm &&
             (hook->isOpen() || hook->node == id || std::ranges::count(later, hook->node) > 0);
    };
    std::vector<Hook*> named;
    for (const std::string& name : normNamesAfter(convolution.address.second))
      named.push_back(layerlessAt({convolution.address.first, name}));
    std::vector<Hook*> near = named;
    if (convolution.own != nullptr) {
      const auto next = static_cast<size_t>(convolution.own - hooks_.data()) + 1;
      for (size_t i = next; i < std::min(hooks_.size(), next + kNeighbours); ++i) near.push_back(&hooks_[i]);
      auto sibling = layerless_.lower_bound({convolution.address.first, ""});
      for (size_t i = 0; i < kNeighbours && sibling != layerless_.end(); ++i) near.push_back(sibling++->second);
    }
    for (Hook* hook : near) {
      if (raw && isFree(hook) && (hook->isOpen() || hook->node == id) &&
          isNormalized(raw, arrangedAs(side_, id, hook->tensor)))
        return hook;
    }
    for (Hook* hook : named) {
      if (!convolution.mayBeFolded || !isFree(hook) || !gauge_.likenessOf(id, hook->tensor).fits) continue;
      if (!raw || !haveSameBits(hook->tensor.tensor, convolution.own->tensor.tensor)) return hook;
    }
    return nullptr;
  }

  /// With the hooks of the containers that end in the convolution.
  void leaveOut(Hook& own, NodeId id, const Hook* norm) {
    const std::string ending = norm != nullptr ? concat("; ", norm->tensor.key, " is compared in its place")
                                               : ", so that layer's result is the batch norm's";
    const auto leave = [&](Hook& hook) {
      hook.leaveOut(concat("a batch norm is folded into ", side_.labelOf(id), ending));
      hook.isReplaced = norm != nullptr;
    };
    for (Hook* hook : placed_[id]) {
      if (haveSameBits(hook->tensor.tensor, own.tensor.tensor)) leave(*hook);
    }
    leave(own);
  }

  const Gauge& gauge_;
  const Side& side_;
  const ModuleTree& tree_;
  std::vector<Hook>& hooks_;
  std::map<Address, Hook*> layerless_;
  std::map<NodeId, std::vector<Hook*>> placed_;
};

bool mayHoldNorm(const Side& side, const Layer& layer) {
  if (layer.result == kNoId || layer.inputs.size() < 2 || !hasTensor(side, layer.result)) return false;
  const Shape shape = shapeOf(side, layer.result);
  return shape.size() >= 2 && elementCount(shape) > 0 && std::ranges::any_of(layer.nodes, [&](NodeId id) {
           return is(side.expr(id).op, Family::Convolution) ||
                  (is(side.expr(id).op, Family::Product) && shape.size() == 2);
         });
}

}  // namespace

void placeAtFoldedNorms(const Gauge& gauge, const ModuleTree& tree, std::vector<Hook>& hooks) {
  const Side& side = gauge.side();
  Folding folding(gauge, tree, hooks);
  for (const ModuleTree::Step& step : tree.steps()) {
    if (mayHoldNorm(side, *step.layer)) folding.settle(step);
  }
}

}  // namespace relayscope::compare
