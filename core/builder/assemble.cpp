#include "core/builder/assemble.h"

#include <algorithm>
#include <unordered_set>

#include "core/ir/graph.h"
#include "core/ir/node.h"

namespace relayscope::builder {
namespace {

/// A module's nodes, and their copies once those are made.
class Assembly {
 public:
  Assembly(const Arena& arena, Module module) : arena_(arena), module_(std::move(module)) {
    for (const Expr& node : nodesInOrder(module_)) serials_.insert(node->serial);
  }

  /// Output names and side values belong to a model's result, so they are kept only along with it.
  void keepExtras(const Module& source) {
    const HeldExpr* result = arena_.find(*module_.main()->body());
    const uint64_t former = source.main()->body()->serial;
    if (module_.main()->body()->serial == former || (result != nullptr && result->ancestor == former)) {
      module_.outputNames = source.outputNames;
    }
    const std::span<const Expr> had = source.main()->parameters();
    const std::span<const Expr> has = module_.main()->parameters();
    if (serials_.contains(former) && has.size() >= had.size() && std::equal(had.begin(), had.end(), has.begin())) {
      module_.sideValues = source.sideValues;
    }
  }

  Module copy(Warnings& warnings) {
    Module copied = mapNodes(module_, [&](const Expr& node, const std::shared_ptr<ExprNode>& copy) {
      const HeldExpr* record = arena_.find(*node);
      const bool doubles =
          record != nullptr && (serials_.contains(record->original) || serials_.contains(record->ancestor));
      positions_[copy.get()] = entries_.size();
      entries_.push_back({copy, record != nullptr ? record->rank : node->serial, doubles});
      return copy;
    });
    reportDoubles(warnings);
    shareOutNames();
    restoreOrder();
    return copied;
  }

 private:
  struct Entry {
    std::shared_ptr<ExprNode> node;
    uint64_t rank;
    /// Whether it is a rewritten copy of a node that is there too.
    bool doubles;
    bool placed = false;
  };

  void reportDoubles(Warnings& warnings) const {
    std::vector<std::string> doubled;
    for (const Entry& entry : entries_) {
      if (!entry.doubles) continue;
      const Origin& origin = entry.node->origin;
      const std::string name = !origin.names.empty()    ? origin.names[0]
                               : origin.sources.empty() ? ""
                                                        : origin.sources[0].name;
      doubled.push_back(name.empty() ? operationName(*entry.node)
                                     : concat(name, " (", operationName(*entry.node), ")"));
    }
    if (doubled.empty()) return;
    warnings.push_back(concat("the function holds both a node and its rewritten copy, so it computes two of ",
                              listSome(doubled),
                              "; in a mutator, keep what super.visitCall returns, not its argument"));
  }

  /// A name that several nodes brought goes to the last that is no double.
  void shareOutNames() {
    std::unordered_set<std::string> taken;
    const auto isTaken = [&](const std::string& name) { return !taken.insert(name).second; };
    for (const bool doubles : {false, true}) {
      for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
        if (entry->doubles != doubles) continue;
        Origin& origin = entry->node->origin;
        std::erase_if(origin.names, isTaken);
        if (!doubles) continue;
        origin.tensors.clear();
        origin.resultOf.clear();
        origin.span.clear();
        for (SourceNode& source : origin.sources) source.holdsValue = false;
      }
    }
  }

  /// A rewritten node is younger than its neighbours, but must stand where its original did: that is the order of the
  /// lines, and of reads and writes of references. So the copies' serials are dealt out again.
  void restoreOrder() {
    std::vector<uint64_t> serials;
    std::vector<std::pair<uint64_t, size_t>> ranked;
    std::vector<std::vector<size_t>> waiting(entries_.size());
    for (size_t i = 0; i < entries_.size(); ++i) {
      serials.push_back(entries_[i].node->serial);
      ranked.emplace_back(entries_[i].rank, i);
      for (const Expr& child : childrenOf(*entries_[i].node)) waiting[i].push_back(positions_.at(child.get()));
      std::sort(waiting[i].begin(), waiting[i].end(), std::greater());
    }
    positions_.clear();
    std::sort(ranked.begin(), ranked.end());
    auto serial = serials.begin();
    for (const auto& [rank, first] : ranked) {
      for (std::vector<size_t> path = {first}; !path.empty();) {
        const size_t last = path.back();
        if (waiting[last].empty()) {
          if (!std::exchange(entries_[last].placed, true)) entries_[last].node->serial = *serial++;
          path.pop_back();
        } else {
          path.push_back(waiting[last].back());
          waiting[last].pop_back();
        }
      }
    }
  }

  const Arena& arena_;
  Module module_;
  std::unordered_set<uint64_t> serials_;
  std::vector<Entry> entries_;
  ExprMap<size_t> positions_;
};

void reportNamesakes(const ExprNode& main, Warnings& warnings) {
  std::unordered_set<std::string> seen;
  std::vector<std::string> repeated;
  for (const Expr& parameter : main.parameters()) {
    if (!seen.insert(parameter->symbol).second) repeated.push_back(parameter->symbol);
  }
  if (repeated.empty()) return;
  warnings.push_back(concat("more than one parameter is called ", listSome(repeated),
                            "; each call of relay.var makes a variable of its own, whatever its name"));
}

}  // namespace

LoadedModule assemble(const Arena& arena, ExprId function) {
  const SourceModules& sources = arena[function].sources;
  const Module* first = sources.empty() ? nullptr : &sources[0]->module;
  const std::string name = first != nullptr ? first->functions[first->mainIndex].name : "main";
  Module module{.functions = {{name, closed(arena[function].expr)}}};
  addDefinitions(module, sources);
  Assembly assembly(arena, std::move(module));
  if (first != nullptr) assembly.keepExtras(*first);

  LoadedModule loaded;
  for (const auto& source : sources)
    loaded.warnings.insert(loaded.warnings.end(), source->warnings.begin(), source->warnings.end());
  loaded.module = assembly.copy(loaded.warnings);
  for (const GlobalFunction& global : loaded.module.functions) global.function->origin.names.clear();
  reportNamesakes(*loaded.module.main(), loaded.warnings);
  numberNodes(loaded.module);
  return loaded;
}

std::shared_ptr<const SourceModule> define(const Arena& arena,
                                           const std::vector<std::pair<std::string, ExprId>>& functions,
                                           std::vector<DataDefinition> dataTypes) {
  Module module{.dataTypes = std::move(dataTypes), .mainIndex = functions.size() - 1};
  SourceModules sources;
  for (const auto& [name, id] : functions) {
    if (name == "main") module.mainIndex = module.functions.size();
    module.functions.push_back({name, arena[id].expr});
    joinSources(sources, arena[id].sources);
  }
  Expr& main = module.functions[module.mainIndex].function;
  main = closed(main);
  for (const GlobalFunction& global : module.functions) {
    const std::vector<Expr> free = freeVariables(global.function);
    if (free.empty()) continue;
    fail(ErrorCode::Name, "@", global.name, " uses %", free[0]->symbol,
         ", which is not among its parameters; only main may have free variables");
  }
  addDefinitions(module, sources);
  auto source = std::make_shared<SourceModule>();
  source->module = Assembly(arena, std::move(module)).copy(source->warnings);
  inferModule(source->module, indexModule(source->module), {});
  return source;
}

}  // namespace relayscope::builder
