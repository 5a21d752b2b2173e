#include "core/import/onnx/convert/checks.h"

#include <algorithm>

#include "core/ir/call.h"

namespace relayscope::onnx {

Term checked(Term value, Term condition, std::string_view reason) {
  const std::optional<int64_t> holds = condition.knownInteger();
  if (!holds) return call("onnx.require", {value, condition}, {{"reason", reason}});
  require(*holds != 0, reason);
  return value;
}

Term lookUp(Term data, Term indices, int64_t axis) {
  const std::optional<Ints> known = indices.knownIntegers();
  if (known && std::ranges::all_of(*known, [](int64_t index) { return index >= 0; })) {
    return gather(data, indices, axis);
  }
  const Term places = call("onnx.indices", {indices, data}, {{"axis", axis}, {"negative", false}});
  return call("take", {data, places}, {{"axis", axis}});
}

void expectShape(Term term, const Shape& expected, std::string_view role) {
  if (!term || !term.isTyped()) return;
  require(shapesAgree(term.shape(), expected), role, " must have the shape ", expected, ", not ", term.shape());
}

void expectBroadcast(Term term, Term target, std::string_view role) {
  if (!term || !term.isTyped() || !target.isTyped()) return;
  bool fits = term.rank() <= target.rank();
  for (int64_t axis = -1; fits && axis >= -term.rank(); --axis) {
    fits = term.extent(axis) == 1 || extentsAgree(term.extent(axis), target.extent(axis));
  }
  require(fits, role, " has the shape ", term.shape(), ", which does not broadcast to ", target.shape());
}

}  // namespace relayscope::onnx
