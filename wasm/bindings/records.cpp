// Bindings with which the API fits a record of tensors to a model before it is bound or run.
#include "core/base/suggest.h"
#include "core/formats/convert.h"
#include "core/ir/equality.h"
#include "core/model/parameter_names.h"
#include "core/model/queries.h"
#include "wasm/bindings/marshal.h"

namespace relayscope::bindings {
namespace {

val parametersNamed(const Model& model, const std::vector<std::string>& names) {
  const ParameterNames& parameters = model.parameterNames();
  return arrayOf(names, [&](const std::string& name) {
    const NodeId parameter = parameters.find(name);
    if (parameter == kNoId) return val::null();
    const ExprNode& expr = model.program().expr(parameter);
    return objectOf({{"name", expr.symbol}, {"isDeclared", declaredType(expr).isTensorial()}},
                    describeType(model.expectedType(parameter)));
  });
}

val entryTypes(const NamedValues& entries) {
  return arrayOf(entries, [](const auto& entry) { return entry.second.type(); });
}

void convertEntry(Record& record, size_t index, const std::string& dtype, const Shape& shape) {
  Value& value = record.entries.at(index).second;
  value = convertTensor(value.tensor(), parseDType(dtype).value()).reshaped(shape);
}

void shareEntry(const NamedValues& from, size_t index, Record& to, const std::string& name) {
  to.entries.emplace_back(name, from.at(index).second);
}

bool entriesEqual(const NamedValues& left, size_t leftIndex, const NamedValues& right, size_t rightIndex) {
  return haveSameBits(left.at(leftIndex).second, right.at(rightIndex).second);
}

std::vector<std::string> nearest(const std::string& name, const std::vector<std::string>& candidates) {
  return nearestNames(name, candidates);
}

}  // namespace

EMSCRIPTEN_BINDINGS(records) {
  emscripten::function("parametersNamed", exposed<parametersNamed>);
  emscripten::function("entryTypes", exposed<entryTypes>);
  emscripten::function("convertEntry", exposed<convertEntry>);
  emscripten::function("shareEntry", exposed<shareEntry>);
  emscripten::function("entriesEqual", exposed<entriesEqual>);
  emscripten::function("nearestNames", exposed<nearest>);
  emscripten::function("contradictedConstants", exposed<contradictedConstants>);
  emscripten::function("isRead", exposed<isRead>);
}

}  // namespace relayscope::bindings
