// Finds the layers of a float32 model that can be put back into a model that was converted from it.
//
// The tensors that both models have cut the float32 model into stretches, such as a Conv with the BatchNormalization
// and Relu that were folded into it. A stretch is restored whole.
#include <algorithm>

#include "core/base/error.h"
#include "core/export/onnx/mixed/counterparts.h"
#include "core/export/onnx/mixed/graft.h"
#include "core/export/onnx/mixed/mixer.h"

namespace relayscope::to_onnx {
namespace {

class RestoringMixer final : public Mixer {
 public:
  RestoringMixer(File source, File converted);

  File mix(const NameSet& keep) override;
  Names excluded(const NameSet& keep) const override;

 private:
  /// The narrowest dtype that a node of the converted model, or one inside it, reads in place of float32.
  DType narrowestIn(const Node& node, const Flow& flow) const;
  DType narrowestInside(const Node& node, const Flow& flow) const;
  /// The nodes that are joined to `first` by tensors without a counterpart.
  Nodes stretchOf(const Node& first, std::unordered_set<const void*>& seen) const;
  void judge(const Nodes& stretch);
  bool canConvert(const std::string& ours) const;
  Nodes nodesToRestore(const NameSet& keep) const;

  const File converted_;
  const Flow theirs_;
  const Counterparts counterparts_;
  /// Those that can be restored.
  std::vector<Nodes> stretches_;
};

RestoringMixer::RestoringMixer(File source, File converted)
    : Mixer(std::move(source), DType::Float32),
      converted_(std::move(converted)),
      theirs_(converted_, converted_.graph),
      counterparts_(source_.graph, flow_, converted_.graph, theirs_) {
  for (const Node& node : converted_.graph.nodes) dtype_ = std::min(dtype_, narrowestIn(node, theirs_));
  if (dtype_ == DType::Float32) {
    fail(ErrorCode::Argument,
         "the other model has no layer in float16, bfloat16 or 8-bit integers that is in float32 here");
  }
  std::unordered_set<const void*> seen;
  for (const Node& node : source_.graph.nodes) {
    const auto isKnown = [&](const std::string& output) { return flow_[output].isLive || counterparts_.find(output); };
    if (!seen.contains(&node) && std::ranges::any_of(node.outputs, isKnown)) judge(stretchOf(node, seen));
  }
}

DType RestoringMixer::narrowestIn(const Node& node, const Flow& flow) const {
  DType narrowest = narrowestInside(node, flow);
  for (const std::string& input : node.inputs) {
    const Use& use = flow[input];
    if (!use.type.isTensor() || flow_[input].has(use.type.dtype())) continue;
    if (isEightBit(use)) return DType::Int8;
    if (isHalfPrecision(use)) narrowest = std::min(narrowest, use.type.dtype());
  }
  return narrowest;
}

DType RestoringMixer::narrowestInside(const Node& node, const Flow& flow) const {
  DType narrowest = DType::Float32;
  for (const Attribute& attribute : node.attributes) {
    for (const Graph& graph : attribute.graphs) {
      const Flow inside(converted_, graph, &flow);
      for (const Node& inner : graph.nodes) narrowest = std::min(narrowest, narrowestIn(inner, inside));
    }
  }
  return narrowest;
}

Nodes RestoringMixer::stretchOf(const Node& first, std::unordered_set<const void*>& seen) const {
  Nodes nodes;
  const auto add = [&](const Node* node) {
    if (node != nullptr && seen.insert(node).second) nodes.push_back(node);
  };
  add(&first);
  for (size_t i = 0; i < nodes.size(); ++i) {
    Names tensors = tensorsReadBy(*nodes[i]);
    if (readsShape(*nodes[i])) continue;
    tensors.insert(tensors.end(), nodes[i]->outputs.begin(), nodes[i]->outputs.end());
    for (const std::string& tensor : tensors) {
      const Use& use = flow_[tensor];
      if (!use.isLive || counterparts_.find(tensor) != nullptr) continue;
      add(use.maker);
      for (const Node* reader : use.readers) {
        if (!readsShape(*reader)) add(reader);
      }
    }
  }
  std::ranges::sort(nodes);
  return nodes;
}

void RestoringMixer::judge(const Nodes& stretch) {
  NameSet ourSources;
  NameSet visited;
  Names open;
  const char* reason = nullptr;
  for (const Node* node : stretch) {
    for (const std::string& input : tensorsReadBy(*node)) {
      const bool isOwn = std::ranges::binary_search(stretch, flow_[input].maker);
      if (counterparts_.find(input) != nullptr && !isOwn) ourSources.insert(input);
      if (!canConvert(input)) reason = "the scale of a tensor that it reads cannot be found in the other model";
    }
    for (const std::string& output : node->outputs) {
      if (const std::string* origin = counterparts_.find(output)) open.push_back(*origin);
      if (!canConvert(output)) reason = "the scale of its result cannot be found in the other model";
    }
  }
  bool isReduced = false;
  while (!open.empty()) {
    const Node* maker = theirs_[open.back()].maker;
    open.pop_back();
    if (maker == nullptr || readsShape(*maker)) continue;
    isReduced |= counterparts_.isReduced(*maker) || narrowestInside(*maker, theirs_) != DType::Float32;
    for (const std::string& input : tensorsReadBy(*maker)) {
      const std::string* owner = counterparts_.ownerOf(input);
      if (owner == nullptr && visited.insert(input).second) open.push_back(input);
      // Names that an exporter has counted out can be the same by chance.
      if (owner != nullptr && flow_[*owner].isLive && flow_[*owner].isFloat32() && !ourSources.contains(*owner) &&
          !std::ranges::binary_search(stretch, flow_[*owner].maker)) {
        reason = "the other model computes its result from other tensors";
      }
    }
  }
  if (!isReduced || std::ranges::none_of(stretch, [&](const Node* node) { return flow_.touchesFloat32(*node); }))
    return;
  if (reason == nullptr) {
    addUnit(stretch, flow_);
    stretches_.push_back(stretch);
    return;
  }
  for (const Node* node : stretch) addFixed(*node, reason);
}

bool RestoringMixer::canConvert(const std::string& ours) const {
  const std::string* origin = counterparts_.find(ours);
  // An input without a counterpart has no value in the other model.
  if (origin == nullptr) return flow_[ours].maker != nullptr || !flow_[ours].isLive;
  return !flow_[ours].isFloat32() || !isEightBit(theirs_[*origin]) || !scalingOf(*origin, theirs_).inputs.empty();
}

Nodes RestoringMixer::nodesToRestore(const NameSet& keep) const {
  Nodes nodes;
  for (const Nodes& stretch : stretches_) {
    if (std::ranges::any_of(stretch, [&](const Node* node) { return keep.contains(node->layer); })) {
      nodes.insert(nodes.end(), stretch.begin(), stretch.end());
    }
  }
  return nodes;
}

Names RestoringMixer::excluded(const NameSet& keep) const {
  Names names;
  for (const Node* node : nodesToRestore(keep)) {
    if (!node->name.empty()) names.push_back(node->name);
  }
  return names;
}

File RestoringMixer::mix(const NameSet& keep) {
  File file = converted_;
  const Nodes restored = nodesToRestore(keep);
  if (restored.empty()) return file;
  if (file.irVersion < kFirstIrWithDefaults) file = withoutDefaults(std::move(file));
  graft({source_, flow_, converted_, theirs_, counterparts_}, restored, file);
  return file;
}

}  // namespace

std::unique_ptr<Mixer> restoringMixer(File source, File converted) {
  return std::make_unique<RestoringMixer>(std::move(source), std::move(converted));
}

}  // namespace relayscope::to_onnx
