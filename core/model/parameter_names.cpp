#include "core/model/parameter_names.h"

#include "core/model/names.h"

namespace relayscope {
namespace {

NodeId lookUp(const ParameterNames::Table& table, std::string_view name) {
  const auto found = table.find(name);
  return found == table.end() ? kNoId : found->second;
}

}  // namespace

ParameterNames::ParameterNames(const Program& program) {
  for (const NodeId parameter : program.parameters) byName_.emplace(program.expr(parameter).symbol, parameter);
  for (const NodeId parameter : program.parameters) {
    for (const std::string& alias : program.expr(parameter).origin.tensors) byName_.emplace(alias, parameter);
    byPrintedName_.emplace(printedForm(program.expr(parameter).symbol), parameter);
  }
}

NodeId ParameterNames::exactly(std::string_view name) const {
  const NodeId found = lookUp(byName_, name);
  return found != kNoId ? found : lookUp(byName_, withoutSigil(name));
}

NodeId ParameterNames::prefixed(std::string_view name) const {
  return lookUp(byPrintedName_, printedForm(withoutSigil(name)));
}

NodeId ParameterNames::find(std::string_view name) const {
  const NodeId found = exactly(name);
  return found != kNoId ? found : prefixed(name);
}

}  // namespace relayscope
