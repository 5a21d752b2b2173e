#include "core/export/onnx/translate/rule.h"

#include "core/export/onnx/translate/words.h"

namespace relayscope::to_onnx {

Wire Site::operator[](size_t operand) const {
  const bool isLeftOut =
      operand >= count() || (operand > 0 && type(operand).isTuple() && type(operand).parts().empty());
  return isLeftOut ? Wire() : operands[operand];
}

Wire Site::give(const char* op, Inputs inputs) const { return node(op, inputs, resultShape()); }

Wire applyRule(Site& site) {
  for (const Rules family : {elementwiseRules()}) {
    for (const Rule& rule : family) {
      site.variant = positionOfWord(rule.operators, site.op().name);
      if (site.variant >= 0) return rule.write(site);
    }
  }
  return {};
}

void refuse(const char* what) { fail(ErrorCode::Operator, what); }

}  // namespace relayscope::to_onnx
