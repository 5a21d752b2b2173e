#include "core/model/layers.h"

#include <algorithm>
#include <map>

#include "core/ir/layer.h"

namespace relayscope {
namespace {

/// What the nodes say of one record.
struct Mention {
  const LayerRecord* record = nullptr;
  NodeId result = kNoId;
  /// The lines without a record that follow it, such as those that a mutator added.
  std::vector<NodeId> followers{};
  Layer* layer = nullptr;
};

/// By serial. The first has no record.
std::map<uint64_t, Mention> findMentions(const Program& program, const NameTable& names) {
  std::map<uint64_t, Mention> mentions = {{0, {}}};
  const auto mention = [&](const LayerRef& record) -> Mention& {
    return mentions.try_emplace(record->serial, Mention{record.get()}).first->second;
  };
  for (const LayerRef& record : program.module.layers) mention(record);
  for (NodeId id = 0; id < program.nodes.size(); ++id) {
    const Origin& origin = program.expr(id).origin;
    if (origin.layer && names.indexOf(id) != kNoId) mention(origin.layer);
    for (const LayerRef& record : origin.resultOf) mention(record).result = program.nodes[id].source;
  }
  uint64_t latest = 0;
  for (const NodeId id : names.listed()) {
    const ExprNode& node = program.expr(id);
    if (node.origin.layer) {
      latest = std::max(latest, node.origin.layer->serial);
    } else if (mentions.size() == 1 || node.kind == ExprKind::Call) {
      mentions[latest].followers.push_back(id);
    }
  }
  return mentions;
}

Layer lineAsLayer(const Program& program, const NameTable& names, NodeId id) {
  Layer layer{.name = names.nameOf(id), .op = operationName(program.expr(id)), .nodes = {id}, .result = id};
  for (const NodeId argument : program.nodes[id].arguments) {
    if (!names.nameOf(argument).empty()) layer.inputs.push_back(names.nameOf(argument));
  }
  layer.outputs = {layer.name};
  layer.results = {id};
  return layer;
}

bool holdsTensor(const ExprNode& node, const std::string& name) {
  return std::ranges::find(node.origin.tensors, name) != node.origin.tensors.end();
}

}  // namespace

NodeId parentOf(const Program& program, NodeId id) {
  do {
    id = program.graph.scopes[program.graph.nodes[id].scope].owner;
  } while (program.expr(id).kind == ExprKind::Let);
  return id;
}

LayerTable::LayerTable(const Program& program, const NameTable& names)
    : program_(program), names_(names), owners_(program.nodes.size()), labels_(program.nodes.size()) {
  addLayers();
  if (fromFile_) addLabels();
}

void LayerTable::addLayers() {
  std::map<uint64_t, Mention> mentions = findMentions(program_, names_);
  fromFile_ = mentions.size() > 1;
  for (auto& [serial, mention] : mentions) {
    if (const LayerRecord* record = mention.record) {
      const auto parent = record->parent ? mentions.find(record->parent->serial) : mentions.end();
      mention.layer =
          &layers_.emplace_back(Layer{record->name, record->op, record->inputs, record->outputs, record->scope,
                                      parent == mentions.end() ? nullptr : parent->second.layer, record->precision});
    }
    for (const NodeId id : mention.followers) owners_[id] = &layers_.emplace_back(lineAsLayer(program_, names_, id));
  }
  for (const NodeId id : names_.listed()) {
    if (const LayerRef& record = program_.expr(id).origin.layer) {
      owners_[id] = mentions[record->serial].layer;
      owners_[id]->nodes.push_back(id);
    } else if (owners_[id] != nullptr) {
      owners_[id]->parent = owners_[parentOf(program_, id)];
    }
  }
  for (const auto& [serial, mention] : mentions) {
    if (mention.layer != nullptr) findResults(*mention.layer, mention.result);
  }
}

void LayerTable::findResults(Layer& layer, NodeId declared) {
  if (declared != kNoId && layer.outputs.size() == 1) layer.results = {declared};
  for (size_t i = 0; layer.outputs.size() > 1 && i < layer.outputs.size(); ++i) {
    const std::string& tensor = layer.outputs[i];
    const std::optional<Target> named = names_.tryFind(tensor);
    const bool isOwn = named && owners_[named->node] == &layer;
    // Another branch may have a tensor of the same name.
    const auto own =
        isOwn ? layer.nodes.end()
              : std::ranges::find_if(layer.nodes, [&](NodeId id) { return holdsTensor(program_.expr(id), tensor); });
    if (own == layer.nodes.end() && !(named && named->fields.empty())) continue;
    layer.results.push_back(own != layer.nodes.end() ? *own : named->node);
    // A layer that is named after one of its outputs selects that one, and not the tuple of them all.
    if (tensor == layer.name) declared = layer.results.back();
  }
  layer.result = declared;
  // Two models that the builder has joined may use one name.
  if (declared != kNoId && !selects(layer.name, declared)) layer.name = names_.nameOf(declared);
}

void LayerTable::addLabels() {
  for (const Layer& layer : layers_) {
    if (layer.result == kNoId || names_.indexOf(layer.result) == kNoId) continue;
    // An Identity after it does not take the value's name from the layer that computes it.
    if (labels_[layer.result] == nullptr || owners_[layer.result] == &layer) labels_[layer.result] = &layer.name;
  }
  for (const NodeId id : names_.listed()) {
    for (const std::string& tensor : program_.expr(id).origin.tensors) {
      if (labels_[id] == nullptr && selects(tensor, id)) labels_[id] = &tensor;
    }
  }
}

bool LayerTable::selects(const std::string& name, NodeId id) const {
  const std::optional<Target> target = names_.tryFind(name);
  return target && target->node == id;
}

bool LayerTable::isResult(NodeId id) const {
  return !fromFile_ || labels_[id] != nullptr || !program_.expr(id).origin.tensors.empty();
}

std::string LayerTable::describe(NodeId id) const {
  return of(id) == nullptr ? nameOf(id) : concat(of(id)->name, " (", of(id)->op, ")");
}

std::string LayerTable::mention(NodeId id) const {
  return of(id) != nullptr && of(id)->result == id ? subject(id) : nameOf(id);
}

std::string LayerTable::subject(NodeId id) const { return fromFile_ ? describe(id) : names_.nameOf(id); }

}  // namespace relayscope
