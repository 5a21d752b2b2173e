// Finds the values that a model would ignore, since it holds constants in their place.
#include <algorithm>

#include "wasm/bindings/marshal.h"
#include "wasm/bindings/model.h"

namespace relayscope::bindings {
namespace {

val contradictedConstants(const ModelHandle& handle, const Record& record) {
  return guarded([&] {
    std::vector<std::string> names;
    for (const auto& [name, value] : record.entries) {
      if (handle.model().contradictsConstant(name, value)) names.push_back(name);
    }
    return stringsOf(names);
  });
}

/// A constant that was folded into attributes is still a node, but none reads it.
val isRead(const ModelHandle& handle, const std::string& name) {
  return guarded([&] {
    const Program& program = handle.model().program();
    const NodeId id = handle.model().findNode(name);
    const auto reads = [&](const Program::Node& node) { return std::ranges::count(node.arguments, id) > 0; };
    return val(std::ranges::any_of(program.nodes, reads) ||
               std::ranges::count(program.blocks, id, &Program::Block::result) > 0);
  });
}

}  // namespace

EMSCRIPTEN_BINDINGS(constants) {
  emscripten::function("contradictedConstants", &contradictedConstants);
  emscripten::function("isRead", &isRead);
}

}  // namespace relayscope::bindings
