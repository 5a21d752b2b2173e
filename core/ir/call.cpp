#include "core/ir/call.h"

#include <algorithm>

#include "core/base/limits.h"

namespace relayscope {
namespace {

std::vector<int64_t> integersOf(const Attribute& list, std::string_view name) {
  std::vector<int64_t> values;
  values.reserve(list.items.size());
  for (const Attribute& item : list.items) {
    if (item.kind != Attribute::Kind::Integer) fail(ErrorCode::Attribute, name, " must hold integers, but is ", list);
    values.push_back(item.whole);
  }
  return values;
}

int64_t checkedExtent(int64_t value, std::string_view name, int64_t least) {
  if (value < least) fail(ErrorCode::Attribute, name, " must be at least ", least, ", but is ", value);
  if (value > limits::kExtent) fail(ErrorCode::Limit, name, " must be at most ", limits::kExtent, ", but is ", value);
  return value;
}

}  // namespace

Call::Call(const Operator& op, const Attributes& attributes, std::span<const Type> types, std::span<const Value> values,
           Type result)
    : op_(op), attributes_(attributes), types_(types), values_(values), result_(std::move(result)) {}

const Type& Call::type(size_t operand) const {
  require(operand < count(), "argument ", operand + 1, " is missing");
  return types_[operand];
}

const Type& Call::tensorType(size_t operand) const {
  const Type& found = type(operand);
  require(found.isTensor(), "argument ", operand + 1, " must be a tensor, but is ", found,
          found.isTuple() ? "; take one of its fields, as in %1.0" : "");
  return found;
}

DType Call::dtype(size_t operand) const { return tensorType(operand).dtype(); }
const Shape& Call::shape(size_t operand) const { return tensorType(operand).shape(); }

const Shape& Call::shape(size_t operand, size_t rank) const {
  const Shape& found = shape(operand);
  require(found.size() == rank, "argument ", operand + 1, " must have rank ", rank, ", but its shape is ", found);
  return found;
}

const std::vector<Type>& Call::fieldTypes(size_t operand) const {
  const Type& found = type(operand);
  const std::vector<Type>& fields = found.parts();
  require(found.isTuple() && std::all_of(fields.begin(), fields.end(), [](const Type& t) { return t.isTensor(); }),
          "argument ", operand + 1, " must be a tuple of tensors, but is ", found);
  return fields;
}

DType Call::commonDType(size_t first, size_t second) const {
  require(dtype(first) == dtype(second), "arguments ", first + 1, " and ", second + 1,
          " must have the same dtype, but are ", dtype(first), " and ", dtype(second));
  return dtype(first);
}

const Tensor* Call::known(size_t operand) const {
  consultedValues_ = true;
  return operand < values_.size() && values_[operand].isTensor() ? &values_[operand].tensor() : nullptr;
}

std::vector<Tensor> Call::tensors(size_t operand) const {
  std::vector<Tensor> fields;
  for (const Value& field : value(operand).fields()) fields.push_back(field.tensor());
  return fields;
}

Tensor Call::allocate() const { return Tensor::uninitialized(result_.dtype(), result_.shape()); }

Tensor Call::allocate(size_t field) const {
  return Tensor::uninitialized(result_.parts()[field].dtype(), result_.parts()[field].shape());
}

const Attribute& Call::attribute(std::string_view name) const {
  if (const Attribute* given = findAttribute(attributes_, name)) return *given;
  const AttributeSpec* spec = op_.findSpec(name);
  if (spec == nullptr) fail(ErrorCode::Internal, "the attribute ", name, " is not declared");
  return spec->fallback;
}

const Attribute& Call::present(std::string_view name) const {
  const Attribute& found = attribute(name);
  if (found.isNone()) fail(ErrorCode::Attribute, name, " needs a value, but is None");
  return found;
}

bool Call::has(std::string_view name) const {
  const Attribute& found = attribute(name);
  return !found.isNone() && !(found.kind == Attribute::Kind::String && found.text.empty());
}

bool Call::flag(std::string_view name) const { return present(name).whole != 0; }
int64_t Call::integer(std::string_view name) const { return present(name).whole; }
int64_t Call::extent(std::string_view name, int64_t least) const { return checkedExtent(integer(name), name, least); }
double Call::real(std::string_view name) const { return present(name).number; }
const std::string& Call::text(std::string_view name) const { return present(name).text; }
std::vector<int64_t> Call::integers(std::string_view name) const { return integersOf(present(name), name); }
size_t Call::axis(std::string_view name, size_t rank) const { return normalizeAxis(integer(name), rank); }

size_t Call::choice(std::string_view name, std::initializer_list<std::string_view> choices) const {
  const auto* found = std::find(choices.begin(), choices.end(), text(name));
  if (found != choices.end()) return static_cast<size_t>(found - choices.begin());
  std::vector<std::string> quoted;
  for (const std::string_view option : choices) quoted.push_back(concat('"', option, '"'));
  fail(ErrorCode::Attribute, name, " must be one of ", join(quoted, ", "), ", but is ", attribute(name));
}

DType Call::dtypeAttribute(std::string_view name, std::optional<DType> fallback) const {
  const std::optional<DType> dtype = has(name) ? parseDType(text(name)) : fallback;
  if (!dtype) fail(ErrorCode::Attribute, name, " must name a dtype, but is ", attribute(name));
  return *dtype;
}

std::vector<int64_t> Call::extents(std::string_view name, size_t count, int64_t least) const {
  std::vector<int64_t> values = integers(name);
  if (values.size() == 1) values.assign(count, int64_t{values[0]});
  if (values.size() != count) {
    fail(ErrorCode::Attribute, name, " must have ", countOf(count, "value"), ", but is ", attribute(name));
  }
  for (const int64_t value : values) checkedExtent(value, name, least);
  return values;
}

std::vector<double> Call::reals(std::string_view name) const {
  std::vector<double> values;
  for (const Attribute& item : present(name).items) values.push_back(item.number);
  return values;
}

std::vector<std::vector<int64_t>> Call::integerRows(std::string_view name) const {
  std::vector<std::vector<int64_t>> rows;
  for (const Attribute& row : present(name).items) rows.push_back(integersOf(row, name));
  return rows;
}

size_t normalizeAxis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  require(axis >= -count && axis < count, "axis ", axis, " is out of range for a tensor of rank ", rank);
  return static_cast<size_t>(axis < 0 ? axis + count : axis);
}

}  // namespace relayscope
