#include "core/compare/hooks/paths.h"

#include <algorithm>
#include <charconv>

namespace relayscope::compare {
namespace {

uint64_t numberIn(std::string_view digits) {
  uint64_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

/// Splits such parts as relu_1, relu#2, relu:1, relu[1] and relu_call1.
std::optional<std::pair<std::string_view, uint64_t>> splitNumber(std::string_view part) {
  if (part.ends_with(']') || part.ends_with(')')) part.remove_suffix(1);
  std::string_view name = part.substr(0, part.find_last_not_of("0123456789") + 1);
  const std::string_view digits = part.substr(name.size());
  const auto dropMarks = [&] {
    const size_t length = name.size();
    name = name.substr(0, name.find_last_not_of("_#:@[(-~ ") + 1);
    return name.size() < length;
  };
  bool isMarked = dropMarks();
  if (name.ends_with("call")) {
    name.remove_suffix(std::string_view("call").size());
    isMarked = dropMarks();
  }
  return isMarked && !digits.empty() ? std::optional(std::pair(name, numberIn(digits))) : std::nullopt;
}

/// Puts the dots back in a path that was made safe for a file name, such as layer1_0_conv1.
std::vector<std::string> partsOfSafeName(const ModuleTree& tree, ModuleId id, std::string_view name) {
  std::vector<std::string> parts;
  for (size_t end = name.size(); end > 0 && end != std::string_view::npos;) {
    const ModuleId child = tree.childOf(id, name.substr(0, end));
    if (child == kNoId) {
      end = name.find_last_of("_-", end - 1);
      continue;
    }
    parts.emplace_back(name.substr(0, end));
    name.remove_prefix(std::min(end + 1, name.size()));
    id = child;
    end = name.size();
  }
  if (!name.empty()) parts.emplace_back(name);
  return parts;
}

/// How many parts to pass over to reach a child, or 0. The older exporter leaves out a container that is not called
/// itself, and a script may have wrapped the network, or put its files in folders.
size_t partsToSkip(const ModuleTree& tree, ModuleId id, std::span<const std::string> parts) {
  constexpr size_t kMost = 4;
  if (isNumber(parts[0]) && id != ModuleTree::kRoot) return 0;
  for (size_t count = 1; count < parts.size() && count <= kMost; ++count) {
    const auto numbered = splitNumber(parts[count]);
    if (tree.childOf(id, parts[count]) != kNoId || (numbered && tree.childOf(id, numbered->first) != kNoId))
      return count;
  }
  return 0;
}

bool isSequence(const ModuleTree::Module& module) {
  const auto child = module.children.lower_bound("0");
  return child != module.children.end() && isNumber(child->first);
}

ModulePath walk(const ModuleTree& tree, ModuleId start, std::span<const std::string> parts, bool namesModule) {
  ModulePath path{.module = start};
  while (!parts.empty()) {
    ModuleId child = tree.childOf(path.module, parts[0]);
    const auto numbered = child == kNoId ? splitNumber(parts[0]) : std::nullopt;
    if (numbered) child = tree.childOf(path.module, numbered->first);
    if (child != kNoId) {
      path.module = child;
      if (numbered) path.number = numbered->second;
      parts = parts.subspan(1);
      namesModule = true;
    } else if (const size_t count = partsToSkip(tree, path.module, parts); count > 0) {
      path.skipped += count;
      parts = parts.subspan(count);
    } else {
      break;
    }
  }
  if (parts.empty()) return path;
  if (namesModule && isNumber(parts[0]) && !isSequence(tree[path.module])) {
    path.hasField = path.number || parts.size() > 1;
    path.number = path.number.value_or(numberIn(parts[0]));
  } else if (!namesModule || parts.size() > 1 || (parts[0] != "output" && parts[0] != "out")) {
    path.rest = join(std::vector(parts.begin(), parts.end()), ".");
  }
  return path;
}

ModulePath readSafeName(const ModuleTree& tree, ModuleId start, std::string_view name) {
  const size_t last = name.rfind('/') + 1;
  std::vector<std::string> parts = partsOf(name.substr(0, last));
  for (std::string& part : partsOfSafeName(tree, start, name.substr(last))) parts.push_back(std::move(part));
  return walk(tree, start, parts, false);
}

/// The whole network, its children, and each module below those that has most of the layers.
std::vector<ModuleId> likelyStarts(const ModuleTree& tree) {
  constexpr size_t kFewChildren = 8;
  std::vector<ModuleId> starts = {ModuleTree::kRoot};
  for (size_t next = 0; next < starts.size(); ++next) {
    const auto& children = tree[starts[next]].children;
    for (const auto& [name, child] : children) {
      const bool isMost = 2 * tree[child].steps.size() > tree.steps().size();
      if (!tree[child].children.empty() && (isMost || (next == 0 && children.size() <= kFewChildren)))
        starts.push_back(child);
    }
  }
  return starts;
}

}  // namespace

ModulePath readModulePath(const ModuleTree& tree, ModuleId start, std::string_view path) {
  // The whole network has the path "", so a field of its result begins with a dot.
  return walk(tree, start, partsOf(path), path.starts_with('.'));
}

std::vector<ModulePath> readModulePaths(const ModuleTree& tree, const std::vector<std::string_view>& paths) {
  const auto hasDot = [](std::string_view path) {
    return path.find('.', path.rfind('/') + 1) != std::string_view::npos;
  };
  const auto readPath = std::ranges::any_of(paths, hasDot) ? readModulePath : readSafeName;
  std::vector<ModulePath> best;
  size_t bestScore = 0;
  std::vector<ModulePath> fromRoot;
  bool isTied = false;
  for (const ModuleId start : likelyStarts(tree)) {
    std::vector<ModulePath> read;
    size_t score = 0;
    for (const std::string_view path : paths) {
      const ModulePath& one = read.emplace_back(readPath(tree, start, path));
      if (one.isKnown()) score += tree[one.module].depth - tree[start].depth;
    }
    if (start == ModuleTree::kRoot) {
      fromRoot = read;
    } else if (score <= bestScore) {
      isTied = isTied || (score == bestScore && !best.empty());
      continue;
    } else {
      best = std::move(read);
    }
    bestScore = score;
    isTied = false;
  }
  // Paths that fit two modules equally, such as an encoder and a decoder, are of neither.
  return best.empty() || isTied ? fromRoot : best;
}

}  // namespace relayscope::compare
