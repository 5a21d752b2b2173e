#include "core/run/value_outline.h"

#include <algorithm>

#include "core/run/sequence.h"

namespace relayscope {

ValueOutline::ValueOutline(const Value& value)
    : isShowable_(value.isTensor() || value.isTuple() || value.kind() == ValueKind::Data) {
  if (isPacked(value)) length_ = packedLength(value);
  if (!value.isTuple()) return;
  length_ = value.fields().size();
  if (std::ranges::all_of(value.fields(), &Value::isTensor)) return;
  for (const Value& field : value.fields()) isShowable_ &= fields_.emplace_back(field).isShowable_;
}

bool ValueOutline::shows(std::span<const uint32_t> path) const {
  if (path.empty()) return isShowable_;
  if (path[0] >= length_) return false;
  return fields_.empty() ? path.size() == 1 : fields_[path[0]].shows(path.subspan(1));
}

}  // namespace relayscope
