#include "core/compare/matching/their_graph.h"

#include <algorithm>

#include "core/base/suggest.h"
#include "core/ir/equality.h"

namespace relayscope::compare {
namespace {

/// Turns the names of a dump's inputs into its nodes. Several may have one name, as every reshape does.
class InputResolver {
 public:
  /// A dump lists its nodes depth first, so the inputs that nothing has read yet are the last to have been listed.
  void resolve(const DumpNode& node, std::vector<size_t>& inputs, std::vector<size_t>& possible) {
    constexpr size_t kMostNamesakes = 16;
    for (auto name = node.inputs.rbegin(); name != node.inputs.rend(); ++name) {
      const auto found = byName_.find(*name);
      if (found == byName_.end())
        fail(ErrorCode::File, "in the dump's graph, ", node.name, " reads ", *name, ", which does not come before it");
      const std::vector<size_t>& namesakes = found->second;
      const bool isUnread = !unread_.empty() && std::ranges::binary_search(namesakes, unread_.back());
      if (isUnread || namesakes.size() == 1) inputs.push_back(isUnread ? unread_.back() : namesakes[0]);
      if (isUnread) unread_.pop_back();
      if (namesakes.size() == 1) continue;
      possible.insert(possible.end(),
                      namesakes.end() - static_cast<ptrdiff_t>(std::min(namesakes.size(), kMostNamesakes)),
                      namesakes.end());
    }
  }

  void add(const DumpNode& node, size_t index) {
    byName_[node.name].push_back(index);
    // Parameters are listed first, or where they are first read.
    if (!node.function.empty()) unread_.push_back(index);
  }

 private:
  std::map<std::string, std::vector<size_t>> byName_;
  std::vector<size_t> unread_;
};

/// The compiler calls its constants p0, p1 and so on, whatever a parameter of that name holds.
bool looksLikeConstant(const std::string& name) {
  return name.size() > 1 && name[0] == 'p' && name.find_first_not_of("0123456789", 1) == std::string::npos;
}

NodeId findParameter(const Side& ours, const DumpNode& node) {
  const std::optional<Target> target = ours.model().names().tryFind(node.name);
  if (!target || ours.expr(target->node).kind != ExprKind::Var || !ours.has(target->node)) return kNoId;
  const bool isOther =
      looksLikeConstant(node.name) && !haveSameBits(ours.leaf(target->node, 0), node.outputs[0].tensor);
  return isOther ? kNoId : target->node;
}

/// For inputs that the dump calls something else: ours with the same values, or else the only one of that type.
NodeId findInputLike(const Side& ours, const TheirNode& entry) {
  std::vector<NodeId> alike;
  for (const NodeId id : ours.plan().program().parameters) {
    if (!ours.has(id) || !(ours.value(id).type() == entry.type)) continue;
    if (haveSameBits(ours.leaf(id, 0), entry.result.tensor)) return id;
    alike.push_back(id);
  }
  return alike.size() == 1 ? alike[0] : kNoId;
}

void applyRenaming(const Side& ours, const NameRules& rules, const std::vector<std::string>& names,
                   std::vector<TheirNode>& graph) {
  for (const auto& [key, name] : rules.rename) {
    size_t index = 0;
    while (index < graph.size() && names[index] != key && graph[index].result.key != key) ++index;
    if (index == graph.size())
      fail(ErrorCode::Name, "rename has \"", key, "\", but the dump has no such node", didYouMean(key, names));
    graph[index].node = ours.model().findNode(name);
  }
}

}  // namespace

std::vector<TheirNode> graphOfDump(const Side& ours, const std::vector<DumpNode>& dump, const NameRules& rules,
                                   Pairing& pairing) {
  std::vector<TheirNode> graph;
  std::vector<std::string> names;
  std::vector<size_t> firstEntries;
  InputResolver resolver;
  const auto entriesOf = [&](const std::vector<size_t>& nodes) {
    std::vector<size_t> indices;
    for (const size_t node : nodes) {
      for (size_t output = 0; output < dump[node].outputs.size(); ++output)
        indices.push_back(firstEntries[node] + output);
    }
    return indices;
  };
  for (const DumpNode& node : dump) {
    std::vector<size_t> inputs;
    std::vector<size_t> possible;
    resolver.resolve(node, inputs, possible);
    resolver.add(node, firstEntries.size());
    firstEntries.push_back(graph.size());
    const bool isParameter = node.function.empty();
    for (const DumpNode::Output& output : node.outputs) {
      names.push_back(node.name);
      TheirNode& entry = graph.emplace_back(TheirNode{.result = {.key = output.key, .tensor = output.tensor},
                                                      .type = output.type,
                                                      .name = node.name,
                                                      .work = isParameter ? Work() : Work::ofKernel(node.function),
                                                      .isParameter = isParameter,
                                                      .isOutput = node.isOutput,
                                                      .inputs = entriesOf(inputs),
                                                      .possibleInputs = entriesOf(possible)});
      if (isParameter) entry.node = findParameter(ours, node);
      if (isParameter && entry.node == kNoId && !looksLikeConstant(node.name)) entry.node = findInputLike(ours, entry);
    }
  }
  applyRenaming(ours, rules, names, graph);
  for (const TheirNode& entry : graph) {
    if (entry.isParameter && entry.node != kNoId && entry.result.tensor) pairing.pairs[entry.node] = {{entry.result}};
  }
  return graph;
}

}  // namespace relayscope::compare
