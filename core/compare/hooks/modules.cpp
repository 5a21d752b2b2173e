#include "core/compare/hooks/modules.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

namespace relayscope::compare {
namespace {

constexpr int64_t kUnread = INT64_MAX;

/// PyTorch's older exporter names each node after its module, from a slash on.
bool isFromTorchScript(const Layer& layer) { return layer.name.starts_with('/'); }

/// The folders in other exporters' names are no modules.
std::string_view modulePathOf(const Layer& layer) {
  return isFromTorchScript(layer) || layer.name.find('/') == std::string::npos ? layer.scope : std::string_view();
}

/// A quantiser adds such layers after the export, so no module returned their results.
bool changesScale(const Layer& layer) {
  return layer.op == "QuantizeLinear" || layer.op == "DequantizeLinear" || layer.op == "DynamicQuantizeLinear";
}

/// Whether it reads a tensor that is named after its module, as weights are.
bool hasOwnWeight(const Layer& layer) {
  const std::string prefix = layer.scope + '.';
  return std::ranges::any_of(layer.inputs, [&](const std::string& name) { return name.starts_with(prefix); });
}

}  // namespace

std::vector<std::string> partsOf(std::string_view path) {
  constexpr size_t kDeepest = 64;
  std::vector<std::string> parts;
  for (size_t start = 0; start < path.size();) {
    const size_t end = parts.size() < kDeepest ? std::min(path.find_first_of("./", start), path.size()) : path.size();
    if (end > start) parts.emplace_back(path.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

bool isNumber(std::string_view part) {
  return !part.empty() && part.find_first_not_of("0123456789") == std::string_view::npos;
}

ModuleTree::ModuleTree(const Side& side) : side_(side) {
  uint32_t place = 0;
  for (const Layer& layer : side.model().layers().all()) {
    if (layer.parent != nullptr || changesScale(layer)) continue;
    const bool isConstant =
        layer.result != kNoId && (side.isParameter(layer.result) || side.plan().precomputed[layer.result] ||
                                  side.expr(layer.result).kind == ExprKind::Constant);
    steps_.push_back({&layer, add(modulePathOf(layer)), place, isConstant, {}});
    place += isConstant ? 0 : 1;
  }
  if (!hasModules()) return;
  joinRepeatedCalls();
  for (uint32_t index = 0; index < steps_.size(); ++index) {
    for (ModuleId id = steps_[index].module; id != kNoId; id = modules_[id].parent) modules_[id].steps.push_back(index);
  }
  findReaders();
}

ModuleId ModuleTree::add(std::string_view path) {
  ModuleId id = kRoot;
  for (const std::string& part : partsOf(path)) {
    const auto [child, isNew] = modules_[id].children.try_emplace(part, static_cast<ModuleId>(modules_.size()));
    const ModuleId parent = std::exchange(id, child->second);
    if (isNew) modules_.push_back({.name = part, .parent = parent, .depth = modules_[parent].depth + 1});
  }
  return id;
}

ModuleId ModuleTree::childOf(ModuleId id, std::string_view name) const {
  const auto child = modules_[id].children.find(name);
  return child == modules_[id].children.end() ? kNoId : child->second;
}

/// The older exporter calls the second call of relu "relu_1". A module may have such a name of its own, which shows in
/// its weights, its children or its operators.
void ModuleTree::joinRepeatedCalls() {
  std::set<std::pair<ModuleId, std::string_view>> operators;
  std::set<ModuleId> distinct;
  for (const Step& step : steps_) {
    operators.emplace(step.module, step.layer->op);
    if (!modules_[step.module].children.empty() || hasOwnWeight(*step.layer)) distinct.insert(step.module);
  }
  std::set<ModuleId> emptied;
  std::set<ModuleId> kept;
  for (Step& step : steps_) {
    const std::string_view name = modules_[step.module].name;
    const size_t mark = name.rfind('_');
    if (mark == std::string_view::npos || !isNumber(name.substr(mark + 1))) continue;
    const ModuleId first = childOf(modules_[step.module].parent, name.substr(0, mark));
    const bool repeats = isFromTorchScript(*step.layer) && !distinct.contains(step.module) &&
                         operators.contains({first, step.layer->op});
    (repeats ? emptied : kept).insert(step.module);
    if (repeats) step.module = first;
  }
  for (const ModuleId id : emptied) {
    if (!kept.contains(id)) modules_[modules_[id].parent].children.erase(modules_[id].name);
  }
}

uint32_t ModuleTree::sharedDepth(ModuleId left, ModuleId right) const {
  while (left != right) {
    ModuleId& deeper = modules_[left].depth > modules_[right].depth ? left : right;
    deeper = modules_[deeper].parent;
  }
  return modules_[left].depth;
}

void ModuleTree::findReaders() {
  std::map<std::string_view, std::pair<Step*, size_t>> makers;
  std::map<const Layer*, ModuleId> moduleOf;
  for (Step& step : steps_) {
    moduleOf[step.layer] = step.module;
    step.reach.resize(step.layer->outputs.size(), kUnread);
    for (size_t i = 0; i < step.reach.size(); ++i) makers[step.layer->outputs[i]] = {&step, i};
  }
  for (const Layer& layer : side_.model().layers().all()) {
    const Layer* outermost = &layer;
    while (outermost->parent != nullptr) outermost = outermost->parent;
    const auto reader = moduleOf.find(outermost);
    for (const std::string& input : layer.inputs) {
      const auto maker = makers.find(input);
      if (maker == makers.end()) continue;
      if (reader == moduleOf.end()) {
        // Whoever reads a quantised form reads the tensor.
        for (const std::string& output : layer.outputs) makers.emplace(output, maker->second);
        break;
      }
      const auto [step, output] = maker->second;
      step->reach[output] = std::min<int64_t>(step->reach[output], sharedDepth(step->module, reader->second));
    }
  }
  for (const std::string& name : side_.plan().program().module.outputNames) {
    if (const auto maker = makers.find(name); maker != makers.end())
      maker->second.first->reach[maker->second.second] = -1;
  }
}

std::vector<uint32_t> ModuleTree::innerEnds(std::span<const uint32_t> stretch) const {
  std::vector<uint32_t> work;
  std::ranges::copy_if(stretch, std::back_inserter(work), [&](uint32_t index) { return !steps_[index].isConstant; });
  if (work.empty()) return {};
  const auto isAlike = [&](size_t left, size_t right) {
    const Step& one = steps_[work[left]];
    const Step& other = steps_[work[right]];
    return one.module == other.module && one.layer->op == other.layer->op;
  };
  // The shortest period, by the longest border of each prefix.
  std::vector<size_t> borders(work.size());
  for (size_t i = 1; i < work.size(); ++i) {
    size_t border = borders[i - 1];
    while (border > 0 && !isAlike(i, border)) border = borders[border - 1];
    borders[i] = border + (isAlike(i, border) ? 1 : 0);
  }
  const size_t period = work.size() - borders.back();
  std::vector<uint32_t> ends;
  for (size_t end = period; work.size() % period == 0 && end < work.size(); end += period)
    ends.push_back(work[end - 1]);
  return ends;
}

std::vector<ModuleResult> ModuleTree::resultsOf(ModuleId id) const {
  const std::span<const uint32_t> all = modules_[id].steps;
  std::vector<ModuleResult> results;
  std::map<std::tuple<ModuleId, std::string_view, size_t>, uint32_t> roles;
  const auto follows = [&](const Step& earlier, const Step& later) {
    return later.place == earlier.place + (earlier.isConstant ? 0 : 1);
  };
  uint32_t stretch = 0;
  for (size_t start = 0, end = 1; start < all.size(); start = end++, ++stretch) {
    while (end < all.size() && follows(steps_[all[end - 1]], steps_[all[end]])) ++end;
    const std::vector<uint32_t> ends =
        id == kRoot ? std::vector<uint32_t>() : innerEnds(all.subspan(start, end - start));
    for (const uint32_t index : all.subspan(start, end - start)) {
      const Step& step = steps_[index];
      if (step.layer->results.size() != step.reach.size()) continue;
      for (size_t output = 0; output < step.reach.size(); ++output) {
        const NodeId node = step.layer->results[output];
        const bool leaves = step.reach[output] < modules_[id].depth;
        if ((!leaves && !std::ranges::binary_search(ends, index)) || side_.isParameter(node)) continue;
        const auto role = roles.try_emplace({step.module, step.layer->op, output}, static_cast<uint32_t>(roles.size()));
        results.push_back({node, role.first->second, stretch, leaves});
      }
    }
  }
  return results;
}

std::vector<NodeId> ModuleTree::tensorsIn(ModuleId id) const {
  std::set<NodeId> nodes;
  for (const uint32_t index : modules_[id].steps) {
    const Layer& layer = *steps_[index].layer;
    nodes.insert(layer.results.begin(), layer.results.end());
    for (const std::string& name : layer.inputs) {
      const std::optional<Target> input = side_.model().names().tryFind(name);
      if (input && input->fields.empty()) nodes.insert(input->node);
    }
  }
  return {nodes.begin(), nodes.end()};
}

}  // namespace relayscope::compare
