// Attributes that were printed as references to metadata which is not there, recovered from the result's type.
#include "core/import/relay/upgrade/upgrades.h"

namespace relayscope::text {
namespace {

void recoverSplit(WrittenCall& call) {
  const Attribute* written = call.find("indices_or_sections");
  if (written == nullptr || !isUnresolved(*written) || !call.stated.isTuple()) return;
  const std::vector<Type>& pieces = call.stated.parts();
  if (written->kind != Attribute::Kind::List) {
    return call.set("indices_or_sections", Attribute::integer(static_cast<int64_t>(pieces.size())));
  }
  const int64_t axis = call.find("axis") ? call.find("axis")->whole : 0;
  std::vector<int64_t> cuts;
  for (size_t i = 0; i + 1 < pieces.size(); ++i) {
    const Shape& shape = pieces[i].shape();
    const auto rank = static_cast<int64_t>(shape.size());
    if (axis < -rank || axis >= rank) return;
    const int64_t extent = shape[static_cast<size_t>(axis < 0 ? axis + rank : axis)];
    if (extent == kAnyExtent) return;
    cuts.push_back((cuts.empty() ? 0 : cuts.back()) + extent);
  }
  if (cuts.size() == written->items.size()) call.set("indices_or_sections", Attribute::integers(cuts));
}

void recoverShape(WrittenCall& call) {
  if (!call.packed || !call.stated.isTensor() || !call.stated.isStatic()) return;
  call.packed.reset();
  call.set("shape", Attribute::integers(call.stated.shape()));
}

}  // namespace

void recoverAttributes(WrittenCall& call) {
  if (call.name == "split") recoverSplit(call);
  if (call.name == "broadcast_to" || call.name == "collapse_sum_to") recoverShape(call);
}

}  // namespace relayscope::text
