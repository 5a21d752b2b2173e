#include "core/model/names.h"

#include <algorithm>
#include <charconv>
#include <unordered_set>

#include "core/base/characters.h"
#include "core/base/suggest.h"
#include "core/ir/layer.h"

namespace relayscope {

std::string printedForm(std::string_view name) {
  return concat(text::isLetter(text::charAt(name, 0)) ? "" : "v", name);
}

NameTable::NameTable(const Program& program)
    : indices_(program.nodes.size(), kNoId), names_(program.nodes.size()), aliases_(program.nodes.size()) {
  for (const NodeId function : program.graph.functions) {
    if (function != program.main) list(program, program.graph.nodes[function].inner[0]);
  }
  list(program, program.graph.nodes[program.main].inner[0]);
  listResultLast(program);
  for (uint32_t index = 0; index < listed_.size(); ++index) indices_[listed_[index]] = index;
  // A name goes to the first kind that wants it.
  for (const NodeId parameter : program.parameters) claim(program.expr(parameter).symbol, parameter, true);
  addPrintedNames(program);
  addSourceNames(program);
  addVariableNames(program);
  nameTheRest(program);
}

void NameTable::list(const Program& program, ScopeId scope) {
  for (const auto [id, binds] : program.graph.scopes[scope].statements) {
    if (binds) continue;
    for (const ScopeId inner : program.graph.nodes[id].inner) list(program, inner);
    if (program.nodes[id].source == id) listed_.push_back(id);
  }
}

// An import's side values are indexed after the result, which users look for at the end.
void NameTable::listResultLast(const Program& program) {
  const NodeId result = program.mainBlock().result;
  const auto position = std::find(listed_.begin(), listed_.end(), result);
  if (program.module.sideValues.empty() || position == listed_.end()) return;
  const auto usesResult = [&](NodeId id) {
    const std::vector<NodeId>& dependencies = program.nodes[id].dependencies;
    return std::binary_search(dependencies.begin(), dependencies.end(), result);
  };
  if (std::none_of(position, listed_.end(), usesResult)) std::rotate(position, position + 1, listed_.end());
}

bool NameTable::claim(const std::string& name, NodeId id, bool shown) {
  if (owners_.emplace(name, id).first->second != id) return false;
  if (!shown || name == names_[id]) return true;
  if (names_[id].empty()) {
    names_[id] = name;
  } else if (aliases_[id].empty() || aliases_[id].back() != name) {
    aliases_[id].push_back(name);
  }
  return true;
}

void NameTable::addPrintedNames(const Program& program) {
  // From the end, since a number that is used again means its last line.
  for (auto id = static_cast<NodeId>(program.nodes.size()); id-- > 0;) {
    const Origin& origin = program.expr(id).origin;
    for (const std::string& name : origin.names) {
      if (claim(name, program.nodes[id].source, true) ||
          program.expr(owners_[name]).serial == program.expr(id).serial) {
        continue;
      }
      claim(concat(name, "@", origin.place.line), program.nodes[id].source, true);
      reused_.push_back(name);
    }
  }
  std::sort(reused_.begin(), reused_.end());
  reused_.erase(std::unique(reused_.begin(), reused_.end()), reused_.end());
}

void NameTable::addSourceNames(const Program& program) {
  const NodeId result = program.mainBlock().result;
  const bool unnumbered = names_[result].empty();
  const auto count = static_cast<NodeId>(program.nodes.size());
  for (NodeId id = count; id-- > 0;) {
    for (const std::string& name : program.expr(id).origin.tensors) claim(name, program.nodes[id].source, true);
  }
  for (NodeId id = count; id-- > 0;) {
    const Origin& origin = program.expr(id).origin;
    for (const LayerRef& layer : origin.resultOf) claim(layer->name, program.nodes[id].source, true);
    if (origin.layer && (layers_.empty() || layers_.back() != origin.layer)) layers_.push_back(origin.layer);
  }
  std::ranges::reverse(layers_);
  layers_.insert(layers_.end(), program.module.layers.begin(), program.module.layers.end());
  for (const NodeId parameter : program.parameters) claim("%" + program.expr(parameter).symbol, parameter, false);

  // The last of the nodes that share a span answers to it, but each lists it.
  for (auto id = listed_.rbegin(); id != listed_.rend(); ++id) {
    const std::string& span = program.expr(*id).origin.span;
    if (span.empty() || span == names_[*id]) continue;
    claim(span, *id, false);
    if (std::find(aliases_[*id].begin(), aliases_[*id].end(), span) == aliases_[*id].end())
      aliases_[*id].push_back(span);
  }
  // The input of a slice has the span of the node that it stands for.
  for (const NodeId parameter : program.parameters) {
    const Origin& origin = program.expr(parameter).origin;
    if (!origin.span.empty() && !origin.names.empty()) claim(origin.span, parameter, false);
  }

  if (!claim("output", result, false) || !unnumbered) return;
  if (!names_[result].empty()) aliases_[result].insert(aliases_[result].begin(), names_[result]);
  std::erase(aliases_[result], "output");
  names_[result] = "output";
}

void NameTable::addVariableNames(const Program& program) {
  for (auto id = static_cast<NodeId>(program.nodes.size()); id-- > 0;) {
    const ExprNode& expr = program.expr(id);
    if (expr.kind != ExprKind::Var) continue;
    const NodeId source = program.nodes[id].source;
    const bool isParameter =
        source == id && program.nodes[id].function == program.main && program.nodes[id].enclosure == kNoId;
    if (!isParameter && !claim("%" + expr.symbol, source, true)) {
      claim(concat("%", expr.symbol, "@", expr.origin.place.line), source, true);
    }
    claim(expr.symbol, source, false);
  }
  for (const NodeId parameter : program.parameters) {
    const std::string& symbol = program.expr(parameter).symbol;
    const bool prefixed = !symbol.empty() && printedForm(symbol.substr(1)) == symbol;
    const std::string other = prefixed ? symbol.substr(1) : printedForm(symbol);
    claim(other, parameter, false);
    // %7 is a line's number, never the parameter that prints as %v7.
    if (other.find_first_not_of("0123456789") != std::string::npos) claim("%" + other, parameter, false);
  }
  for (size_t i = 0; i < program.module.functions.size(); ++i) {
    claim("@" + program.module.functions[i].name, program.graph.functions[i], true);
  }
}

void NameTable::nameTheRest(const Program& program) {
  for (const NodeId id : listed_) {
    if (!names_[id].empty()) continue;
    const std::string operation = operationName(program.expr(id));
    const uint32_t line = program.expr(id).origin.place.line;
    if (line != 0 && claim(concat(operation, "@", line), id, true)) continue;
    for (std::string name = concat(operation, "#", indices_[id]); !claim(name, id, true);) name += "'";
  }
}

std::optional<NodeId> NameTable::lookUp(const std::string& name) const {
  // TensorFlow writes a node's first output with or without ":0".
  for (const std::string& spelling : {name, name.ends_with(":0") ? name.substr(0, name.size() - 2) : name + ":0"}) {
    if (const auto found = owners_.find(spelling); found != owners_.end()) return found->second;
  }
  return std::nullopt;
}

std::optional<Target> NameTable::tryFind(std::string_view name) const {
  Target target;
  for (std::string_view rest = name;;) {
    if (const std::optional<NodeId> id = lookUp(std::string(rest))) {
      target.node = *id;
      return target;
    }
    const size_t dot = rest.rfind('.');
    uint32_t field = 0;
    const char* end = rest.data() + rest.size();
    if (dot == std::string_view::npos) break;
    const std::from_chars_result digits = std::from_chars(rest.data() + dot + 1, end, field);
    if (digits.ec != std::errc() || digits.ptr != end) break;
    target.fields.insert(target.fields.begin(), field);
    rest = rest.substr(0, dot);
  }
  return std::nullopt;
}

Target NameTable::find(std::string_view name) const {
  if (std::optional<Target> target = tryFind(name)) return std::move(*target);
  std::vector<std::string> layerNames;
  std::unordered_set<const LayerRecord*> seen;
  for (const LayerRef& layer : layers_) {
    if (layer->name == name || std::ranges::count(layer->outputs, name) > 0) {
      fail(ErrorCode::Name, describe(*layer),
           " has no result in this program: nothing uses it, or a pass or a cut has changed the layer's work");
    }
    if (seen.insert(layer.get()).second) layerNames.push_back(layer->name);
  }
  std::vector<std::string> known;
  for (size_t id = 0; id < names_.size(); ++id) {
    // A file's user is shown the numbers of the Relay nodes only on asking for one.
    const bool isHidden = !layers_.empty() && names_[id].starts_with('%') && !name.starts_with('%');
    if (!names_[id].empty() && !isHidden) known.push_back(names_[id]);
    known.insert(known.end(), aliases_[id].begin(), aliases_[id].end());
  }
  std::string advice = didYouMean(name, known);
  if (advice.empty()) advice = "; the model has " + listSome(layers_.empty() ? known : layerNames);
  fail(ErrorCode::Name, "no node or parameter is named \"", name, "\"", advice);
}

}  // namespace relayscope
