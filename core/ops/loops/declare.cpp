#include "core/ops/loops/declare.h"

namespace relayscope {

void declare(Registry& registry, const Declaration& row) {
  registry.add({.name = row.name,
                .operands = row.operands,
                .traits = row.traits,
                .fusion = row.fusion,
                .attributes = row.attributes,
                .type = row.type,
                .kernel = row.kernel,
                .reads = row.reads,
                .terms = row.terms});
}

void declare(Registry& registry, std::span<const Declaration> rows) {
  for (const Declaration& row : rows) declare(registry, row);
}

}  // namespace relayscope
