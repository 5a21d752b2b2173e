#include "core/import/reader.h"

#include <algorithm>

#include "core/formats/text.h"

namespace relayscope {

Model modelOf(LoadedModule loaded) {
  Model model(std::move(loaded));
  NamedValues initializers;
  for (NodeId id = 0; id < model.program().nodes.size(); ++id) {
    const ExprNode& expr = model.program().expr(id);
    if (!expr.value) continue;
    for (const std::string& name : expr.origin.tensors) initializers.emplace_back(name, expr.value);
  }
  model.noteConstants(initializers);
  return model;
}

Model pinnedModel(LoadedModule loaded, const LoadOptions& options, std::string_view format) {
  if (!options.namedExtents.empty()) {
    fail(ErrorCode::Argument, "shapes pins the dimension ", options.namedExtents.begin()->first, ", but ", format,
         " has no named dimensions; give an input's whole shape");
  }
  return modelOf(std::move(loaded)).pinned(options.inputShapes);
}

bool hasEnding(std::string_view name, std::initializer_list<std::string_view> endings) {
  const std::string lower = lowerCase(name);
  return std::ranges::any_of(endings, [&](std::string_view one) { return !one.empty() && lower.ends_with(one); });
}

}  // namespace relayscope
