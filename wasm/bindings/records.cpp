// Bindings with which the API fits a record of tensors to a model before it is bound or run.
#include <algorithm>

#include "core/base/suggest.h"
#include "core/formats/convert.h"
#include "core/model/parameter_names.h"
#include "wasm/bindings/marshal.h"
#include "wasm/bindings/model.h"

namespace relayscope::bindings {
namespace {

val describeParameter(const Model& model, NodeId parameter) {
  const ExprNode& expr = model.program().expr(parameter);
  val description = describeType(model.expectedType(parameter));
  description.set("name", expr.symbol);
  description.set("isDeclared", declaredType(expr).isTensorial());
  return description;
}

val parametersNamed(const ModelHandle& handle, const val& names) {
  return guarded([&] {
    const ParameterNames parameters(handle.model().program());
    return arrayOf(stringsFrom(names), [&](const std::string& name) {
      const NodeId parameter = parameters.find(name);
      return parameter == kNoId ? val::null() : describeParameter(handle.model(), parameter);
    });
  });
}

val entryTypes(const Record& record) {
  return guarded(
      [&] { return arrayOf(record.entries, [](const auto& entry) { return describeType(entry.second.type()); }); });
}

val convertEntry(Record& record, size_t index, const std::string& dtype, const val& shape) {
  return guarded([&] {
    Value& value = record.entries.at(index).second;
    value = convertTensor(value.tensor(), parseDType(dtype).value()).reshaped(shapeFrom(shape));
    return val::undefined();
  });
}

val shareEntry(const Record& from, size_t index, Record& to, const std::string& name) {
  return guarded([&] {
    to.entries.emplace_back(name, from.entries.at(index).second);
    return val::undefined();
  });
}

bool haveSameElements(const Value& left, const Value& right) {
  if (left.isTuple() && right.isTuple()) return std::ranges::equal(left.fields(), right.fields(), haveSameElements);
  return right.hasType(left.type()) && std::ranges::equal(left.tensor().bytes(), right.tensor().bytes());
}

val entriesEqual(const Record& left, size_t leftIndex, const Record& right, size_t rightIndex) {
  return guarded(
      [&] { return val(haveSameElements(left.entries.at(leftIndex).second, right.entries.at(rightIndex).second)); });
}

val nearest(const std::string& name, const val& candidates) {
  return guarded([&] { return stringsOf(nearestNames(name, stringsFrom(candidates))); });
}

}  // namespace

EMSCRIPTEN_BINDINGS(records) {
  emscripten::function("parametersNamed", &parametersNamed);
  emscripten::function("entryTypes", &entryTypes);
  emscripten::function("convertEntry", &convertEntry);
  emscripten::function("shareEntry", &shareEntry);
  emscripten::function("entriesEqual", &entriesEqual);
  emscripten::function("nearestNames", &nearest);
}

}  // namespace relayscope::bindings
