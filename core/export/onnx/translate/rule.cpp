#include "core/export/onnx/translate/rule.h"

#include "core/base/lists.h"
#include "core/export/onnx/translate/words.h"
#include "core/ir/deduce.h"

namespace relayscope::to_onnx {

Wire Site::operator[](size_t operand) const {
  const bool isLeftOut =
      operand >= count() || (operand > 0 && type(operand).isTuple() && type(operand).parts().empty());
  return isLeftOut ? Wire() : operands[operand];
}

bool Site::flag(const char* name) const { return Call::flag(name); }
bool Site::has(const char* name) const { return op().findSpec(name) != nullptr && Call::has(name); }
int64_t Site::integer(const char* name) const { return Call::integer(name); }
Ints Site::integers(const char* name) const { return has(name) ? Call::integers(name) : Ints(); }
double Site::real(const char* name) const { return Call::real(name); }
bool Site::says(const char* name, const char* text) const { return has(name) && attribute(name).text == text; }
size_t Site::axis() const { return axis("axis", rank(0)); }

Wire Site::evaluatedOn(const Tensor& first) const {
  std::vector<Value> values = {first};
  for (size_t i = 1; i < count(); ++i) values.push_back(value(i));
  const std::vector<Type> types = mapped(values, &Value::type);
  return sketch.literal(runPlainKernel(expr, types, values, types[0]).tensor());
}

Wire Site::give(const char* op, Inputs inputs) const { return node(op, inputs, resultShape()); }

Wire applyRule(Site& site) {
  for (const Rules family : {elementwiseRules(), convolutionRules(), movementRules(), creationRules(), indexingRules(),
                             normalizationRules(), poolingRules(), quantizationRules(), rearrangementRules(),
                             reductionRules(), resamplingRules(), slicingRules(), sequenceRules(), detectionRules()}) {
    for (const Rule& rule : family) {
      site.variant = positionOfWord(rule.operators, site.op().name);
      if (site.variant >= 0) return rule.write(site);
    }
  }
  return {};
}

void refuse(const char* what) { fail(ErrorCode::Operator, what); }

}  // namespace relayscope::to_onnx
