// Bindings for what an inspector asks: the parameters, the lines of a printout, an element's terms, and changes.
#include <array>

#include "core/analysis/difference.h"
#include "core/analysis/element.h"
#include "core/export/relay/print.h"
#include "core/model/ports.h"
#include "wasm/bindings/trace.h"

namespace relayscope::bindings {
namespace {

val parametersOf(const Model& model) {
  return arrayOf(model.program().parameters, [&](NodeId id) {
    const ExprNode& parameter = model.program().expr(id);
    const uint32_t line = parameter.kind == ExprKind::Var ? parameter.origin.place.line : 0;
    return objectOf({{"name", parameter.symbol},
                     {"line", line == 0 ? val::null() : val(line)},
                     {"bound", model.bindings().contains(id)}},
                    describeType(typeOfParameter(model, id)));
  });
}

val toListing(const Model& given) {
  const Model model = given.declared();
  ExprMap<uint32_t> lines;
  const std::string text = printRelay(model.program().module, {.metadata = false, .lines = &lines});
  const val byName = val::global("Map").new_();
  for (NodeId id = 0; id < model.program().nodes.size(); ++id) {
    const auto line = lines.find(&model.program().expr(id));
    const std::string& name = model.names().nameOf(id);
    if (line != lines.end() && !name.empty()) byName.call<void>("set", name, line->second);
  }
  return objectOf({{"text", text}, {"lines", byName}});
}

val termsOf(const TraceHandle& handle, const val& name, const Shape& index) {
  const Model& model = handle.model();
  const auto found = explainElement(*handle.trace, targetFrom(model, name).node, index);
  if (!found) return val::null();
  const val operands = val::array();
  for (size_t i = 0; i < found->terms.operands.size(); ++i) {
    const auto& [layout, shape, offsets, values] = found->terms.operands[i];
    const std::string& operand = model.names().nameOf(model.program().nodes[found->node].arguments[i]);
    operands.call<void>("push", objectOf({{"name", operand.empty() ? val::null() : val(operand)},
                                          {"shape", shape},
                                          {"layout", layout.empty() ? val::null() : val(layout)},
                                          {"offsets", val::array(offsets)},
                                          {"values", val::array(values)}}));
  }
  constexpr std::array kKinds{"sum", "mean", "maximum"};
  return objectOf({{"node", model.names().nameOf(found->node)},
                   {"kind", kKinds.at(static_cast<size_t>(found->terms.kind))},
                   {"operands", operands},
                   {"divisor", found->terms.divisor},
                   {"total", found->total}});
}

double largestChange(const TraceHandle& ours, const TraceHandle& theirs, const val& name) {
  const auto tensorsOf = [&](const TraceHandle& side) {
    return name.isUndefined() ? side.trace->outputs() : flattenValue(side.trace->get(targetFrom(side.model(), name)));
  };
  return largestDifference(tensorsOf(ours), tensorsOf(theirs));
}

}  // namespace

EMSCRIPTEN_BINDINGS(inspection) {
  emscripten::function("parametersOf", exposed<parametersOf>);
  emscripten::function("toListing", exposed<toListing>);
  emscripten::function("termsOf", exposed<termsOf>);
  emscripten::function("largestDifference", exposed<largestChange>);
}

}  // namespace relayscope::bindings
