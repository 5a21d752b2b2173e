#include "core/ir/value.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/base/limits.h"

namespace relayscope {

Value::Compound::Compound(ValueKind kind, uint32_t tag, std::vector<Value> fields)
    : kind(kind), tag(tag), fields(std::move(fields)) {
  if (kind != ValueKind::Tuple) return;
  for (const Value& field : this->fields) {
    if (field.isTuple()) depth = std::max(depth, field.compound_->depth + 1);
    parts += field.isTuple() ? field.compound_->parts : 1;
    if (depth > limits::kNesting || parts > limits::kTypeParts) {
      fail(ErrorCode::Limit, "a tuple is nested more than ", limits::kNesting, " deep or has more than ",
           limits::kTypeParts, " parts");
    }
  }
}

// A list is as deep as it is long, so its cells are released in a loop.
Value::Compound::~Compound() {
  std::vector<Value> pending = std::move(fields);
  while (!pending.empty()) {
    const Value last = std::move(pending.back());
    pending.pop_back();
    if (last.compound_.use_count() != 1) continue;
    for (Value& field : last.compound_->fields) pending.push_back(std::move(field));
  }
}

Value Value::tuple(std::vector<Value> fields) { return compound(ValueKind::Tuple, 0, std::move(fields)); }

Value Value::tuple(const std::vector<Tensor>& fields) {
  return tuple(std::vector<Value>(fields.begin(), fields.end()));
}

Value Value::compound(ValueKind kind, uint32_t tag, std::vector<Value> fields) {
  Value value;
  value.compound_ = std::make_shared<Compound>(kind, tag, std::move(fields));
  return value;
}

const std::vector<Value>& Value::fields() const {
  static const std::vector<Value> none;
  return compound_ ? compound_->fields : none;
}

void Value::assign(Value target) const { compound_->fields[0] = std::move(target); }

Type Value::type() const {
  if (isTensor()) return Type::of(tensor_);
  if (!isTuple()) return {};
  std::vector<Type> types;
  types.reserve(fields().size());
  for (const Value& field : fields()) types.push_back(field.type());
  return Type::tuple(std::move(types));
}

bool Value::hasType(const Type& type) const {
  if (isTensor()) return type.isTensor() && tensor_.dtype() == type.dtype() && tensor_.shape() == type.shape();
  return isTuple() && type.isTuple() &&
         std::equal(fields().begin(), fields().end(), type.parts().begin(), type.parts().end(),
                    [](const Value& field, const Type& part) { return field.hasType(part); });
}

Value Value::rowMajor() const {
  if (isTensor()) return tensor_.rowMajor();
  if (!isTuple()) return *this;
  std::vector<Value> converted;
  converted.reserve(fields().size());
  for (const Value& field : fields()) converted.push_back(field.rowMajor());
  return tuple(std::move(converted));
}

}  // namespace relayscope
