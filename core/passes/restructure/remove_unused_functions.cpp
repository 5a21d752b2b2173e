// RemoveUnusedFunctions drops the global functions that @main cannot come to.
//
//     def @twice(%x) { add(%x, %x) }            def @twice(%x) { add(%x, %x) }
//     def @half(%x) { divide(%x, 2f) }    =>
//     def @main(%x) { @twice(%x) }              def @main(%x) { @twice(%x) }
#include <map>

#include "core/base/lists.h"
#include "core/base/suggest.h"
#include "core/ir/graph.h"
#include "core/passes/effects.h"
#include "core/passes/pass.h"

namespace relayscope {

Module removeUnusedFunctions(const Module& source, const PassContext& context) {
  const Module module = withoutUnusedLines(source);
  std::map<std::string, Expr> unreached;
  for (const GlobalFunction& global : module.functions) unreached[global.name] = global.function;
  const std::vector<std::string> names = mapped(module.functions, &GlobalFunction::name);
  std::vector<std::string> pending = {names[module.mainIndex]};
  for (const Attribute& entry : context.option("entry_functions").items) {
    if (!unreached.contains(entry.text)) {
      fail(ErrorCode::Name, "RemoveUnusedFunctions: no function is named ", entry, didYouMean(entry.text, names));
    }
    pending.push_back(entry.text);
  }
  while (!pending.empty()) {
    const auto reached = unreached.extract(pending.back());
    pending.pop_back();
    if (reached.empty()) continue;
    for (const Expr& node : nodesInOrder({&reached.mapped(), 1})) {
      if (node->kind == ExprKind::Global) pending.push_back(node->symbol);
    }
  }
  if (unreached.empty()) return source;

  Module result = module;
  result.functions.clear();
  for (const GlobalFunction& global : module.functions) {
    if (global.name == names[module.mainIndex]) result.mainIndex = result.functions.size();
    if (!unreached.contains(global.name)) result.functions.push_back(global);
  }
  return result;
}

}  // namespace relayscope
