#include "wasm/bindings/marshal.h"

#include <new>
#include <stdexcept>

#include "core/base/elements.h"
#include "core/run/trace.h"

namespace relayscope::bindings {
namespace {

struct Borrowed {
  std::vector<Tensor> tensors;
  std::vector<uint8_t> bytes;
};

Borrowed& borrowed() {
  static Borrowed held;
  return held;
}

val failure(ErrorCode code, const char* message, Place place = {}) {
  const val error =
      objectOf({{"code", toString(code)}, {"message", message}, {"line", place.line}, {"column", place.column}});
  return objectOf({{"error", error}});
}

double addressOf(const void* memory) { return static_cast<double>(reinterpret_cast<uintptr_t>(memory)); }

DType dtypeFrom(const std::string& name) {
  const std::optional<DType> dtype = parseDType(name);
  if (!dtype) fail(ErrorCode::Argument, "there is no dtype ", name);
  return *dtype;
}

double pushTensor(Record& record, const std::string& dtype, const Shape& shape) {
  return addressOf(record.stack.emplace_back(Tensor::uninitialized(dtypeFrom(dtype), shape)).tensor().data());
}

void castTop(Record& record, const std::string& dtype) {
  record.stack.back() = castTensor(record.stack.back().tensor(), dtypeFrom(dtype));
}

void pushTuple(Record& record, int count) {
  std::vector<Value> fields(record.stack.end() - count, record.stack.end());
  record.stack.resize(record.stack.size() - fields.size());
  record.stack.push_back(Value::tuple(std::move(fields)));
}

void nameTop(Record& record, const std::string& name) {
  record.entries.emplace_back(name, std::move(record.stack.back()));
  record.stack.pop_back();
}

val keysOfRecord(const NamedValues& entries) { return toJs(std::views::keys(entries)); }

val valueAt(const NamedValues& entries, size_t index) { return lend(entries[index].second); }

void releaseBorrowed() { borrowed() = {}; }

}  // namespace

val guarded(const std::function<val()>& work) {
  try {
    return objectOf({{"value", work()}});
  } catch (const Error& error) {
    return failure(error.code, error.what(), error.place);
  } catch (const std::bad_alloc&) {
    return failure(ErrorCode::Memory, "out of memory");
  } catch (const std::length_error&) {
    return failure(ErrorCode::Memory, "out of memory");
  } catch (const std::exception& error) {
    return failure(ErrorCode::Internal, error.what());
  }
}

val objectOf(std::initializer_list<Property> properties, val object) {
  for (const Property& property : properties) object.set(property.key, property.value);
  return object;
}

std::vector<val> itemsOf(const val& array) {
  std::vector<val> items;
  const auto count = array["length"].as<unsigned>();
  items.reserve(count);
  for (unsigned i = 0; i < count; ++i) items.push_back(array[i]);
  return items;
}

val describeType(const Type& type) {
  val description = val::object();
  description.set("dtype", type.isTensor() ? val(std::string(toString(type.dtype()))) : val::null());
  val shape = type.isTensor() ? val::array() : val::null();
  for (unsigned axis = 0; axis < type.shape().size(); ++axis) {
    const int64_t extent = type.shape()[axis];
    const bool named = axis < type.labels().size() && !type.labels()[axis].empty();
    shape.set(axis, extent != kAnyExtent ? val(static_cast<double>(extent))
                    : named              ? val(type.labels()[axis])
                                         : val::null());
  }
  description.set("shape", shape);
  if (type.isTuple()) description.set("fields", arrayOf(type.parts(), describeType));
  return description;
}

val lend(const Value& value) {
  if (value.isTuple()) return arrayOf(value.fields(), lend);
  if (!value.isTensor()) return arrayOf(flattenValue(value), lend);
  const Tensor& tensor = borrowed().tensors.emplace_back(value.tensor().rowMajor());
  return objectOf({{"address", addressOf(tensor.data())}}, describeType(Type::of(tensor)));
}

val lendBytes(std::vector<uint8_t> bytes) {
  borrowed().bytes = std::move(bytes);
  return objectOf({{"address", addressOf(borrowed().bytes.data())}, {"length", borrowed().bytes.size()}});
}

Record recordOf(const NamedTensors& tensors) { return {{tensors.begin(), tensors.end()}, {}}; }

EMSCRIPTEN_BINDINGS(marshal) {
  emscripten::class_<Record>("Record")
      .constructor()
      .function("pushTensor", exposed<pushTensor>)
      .function("castTop", exposed<castTop>)
      .function("pushTuple", exposed<pushTuple>)
      .function("nameTop", exposed<nameTop>)
      .function("keys", exposed<keysOfRecord>)
      .function("valueAt", exposed<valueAt>);
  emscripten::function("releaseBorrowed", &releaseBorrowed);
}

}  // namespace relayscope::bindings
