#include "core/compare/outputs.h"

#include "core/model/ports.h"

namespace relayscope::compare {
namespace {

size_t portCountOf(const Type& type) {
  if (!type.isTuple()) return 1;
  size_t count = 0;
  for (const Type& part : type.parts()) count += portCountOf(part);
  return count;
}

void appendPaths(const Type& type, const std::string& path, std::vector<std::string>& paths) {
  if (type.isTensor()) paths.push_back(path);
  for (size_t i = 0; i < type.parts().size(); ++i) appendPaths(type.parts()[i], concat(path, ".", i), paths);
}

}  // namespace

std::vector<std::string> pathsIn(const Side& side, NodeId id) {
  std::vector<std::string> paths;
  if (side.isListed(id) ? !side.isReadable(id) : !side.has(id)) return paths;
  if (side.typeOf(id).isTensorial()) {
    appendPaths(side.typeOf(id), "", paths);
    return paths;
  }
  try {
    return leafPaths(side.value(id));
  } catch (const Error& error) {
    // It is or holds a function or a mutable cell, which only its value may show.
    if (error.code == ErrorCode::Memory) throw;
    return paths;
  }
}

std::vector<Output> outputsOf(const Side& side) {
  const Program& program = side.plan().program();
  const std::vector<Port> ports = relayscope::outputsOf(side.model());
  std::vector<Output> outputs;
  size_t port = 0;
  for (std::vector<NodeId> pending = {program.mainBlock().result}; !pending.empty();) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (side.expr(id).kind == ExprKind::Tuple) {
      pending.insert(pending.end(), program.nodes[id].arguments.rbegin(), program.nodes[id].arguments.rend());
      continue;
    }
    const size_t count = portCountOf(side.model().deductions()[id].type);
    const auto nameAt = [&](size_t index) { return index < ports.size() ? ports[index].name : side.labelOf(id); };
    // A list, or a value whose type was unknown, is one port however many tensors it holds.
    const std::vector<std::string> paths = pathsIn(side, id);
    const bool isExpanded = !paths.empty() && paths.size() != count;
    for (size_t leaf = 0; leaf < (isExpanded ? paths.size() : count); ++leaf)
      outputs.push_back({isExpanded ? nameAt(port) + paths[leaf] : nameAt(port + leaf), id, leaf});
    port += count;
  }
  return outputs;
}

}  // namespace relayscope::compare
