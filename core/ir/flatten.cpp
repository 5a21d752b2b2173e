#include "core/ir/flatten.h"

#include "core/base/error.h"
#include "core/base/limits.h"

namespace relayscope {
namespace {

std::vector<Value> valuesFrom(const std::vector<Type>& types, std::vector<Tensor>::const_iterator& next) {
  std::vector<Value> values;
  for (const Type& type : types) {
    values.push_back(type.isTensor() ? Value(*next++) : Value::tuple(valuesFrom(type.parts(), next)));
  }
  return values;
}

}  // namespace

std::vector<Tensor> flattenValue(const Value& value) {
  std::vector<Tensor> tensors;
  std::vector<const Value*> pending = {&value};
  for (size_t visited = 0; !pending.empty(); ++visited) {
    if (visited > limits::kLiveLocals) fail(ErrorCode::Limit, "a value has more than ", limits::kLiveLocals, " parts");
    const Value& next = *pending.back();
    pending.pop_back();
    if (next.isTensor()) tensors.push_back(next.tensor());
    if (!next.isTuple() && next.kind() != ValueKind::Data) continue;
    for (auto field = next.fields().rbegin(); field != next.fields().rend(); ++field) pending.push_back(&*field);
  }
  return tensors;
}

std::vector<Value> unflattenValues(const std::vector<Type>& types, const std::vector<Tensor>& tensors) {
  auto next = tensors.begin();
  return valuesFrom(types, next);
}

}  // namespace relayscope
