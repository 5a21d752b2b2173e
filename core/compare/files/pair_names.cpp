// Pairs named tensors with nodes, allowing for file-safe spellings and for channels-last.
#include <algorithm>
#include <charconv>

#include "core/base/suggest.h"
#include "core/compare/files/likeness.h"
#include "core/compare/files/pair_places.h"
#include "core/compare/hooks/pair_hooks.h"
#include "core/compare/judging/comparator.h"
#include "core/compare/pairing.h"
#include "core/ir/equality.h"
#include "core/ops/network/layout.h"

namespace relayscope::compare {
namespace {

/// A node's name and the path to a tensor in its value.
struct Leaf {
  auto operator<=>(const Leaf&) const = default;

  NodeId node;
  std::string path;
};

/// In order of trust.
enum class Spelling : uint8_t { Renamed, Exact, FileSafe };

struct KeyMatch {
  Spelling spelling;
  Counterpart counterpart;
};

Leaf leafOf(const Target& target) {
  Leaf leaf{target.node, ""};
  for (const uint32_t field : target.fields) leaf.path += concat(".", field);
  return leaf;
}

/// What is left of a name however it was made safe: its letters and digits, with one underscore between their runs.
std::string normalize(std::string_view name) {
  std::string normal;
  for (const char letter : name) {
    const bool stays = letter < 0 || letter > '~' || (letter >= '0' && letter <= '9') ||
                       ((letter | ' ') >= 'a' && (letter | ' ') <= 'z');
    if (stays || (!normal.empty() && normal.back() != '_')) normal += stays ? letter : '_';
  }
  if (normal.ends_with('_')) normal.pop_back();
  return normal;
}

std::string percentDecoded(std::string_view name) {
  std::string decoded;
  for (size_t i = 0; i < name.size(); ++i) {
    uint8_t code = 0;
    const char* digits = name.data() + i + 1;
    const bool escapes =
        name[i] == '%' && i + 2 < name.size() && std::from_chars(digits, digits + 2, code, 16).ptr == digits + 2;
    decoded += escapes ? static_cast<char>(code) : name[i];
    if (escapes) i += 2;
  }
  return decoded;
}

/// The key, then what is left of it as each leading folder is dropped.
std::vector<std::string> suffixesOf(const std::string& key, bool isPath) {
  std::vector<std::string> suffixes = {key};
  for (size_t slash = key.find('/'); isPath && slash != std::string::npos; slash = key.find('/', slash + 1)) {
    suffixes.push_back(key.substr(slash + 1));
  }
  return suffixes;
}

class NameMatcher {
 public:
  NameMatcher(const Side& side, const NameRules& rules) : side_(side), names_(side.model().names()), rules_(rules) {
    for (const NodeId id : side.order()) {
      std::vector<std::string> known = names_.aliasesOf(id);
      known.push_back(side.nameOf(id));
      for (const std::string& name : known) index(name);
    }
  }

  /// The places that a key may mean.
  std::pair<Spelling, std::vector<Leaf>> resolve(const std::string& key) const {
    const std::vector<std::string> suffixes = suffixesOf(key, rules_.arePaths);
    for (const std::string& suffix : suffixes) {
      const auto renamed = rules_.rename.find(suffix);
      if (renamed != rules_.rename.end()) return {Spelling::Renamed, {leafOf(names_.find(renamed->second))}};
    }
    for (const std::string& suffix : suffixes) {
      if (const std::optional<Target> target = names_.tryFind(suffix)) return {Spelling::Exact, {leafOf(*target)}};
      // A number with a percent sign is a line, and not an escape.
      const bool isLine = suffix.starts_with('%') && !suffix.starts_with("%25") && !suffix.starts_with("%2F");
      if (const std::optional<Target> target = isLine ? std::nullopt : names_.tryFind(percentDecoded(suffix))) {
        return {Spelling::FileSafe, {leafOf(*target)}};
      }
      const auto alike = byNormalName_.find(normalize(suffix));
      if (alike == byNormalName_.end()) continue;
      std::vector<Leaf> leaves = alike->second;
      // %3 is that line or nothing, though another node may be called "3".
      if (isLine)
        std::erase_if(leaves,
                      [&](const Leaf& leaf) { return normalize(side_.nameOf(leaf.node) + leaf.path) != alike->first; });
      if (!leaves.empty()) return {Spelling::FileSafe, leaves};
    }
    return {};
  }

 private:
  void index(const std::string& name) {
    const std::optional<Target> target = name.empty() ? std::nullopt : names_.tryFind(name);
    if (!target) return;
    const auto add = [&](const std::string& spelling, const Leaf& leaf) {
      std::vector<Leaf>& leaves = byNormalName_[normalize(spelling)];
      if (std::find(leaves.begin(), leaves.end(), leaf) == leaves.end()) leaves.push_back(leaf);
    };
    const size_t fields = side_.typeOf(target->node).isTuple() ? side_.typeOf(target->node).parts().size() : 0;
    for (size_t field = 0; field < fields; ++field) add(concat(name, ".", field), {target->node, concat(".", field)});
    if (fields > 0) return;
    add(name, leafOf(*target));
    // TensorFlow writes a node's first output with or without ":0".
    if (!name.starts_with('%'))
      add(name.ends_with(":0") ? name.substr(0, name.size() - 2) : name + ":0", leafOf(*target));
  }

  const Side& side_;
  const NameTable& names_;
  const NameRules& rules_;
  std::map<std::string, std::vector<Leaf>> byNormalName_;
};

void checkRenamedKeys(const std::vector<Counterpart>& tensors, const NameRules& rules) {
  if (rules.rename.empty()) return;
  std::vector<std::string> keys;
  for (const Counterpart& tensor : tensors) {
    for (std::string& suffix : suffixesOf(tensor.key, rules.arePaths)) keys.push_back(std::move(suffix));
  }
  std::sort(keys.begin(), keys.end());
  for (const auto& [key, name] : rules.rename) {
    if (std::ranges::binary_search(keys, key)) continue;
    fail(ErrorCode::Name, "rename has \"", key, "\", but the other side has no such tensor", didYouMean(key, keys));
  }
}

/// Keeps the most trusted of the keys that name one tensor. If those contradict each other it keeps none, unless the
/// model's file has them all as `tensors` of that value, as around an Identity: then the other side is at fault.
std::optional<Counterpart> settle(const std::string& name, std::span<const std::string> tensors,
                                  std::vector<KeyMatch>& matches, Pairing& pairing) {
  KeyMatch best = *std::ranges::min_element(matches, {}, &KeyMatch::spelling);
  const auto contradicts = [&](const KeyMatch& match) {
    return match.spelling == best.spelling && !haveSameBits(match.counterpart.tensor, best.counterpart.tensor);
  };
  const auto placeOf = [&](const KeyMatch& match) { return std::ranges::find(tensors, match.counterpart.key); };
  bool contradicted = std::ranges::any_of(matches, contradicts);
  if (contradicted &&
      std::ranges::all_of(matches, [&](const KeyMatch& match) { return placeOf(match) != tensors.end(); })) {
    // The last has the errors of those before it too.
    best = *std::ranges::max_element(matches, {}, placeOf);
    if (const auto earlier = std::ranges::find_if(matches, contradicts); earlier != matches.end()) {
      best.counterpart.note = concat("the other side's ", best.counterpart.key, " should equal its ",
                                     earlier->counterpart.key, ", and does not");
    }
    contradicted = false;
  }
  for (const KeyMatch& match : matches) {
    const std::string& key = match.counterpart.key;
    if (contradicted) {
      pairing.unmatched.push_back({key, concat("another tensor, with other values, is also named as ", name), {name}});
    } else if (key != best.counterpart.key) {
      pairing.unmatched.push_back({.key = key,
                                   .reason = concat(name, " is compared with ", best.counterpart.key),
                                   .isAuxiliary = haveSameBits(match.counterpart.tensor, best.counterpart.tensor)});
    }
  }
  return contradicted ? std::nullopt : std::optional(best.counterpart);
}

void pairMatches(const Side& side, std::map<Leaf, std::vector<KeyMatch>>& matches, Pairing& pairing) {
  for (auto& [leaf, rivals] : matches) {
    const std::string& name = side.labelOf(leaf.node);
    std::optional<Counterpart> counterpart =
        settle(name + leaf.path, side.expr(leaf.node).origin.tensors, rivals, pairing);
    if (!counterpart) continue;
    if (side.isListed(leaf.node) ? !side.isReadable(leaf.node) : !side.has(leaf.node)) {
      pairing.unmatched.push_back({counterpart->key, concat(name, " was not run, or not kept")});
      continue;
    }
    const std::vector<std::string> paths =
        side.typeOf(leaf.node).isTensor() ? std::vector<std::string>{""} : leafPaths(side.value(leaf.node));
    counterpart->ourLeaf = static_cast<size_t>(std::find(paths.begin(), paths.end(), leaf.path) - paths.begin());
    if (counterpart->ourLeaf < paths.size()) {
      pairing.pairs[leaf.node].counterparts.push_back(std::move(*counterpart));
    } else {
      pairing.unmatched.push_back({counterpart->key, concat(name, leaf.path, " is not a tensor: ", name, " is ",
                                                            side.value(leaf.node).type())});
    }
  }
}

/// Settles each counterpart's layout. Where its shape fits in two ways, the other tensors of its rank tell which.
void chooseLayouts(const Side& side, const Comparator& comparator, const std::string& stated, Pairing& pairing) {
  struct Undecided {
    NodeId node;
    Counterpart* counterpart;
    Layouts moved;
  };
  const auto statedRank =
      static_cast<size_t>(std::ranges::count_if(stated, [](char letter) { return letter >= 'A' && letter <= 'Z'; }));
  std::vector<Undecided> undecided;
  // Bits by rank: 1 if a tensor fits only as it is, 2 if one fits only with its channels moved.
  std::map<size_t, unsigned> evidence;
  for (auto& [id, pair] : pairing.pairs) {
    for (Counterpart& counterpart : pair.counterparts) {
      const Shape ours = shapeOf(side, id, counterpart.ourLeaf);
      const Shape& theirs = counterpart.tensor.shape();
      const std::string layout = side.layoutOf(id, ours);
      counterpart.reshaped |= theirs.size() == 1;
      if (statedRank > 0 && layout.size() == statedRank) {
        if (stated != layout) counterpart.layouts = {stated, layout};
        counterpart.reshaped |= differInUnitAxes(theirs, Layout(stated, layout).storedShape(ours));
        continue;
      }
      const std::vector<Layouts> fits = layoutsThatFit(ours, layout, theirs);
      counterpart.reshaped |= fits.empty() && differInUnitAxes(ours, theirs);
      if (fits.size() > 1) undecided.push_back({id, &counterpart, fits[1]});
      if (fits.size() != 1) continue;
      counterpart.layouts = fits[0];
      if (side.isListed(id)) evidence[ours.size()] |= fits[0].theirs.empty() ? 1U : 2U;
    }
  }
  for (const auto& [id, counterpart, moved] : undecided) {
    const unsigned seen = evidence[moved.ours.size()];
    Counterpart other = *counterpart;
    other.layouts = moved;
    if (seen != 2) {
      const Tensor ours = side.leaf(id, counterpart->ourLeaf);
      if (comparator.assess(id, ours, *counterpart, 1).agrees() || !comparator.assess(id, ours, other, 1).agrees())
        continue;
      if (seen == 1)
        counterpart->note = concat("it would agree as ", moved.theirs, ", but the other tensors are ", moved.ours);
    }
    if (seen != 1) *counterpart = other;
  }
}

}  // namespace

Pairing pairByName(const Side& side, const Comparator& comparator, std::vector<Counterpart> tensors,
                   const NameRules& rules) {
  checkRenamedKeys(tensors, rules);
  const NameMatcher matcher(side, rules);
  std::vector<std::pair<Spelling, std::vector<Leaf>>> resolved;
  std::vector<NamedAs> named;
  for (const Counterpart& tensor : tensors) {
    const auto& [spelling, leaves] = resolved.emplace_back(matcher.resolve(tensor.key));
    const NodeId node = leaves.empty() ? kNoId : leaves[0].node;
    const bool isExact = spelling == Spelling::Exact;
    named.push_back({node, isExact, node != kNoId && (spelling == Spelling::Renamed || side.isParameter(node))});
  }
  const Gauge gauge(side);
  const HookedFile hooked(gauge, tensors, named);
  Pairing pairing;
  std::map<Leaf, std::vector<KeyMatch>> matches;
  std::vector<Counterpart> unknown;
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (hooked.takes(i)) continue;
    const auto& [spelling, leaves] = resolved[i];
    std::vector<std::string> names;
    for (const Leaf& leaf : leaves) names.push_back(side.labelOf(leaf.node) + leaf.path);
    if (leaves.empty()) {
      unknown.push_back(tensors[i]);
    } else if (leaves.size() == 1) {
      matches[leaves[0]].push_back({spelling, tensors[i]});
    } else {
      pairing.unmatched.push_back({tensors[i].key, "it could be any of " + listSome(names), names});
    }
  }
  pairMatches(side, matches, pairing);
  for (Counterpart& tensor : hooked.pair(pairing)) unknown.push_back(std::move(tensor));
  for (const Counterpart& tensor : pairByPlace(gauge, std::move(unknown), pairing))
    pairing.unmatched.push_back({.key = tensor.key, .reason = "no node has that name", .isUnknown = true});
  chooseLayouts(side, comparator, rules.layout, pairing);
  return pairing;
}

}  // namespace relayscope::compare
