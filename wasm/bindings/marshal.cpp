#include "wasm/bindings/marshal.h"

#include <new>
#include <stdexcept>

#include "core/base/elements.h"
#include "core/run/trace.h"

namespace relayscope::bindings {
namespace {

struct Shown {
  std::vector<Tensor> tensors;
  std::vector<uint8_t> bytes;
};

Shown& shown() {
  static Shown held;
  return held;
}

val failure(ErrorCode code, const char* message, Place place = {}) {
  val error = val::object();
  error.set("code", std::string(toString(code)));
  error.set("message", std::string(message));
  error.set("line", place.line);
  error.set("column", place.column);
  val outcome = val::object();
  outcome.set("error", error);
  return outcome;
}

val addressOf(const void* memory) { return val(static_cast<double>(reinterpret_cast<uintptr_t>(memory))); }

DType dtypeFrom(const std::string& name) {
  const std::optional<DType> dtype = parseDType(name);
  if (!dtype) fail(ErrorCode::Argument, "there is no dtype ", name);
  return *dtype;
}

val pushTensor(Record& record, const std::string& dtype, const val& shape) {
  return guarded([&] {
    return addressOf(
        record.stack.emplace_back(Tensor::uninitialized(dtypeFrom(dtype), shapeFrom(shape))).tensor().data());
  });
}

val castTop(Record& record, const std::string& dtype) {
  return guarded([&] {
    record.stack.back() = castTensor(record.stack.back().tensor(), dtypeFrom(dtype));
    return val::undefined();
  });
}

val pushTuple(Record& record, int count) {
  return guarded([&] {
    std::vector<Value> fields(record.stack.end() - count, record.stack.end());
    record.stack.resize(record.stack.size() - fields.size());
    record.stack.push_back(Value::tuple(std::move(fields)));
    return val::undefined();
  });
}

val nameTop(Record& record, const std::string& name) {
  return guarded([&] {
    record.entries.emplace_back(name, std::move(record.stack.back()));
    record.stack.pop_back();
    return val::undefined();
  });
}

val keysOfRecord(const Record& record) {
  return guarded([&] { return arrayOf(record.entries, [](const auto& entry) { return entry.first; }); });
}

val valueAt(const Record& record, size_t index) {
  return guarded([&] { return show(record.entries[index].second); });
}

val createBlob(double size) {
  return guarded([&] {
    if (size > SIZE_MAX)
      fail(ErrorCode::Limit, "a file of ", size, " bytes does not fit WebAssembly's 4 GiB of memory");
    return val(Blob{std::make_shared<Buffer>(static_cast<size_t>(size))});
  });
}

val addressOfBlob(const Blob& blob) { return addressOf(blob.buffer->data()); }

void releaseShown() { shown() = {}; }

}  // namespace

val guarded(const std::function<val()>& work) {
  try {
    val outcome = val::object();
    outcome.set("value", work());
    return outcome;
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

val stringsOf(const std::vector<std::string>& strings) {
  return arrayOf(strings, [](const std::string& text) { return val(text); });
}

std::vector<val> itemsOf(const val& array) {
  std::vector<val> items;
  const auto count = array["length"].as<unsigned>();
  items.reserve(count);
  for (unsigned i = 0; i < count; ++i) items.push_back(array[i]);
  return items;
}

std::vector<std::string> stringsFrom(const val& array) {
  std::vector<std::string> strings;
  for (const val& item : itemsOf(array)) strings.push_back(item.as<std::string>());
  return strings;
}

Shape shapeFrom(const val& array) {
  Shape shape;
  for (const val& item : itemsOf(array)) shape.push_back(truncateToInteger(item.as<double>()));
  return shape;
}

std::map<std::string, Shape> shapesFrom(const val& pairs) {
  std::map<std::string, Shape> shapes;
  for (const val& pair : itemsOf(pairs)) shapes[pair[0].as<std::string>()] = shapeFrom(pair[1]);
  return shapes;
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

val show(const Value& value) {
  if (value.isTuple()) return arrayOf(value.fields(), show);
  if (!value.isTensor()) return arrayOf(flattenValue(value), show);
  const Tensor& tensor = shown().tensors.emplace_back(value.tensor().rowMajor());
  val description = describeType(Type::of(tensor));
  description.set("address", addressOf(tensor.data()));
  return description;
}

val showBytes(std::vector<uint8_t> bytes) {
  shown().bytes = std::move(bytes);
  val description = val::object();
  description.set("address", addressOf(shown().bytes.data()));
  description.set("length", static_cast<double>(shown().bytes.size()));
  return description;
}

Record recordOf(const NamedTensors& tensors) { return {{tensors.begin(), tensors.end()}, {}}; }

EMSCRIPTEN_BINDINGS(marshal) {
  emscripten::class_<Blob>("Blob").function("address", &addressOfBlob);
  emscripten::class_<Record>("Record")
      .constructor()
      .function("pushTensor", &pushTensor)
      .function("castTop", &castTop)
      .function("pushTuple", &pushTuple)
      .function("nameTop", &nameTop)
      .function("keys", &keysOfRecord)
      .function("valueAt", &valueAt);
  emscripten::function("createBlob", &createBlob);
  emscripten::function("releaseShown", &releaseShown);
}

}  // namespace relayscope::bindings
