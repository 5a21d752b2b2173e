// TE as text, in the notation of TVM's tutorials.
#include "core/backend/loops/te/compute.h"

namespace relayscope::loops {
namespace {

const char* assignmentOf(const Stage& stage) {
  if (!stage.reduces()) return "=";
  switch (stage.reducer) {
    case Op::Add:
      return "+=";
    case Op::Multiply:
      return "*=";
    case Op::Minimum:
      return "min=";
    case Op::Maximum:
      return "max=";
    default:
      return stage.reducer == Op::And ? "&=" : "|=";
  }
}

std::string lineOf(const Stage& stage) {
  if (const ExternalCall* external = stage.external.get()) {
    return concat(listArrays(external->outputs, Notation::Te), " = EXTERN ", external->call->symbol, "(",
                  listArrays(external->inputs, Notation::Te), ")");
  }
  return concat(stage.output->name, "(", toText(stage.axes, Notation::Te), ") ", assignmentOf(stage), " ",
                toText(stage.body, Notation::Te));
}

}  // namespace

std::string listArrays(const Arrays& arrays, Notation notation) {
  std::vector<std::string> names;
  for (const Array* array : arrays) names.push_back(array->literal ? toText(load(*array, {}), notation) : array->name);
  return join(names, ", ");
}

Listing printCompute(const Compute& compute) {
  Listing listing;
  std::vector<bool> undeclared(compute.pool->arrays().size());
  for (const Array* input : compute.inputs) undeclared[input->slot] = !input->literal;
  const auto declare = [&](const Arrays& arrays) {
    for (const Array* array : arrays) {
      if (!undeclared[array->slot]) continue;
      undeclared[array->slot] = false;
      listing.addLine(0, concat(array->name, " = PLACEHOLDER ", Attribute::integers(array->shape)));
    }
  };
  for (const Stage& stage : compute.stages) {
    declare(readsOf(stage));
    listing.addLine(0, lineOf(stage), stage.nodes);
  }
  declare(compute.inputs);
  return listing;
}

}  // namespace relayscope::loops
