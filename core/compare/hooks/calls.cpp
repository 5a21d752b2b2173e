// Chooses among the tensors that a module returned. Values alone could choose a call that hides a fault, so a file is
// held to one rule: it keeps each module's last call, or its first, or it numbers them.
#include <algorithm>
#include <set>

#include "core/compare/hooks/hook.h"

namespace relayscope::compare {
namespace {

using Results = std::vector<ModuleResult>;

/// A module, and the hooks that name it.
struct Hooked {
  Results results;
  std::vector<Hook*> hooks;
};

struct Choice {
  NodeId node = kNoId;
  Likeness likeness{};
};

/// For each thing that the module returns, the nodes of its first stretch of layers, or of its last.
std::vector<NodeId> nodesOfCall(const Results& results, bool isFirst) {
  std::map<uint32_t, uint32_t> stretches;
  for (const ModuleResult& result : results) {
    if (!isFirst || !stretches.contains(result.role)) stretches[result.role] = result.stretch;
  }
  std::vector<NodeId> nodes;
  for (const ModuleResult& result : results) {
    if (result.stretch == stretches[result.role] && (isFirst || result.leaves)) nodes.push_back(result.node);
  }
  return nodes;
}

/// The one that the tensor plainly resembles, and otherwise the last that fits.
Choice choose(const Gauge& gauge, const std::vector<NodeId>& nodes, const Hook& hook) {
  constexpr double kPlainly = 0.5;
  Choice best;
  for (auto node = nodes.rbegin(); node != nodes.rend() && !best.likeness.agrees; ++node) {
    const Likeness likeness = gauge.likenessOf(*node, hook.tensor);
    if (likeness.fits && (best.node == kNoId || likeness.distance < kPlainly * best.likeness.distance))
      best = {*node, likeness};
  }
  return best;
}

bool isPlain(const Hooked& module) { return module.hooks.size() == 1 && !module.hooks[0]->path.number; }

bool keepsFirstCalls(const Gauge& gauge, const std::map<ModuleId, Hooked>& modules) {
  // After a fault nothing agrees, and a mere likeness must not outvote what came before.
  int64_t agreeing = 0;
  int64_t resembling = 0;
  for (const auto& [id, module] : modules) {
    const std::vector<NodeId> firsts = nodesOfCall(module.results, true);
    const std::vector<NodeId> lasts = nodesOfCall(module.results, false);
    if (!isPlain(module) || firsts == lasts) continue;
    const Likeness first = choose(gauge, firsts, *module.hooks[0]).likeness;
    const Likeness last = choose(gauge, lasts, *module.hooks[0]).likeness;
    agreeing += int{first.agrees} - int{last.agrees};
    resembling += int{2 * first.distance < last.distance} - int{2 * last.distance < first.distance};
    resembling += int{first.fits} - int{last.fits};
  }
  return agreeing != 0 ? agreeing > 0 : resembling > 0;
}

/// An exporter merges reshapes, and drops a field that nothing reads. Otherwise a wrong shape is a fault.
bool isShapeAtFault(const Side& side, NodeId id, const Hook& hook) {
  const Tensor& theirs = hook.tensor.tensor;
  return std::cmp_not_equal(elementCount(shapeOf(side, id)), theirs.size()) &&
         isFloat(side.leaf(id, 0).dtype()) == isFloat(theirs.dtype());
}

void placeByName(const Gauge& gauge, const std::vector<NodeId>& nodes, Hook& hook) {
  const Side& side = gauge.side();
  const Choice choice = choose(gauge, nodes, hook);
  const auto missing = std::ranges::find_if(nodes, [&](NodeId id) { return !hasTensor(side, id); });
  if (!choice.likeness.agrees && missing != nodes.end()) {
    hook.leaveOut(concat(side.labelOf(*missing), " was not run, or not kept"));
  } else if (choice.node != kNoId) {
    hook.place(choice.node, choice.likeness, true);
  } else if (nodes.size() == 1 && isShapeAtFault(side, nodes[0], hook)) {
    hook.place(nodes[0], {}, true);
  }
}

/// False unless the file has a number for each call of a module that returns one tensor.
bool placeByNumber(const Gauge& gauge, const Hooked& module, bool isAllNumbered) {
  const Results& results = module.results;
  std::map<std::optional<uint64_t>, Hook*> numbered;
  for (Hook* hook : module.hooks) {
    if (hook->path.hasField || !numbered.emplace(hook->path.number, hook).second) return false;
  }
  const auto hasFirstRole = [](const ModuleResult& result) { return result.role == 0; };
  if (numbered.size() != results.size() || !std::ranges::all_of(results, hasFirstRole)) return false;
  // These may be the fields of one call, in any order.
  if (results.size() > 1 && results[0].stretch == results.back().stretch && results[0].leaves) return false;
  if (results.size() == 1 && numbered.begin()->first != 0U && !isAllNumbered) return false;
  size_t call = 0;
  for (const auto& [number, hook] : numbered) placeByName(gauge, {results[call++].node}, *hook);
  return true;
}

/// For fields, and for calls whose numbers do not tell. Each result goes to the hook that is most like it.
void placeByValue(const Gauge& gauge, const Hooked& module) {
  const Side& side = gauge.side();
  constexpr size_t kLastFew = 8;
  std::vector<NodeId> nodes;
  for (const ModuleResult& result : module.results) nodes.push_back(result.node);
  const bool isWhole = std::ranges::all_of(nodes, [&](NodeId id) { return hasTensor(side, id); });
  Lookalikes lookalikes(side, nodes);
  std::vector<std::pair<Choice, Hook*>> choices;
  size_t leastSkipped = SIZE_MAX;
  for (auto hook = module.hooks.rbegin(); hook != module.hooks.rend(); ++hook) {
    choices.emplace_back(choose(gauge, lookalikes.of((*hook)->tensor), **hook), *hook);
    leastSkipped = std::min(leastSkipped, (*hook)->path.skipped);
  }
  std::stable_sort(choices.begin(), choices.end(), [](const auto& left, const auto& right) {
    return left.first.likeness.distance < right.first.likeness.distance;
  });
  std::set<NodeId> taken;
  for (auto& [choice, hook] : choices) {
    if (!choice.likeness.agrees && (!isWhole || hook->path.skipped > leastSkipped)) continue;
    if (!choice.likeness.agrees && (choice.node == kNoId || taken.contains(choice.node))) {
      std::vector<NodeId> free;
      for (auto node = nodes.rbegin(); node != nodes.rend() && free.size() < kLastFew; ++node) {
        if (!taken.contains(*node)) free.insert(free.begin(), *node);
      }
      choice = choose(gauge, free, *hook);
    }
    if (choice.node == kNoId) continue;
    hook->place(choice.node, choice.likeness, false);
    taken.insert(choice.node);
  }
}

void noteCalls(const Hooked& module) {
  std::map<uint32_t, size_t> counts;
  std::map<NodeId, std::pair<uint32_t, size_t>> calls;
  for (const ModuleResult& result : module.results) calls[result.node] = {result.role, ++counts[result.role]};
  for (Hook* hook : module.hooks) {
    const auto call = calls.find(hook->node);
    if (call == calls.end() || counts[call->second.first] == 1) continue;
    hook->tensor.note = concat(hook->tensor.key, " is taken for result ", call->second.second, " of its module's ",
                               counts[call->second.first]);
  }
}

}  // namespace

void placeAtCalls(const Gauge& gauge, const ModuleTree& tree, std::vector<Hook>& hooks) {
  std::map<ModuleId, Hooked> modules;
  bool isAllNumbered = true;
  for (Hook& hook : hooks) {
    if (!hook.path.isKnown()) continue;
    modules[hook.path.module].hooks.push_back(&hook);
    isAllNumbered = isAllNumbered && hook.path.number;
  }
  for (auto& [id, module] : modules) module.results = tree.resultsOf(id);
  const bool isFirst = keepsFirstCalls(gauge, modules);
  for (const auto& [id, module] : modules) {
    if (isPlain(module)) {
      placeByName(gauge, nodesOfCall(module.results, isFirst), *module.hooks[0]);
    } else if (!placeByNumber(gauge, module, isAllNumbered)) {
      placeByValue(gauge, module);
    }
    noteCalls(module);
  }
}

}  // namespace relayscope::compare
