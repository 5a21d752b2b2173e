#include "core/compare/kernels.h"

#include <algorithm>

#include "core/base/suggest.h"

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
      const bool isUnread = !unread_.empty() && std::binary_search(namesakes.begin(), namesakes.end(), unread_.back());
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
NodeId findInputLike(const Side& ours, const Kernel& kernel) {
  std::vector<NodeId> alike;
  for (const NodeId id : ours.plan().program().parameters) {
    if (!ours.has(id) || !(ours.value(id).type() == kernel.type)) continue;
    if (haveSameBits(ours.leaf(id, 0), kernel.result.tensor)) return id;
    alike.push_back(id);
  }
  return alike.size() == 1 ? alike[0] : kNoId;
}

void applyRenaming(const Side& ours, const NameRules& rules, const std::vector<std::string>& names,
                   std::vector<Kernel>& kernels) {
  for (const auto& [key, name] : rules.rename) {
    size_t index = 0;
    while (index < kernels.size() && names[index] != key && kernels[index].result.key != key) ++index;
    if (index == kernels.size())
      fail(ErrorCode::Name, "rename has \"", key, "\", but the dump has no such node", didYouMean(key, names));
    kernels[index].node = ours.model().findNode(name);
  }
}

/// Ours with the same ONNX tensor name.
NodeId findByAlias(const Side& ours, const ExprNode& theirs) {
  for (const std::string& name : theirs.origin.onnxTensors) {
    const std::optional<Target> target = ours.model().names().tryFind(name);
    if (!target || !ours.isListed(target->node) || !ours.typeOf(target->node).isTensor()) continue;
    const std::vector<std::string>& same = ours.expr(target->node).origin.onnxTensors;
    if (std::find(same.begin(), same.end(), name) != same.end()) return target->node;
  }
  return kNoId;
}

NodeId findBySpan(const Side& ours, const Side& theirs, NodeId id) {
  for (const std::string& name : theirs.model().names().aliasesOf(id)) {
    const std::optional<Target> owner = theirs.model().names().tryFind(name);
    if (name.starts_with('%') || !owner || owner->node != id) continue;
    const std::optional<Target> target = ours.model().names().tryFind(name);
    if (target && ours.isListed(target->node) && ours.has(target->node)) return target->node;
  }
  return kNoId;
}

}  // namespace

std::vector<Kernel> kernelsOfDump(const Side& ours, const std::vector<DumpNode>& dump, const NameRules& rules,
                                  Pairing& pairing) {
  std::vector<Kernel> kernels;
  std::vector<std::string> names;
  std::vector<size_t> firstKernels;
  InputResolver resolver;
  const auto kernelsOf = [&](const std::vector<size_t>& nodes) {
    std::vector<size_t> indices;
    for (const size_t node : nodes) {
      for (size_t output = 0; output < dump[node].outputs.size(); ++output)
        indices.push_back(firstKernels[node] + output);
    }
    return indices;
  };
  for (const DumpNode& node : dump) {
    std::vector<size_t> inputs;
    std::vector<size_t> possible;
    resolver.resolve(node, inputs, possible);
    resolver.add(node, firstKernels.size());
    firstKernels.push_back(kernels.size());
    const bool isParameter = node.function.empty();
    for (const DumpNode::Output& output : node.outputs) {
      names.push_back(node.name);
      Kernel& kernel = kernels.emplace_back(Kernel{.result = {.key = output.key, .tensor = output.tensor},
                                                   .type = output.type,
                                                   .name = node.name,
                                                   .work = isParameter ? Work() : Work::ofKernel(node.function),
                                                   .isParameter = isParameter,
                                                   .isOutput = node.isOutput,
                                                   .inputs = kernelsOf(inputs),
                                                   .possibleInputs = kernelsOf(possible)});
      if (isParameter) kernel.node = findParameter(ours, node);
      if (isParameter && kernel.node == kNoId && !looksLikeConstant(node.name))
        kernel.node = findInputLike(ours, kernel);
    }
  }
  applyRenaming(ours, rules, names, kernels);
  for (const Kernel& kernel : kernels) {
    if (kernel.isParameter && kernel.node != kNoId && kernel.result.tensor)
      pairing.pairs[kernel.node] = {{kernel.result}};
  }
  return kernels;
}

std::vector<Kernel> kernelsOfTrace(const Side& ours, const Party& theirs, Pairing& pairing) {
  const Side& side = theirs.side;
  std::vector<Kernel> kernels;
  for (const NodeId id : side.order()) {
    Kernel& kernel =
        kernels.emplace_back(Kernel{.work = Work::of(side.expr(id)), .isParameter = side[id].inputs.empty()});
    for (const NodeId input : side[id].inputs) {
      if (side[input].position < side[id].position) kernel.inputs.push_back(side[input].position);
    }
    if (kernel.isParameter || !side.has(id) || side.typeOf(id).isTuple()) continue;
    kernel.type = side.typeOf(id).isStatic() ? side.typeOf(id) : side.value(id).type();
    if (!kernel.type.isTensor()) continue;
    kernel.result = Counterpart::of(theirs, id);
    kernel.isOutput = side[id].users.empty() || std::ranges::any_of(side[id].users, [&](NodeId user) {
                        return side.expr(user).kind == ExprKind::Tuple && side[user].users.empty();
                      });
    kernel.namesake = findBySpan(ours, side, id);
    // A quantiser drops an activation, and gives its name to the tensor before it.
    const NodeId named = findByAlias(ours, side.expr(id));
    if (named != kNoId && ours[named].afterQuantization == side[id].afterQuantization) kernel.node = named;
  }
  for (const auto& [id, pair] : pairing.pairs) {
    const uint32_t position = side[pair.counterparts[0].node].position;
    if (position != kNoId) kernels[position].node = id;
  }
  return kernels;
}

}  // namespace relayscope::compare
