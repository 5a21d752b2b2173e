#include "core/compare/models/file_names.h"

#include <map>

namespace relayscope::compare {
namespace {

std::string_view withoutDigits(std::string_view name) {
  return name.substr(0, name.find_last_not_of("0123456789") + 1);
}

/// "/Add_3" for "/Add_3_output_0" and for "/Add_3:0".
std::string_view makerOf(std::string_view tensor) {
  tensor = withoutQuantizerSuffix(tensor);
  const std::string_view rest = withoutDigits(tensor);
  for (const std::string_view mark : {"_output_", ":"}) {
    if (rest.ends_with(mark)) return rest.substr(0, rest.size() - mark.size());
  }
  return tensor;
}

/// "/Add" for "/Add_3".
std::string_view withoutCounter(std::string_view name) {
  const std::string_view rest = withoutDigits(name);
  return rest.size() == name.size() ? name : rest.substr(0, rest.find_last_not_of("_.-") + 1);
}

}  // namespace

std::string_view withoutQuantizerSuffix(std::string_view name) {
  for (const std::string_view suffix : {"_quantized", "_quant", "_QuantizeLinear_Input", "_QuantizeLinear_Output",
                                        "_DequantizeLinear_Input", "_DequantizeLinear_Output"}) {
    if (name.ends_with(suffix)) return name.substr(0, name.size() - suffix.size());
  }
  return name;
}

NameRules withNumberLikeTensors(const Side& side, const std::vector<Counterpart>& tensors, NameRules rules) {
  std::map<std::string, NodeId> owners;
  for (const NodeId id : side.model().names().listed()) {
    for (const std::string& name : side.expr(id).origin.tensors) {
      if (name.starts_with('%')) owners.emplace(name, id);
    }
  }
  if (owners.empty()) return rules;
  std::map<std::string, std::string> rename = rules.rename;
  for (const Counterpart& tensor : tensors) {
    std::string name = rules.arePaths ? tensor.key.substr(tensor.key.rfind('/') + 1) : tensor.key;
    if (rules.rename.contains(name)) continue;
    // As it is spelt in a file's name.
    if (name.starts_with("%25") && !owners.contains(name)) name.erase(1, 2);
    if (name.starts_with('_') && !side.model().names().tryFind(name)) name[0] = '%';
    if (const auto owner = owners.find(name); owner != owners.end()) {
      rename.emplace(tensor.key, side.nameOf(owner->second));
    } else if (const std::optional<Target> node = side.model().names().tryFind(name)) {
      const bool isNumber = name.starts_with('%') && side.isListed(node->node) && side.nameOf(node->node) == name;
      if (isNumber) return rules;
    }
  }
  rules.rename = std::move(rename);
  return rules;
}

FileNames::FileNames(const Side& side) {
  for (const NodeId id : side.order()) {
    if (!side.isListed(id) || side.typeOf(id).isTuple() || !side.has(id)) continue;
    for (const std::string& name : side.expr(id).origin.tensors) {
      tensors_.add(name, id);
      const std::string_view maker = makerOf(name);
      counted_[withoutCounter(maker)] |= withoutCounter(maker) != maker;
    }
    const Layer* layer = side.model().layers().fromFile() ? side.model().layers().of(id) : nullptr;
    if (layer != nullptr && layer->result == id) layers_.add(layer->name, id);
  }
}

bool FileNames::isCounted(std::string_view tensor) const {
  const auto found = counted_.find(withoutCounter(makerOf(tensor)));
  return found != counted_.end() && found->second;
}

void FileNames::Index::add(const std::string& name, NodeId id) {
  exact.emplace(name, id);
  stripped.emplace(withoutQuantizerSuffix(name), id);
}

NodeId FileNames::Index::find(const std::string& name) const {
  const std::string_view plain = withoutQuantizerSuffix(name);
  for (const std::string_view spelling : {std::string_view(name), plain}) {
    if (const auto found = exact.find(spelling); found != exact.end()) return found->second;
  }
  const auto found = stripped.find(plain);
  return found == stripped.end() ? kNoId : found->second;
}

}  // namespace relayscope::compare
