#include "core/model/binding.h"

#include <algorithm>
#include <set>

#include "core/base/characters.h"
#include "core/base/lists.h"
#include "core/base/suggest.h"
#include "core/model/model.h"

namespace relayscope {
namespace {

constexpr size_t kLikelyPairs = 6;

class Matcher {
 public:
  Matcher(const Model& model, const std::vector<OfferedKey>& keys)
      : program_(model.program()), keys_(keys), names_(model.parameterNames()) {
    matching_.parameters.assign(keys.size(), kNoId);
  }

  Matching run(const Renaming& renaming) {
    std::map<std::string_view, size_t> positions;
    for (size_t key = 0; key < keys_.size() && !renaming.empty(); ++key) positions.emplace(keys_[key].name, key);
    for (const auto& [key, name] : renaming) {
      if (!positions.contains(key)) refuseRenamed(key);
      if (!name.empty()) matchRenamed(positions[key], name);
    }
    // A key that is renamed to nothing is left out on purpose.
    const auto isOpen = [&](size_t key) {
      return matching_.parameters[key] == kNoId && !renaming.contains(keys_[key].name);
    };
    // Each rule sees all the keys before a looser one sees any.
    for (const auto rule : {&Matcher::matchExactly, &Matcher::matchPrefixed, &Matcher::matchCounted}) {
      for (size_t key = 0; key < keys_.size(); ++key) {
        if (isOpen(key)) (this->*rule)(key);
      }
    }
    for (size_t key = 0; key < keys_.size(); ++key) {
      if (isOpen(key)) matching_.unusedKeys.push_back(keys_[key].name);
    }
    if (!matching_.unusedKeys.empty() && taken_.empty()) refuseAll();
    return std::move(matching_);
  }

 private:
  const std::string& nameOf(NodeId parameter) const { return program_.expr(parameter).symbol; }
  const Type& typeOf(NodeId parameter) const { return declaredType(program_.expr(parameter)); }
  bool fits(size_t key, NodeId parameter) const { return typesAgree(keys_[key].type, typeOf(parameter)); }

  void accept(size_t key, NodeId parameter) {
    const std::string& name = keys_[key].name;
    if (const auto [earlier, fresh] = taken_.emplace(parameter, key); !fresh) {
      fail(ErrorCode::Binding, "both \"", keys_[earlier->second].name, "\" and \"", name, "\" name the parameter ",
           nameOf(parameter), "; leave one out");
    }
    if (!fits(key, parameter)) {
      fail(ErrorCode::Binding, nameOf(parameter), " is ", typeOf(parameter), ", but the tensor given",
           name == nameOf(parameter) ? "" : concat(" as \"", name, "\""), " is ", keys_[key].type);
    }
    matching_.parameters[key] = parameter;
  }

  [[noreturn]] void refuseRenamed(const std::string& key) const {
    fail(ErrorCode::Binding, "rename has \"", key, "\", which is not among the tensors",
         didYouMean(key, mapped(keys_, &OfferedKey::name)));
  }

  void matchRenamed(size_t key, const std::string& name) {
    const NodeId parameter = names_.find(name);
    if (parameter == kNoId) {
      fail(ErrorCode::Binding, "rename maps \"", keys_[key].name, "\" to \"", name, "\", which is not a parameter",
           didYouMean(name, parameterNames()));
    }
    accept(key, parameter);
    renamed_.insert(parameter);
  }

  void matchTo(size_t key, NodeId parameter) {
    if (parameter != kNoId && !renamed_.contains(parameter)) accept(key, parameter);
  }
  void matchExactly(size_t key) { matchTo(key, names_.exactly(keys_[key].name)); }
  void matchPrefixed(size_t key) { matchTo(key, names_.prefixed(keys_[key].name)); }

  /// The printer appends a counter to a name that it has used before.
  void matchCounted(size_t key) {
    const std::string stem = printedForm(withoutSigil(keys_[key].name));
    const ParameterNames::Table& printed = names_.byPrintedName();
    if (printed.contains(stem)) return;
    std::vector<NodeId> candidates;
    std::vector<std::string> names;
    for (auto next = printed.lower_bound(stem + "1"); next != printed.lower_bound(stem + ":"); ++next) {
      const NodeId parameter = next->second;
      if (!text::isNumeral(next->first.substr(stem.size())) || taken_.contains(parameter) || !fits(key, parameter))
        continue;
      candidates.push_back(parameter);
      names.push_back(nameOf(parameter));
    }
    if (candidates.empty()) return;
    if (candidates.size() > 1) {
      fail(ErrorCode::Binding, "\"", keys_[key].name, "\" is ambiguous: it could be ", listSome(names),
           "; say which with rename");
    }
    accept(key, candidates[0]);
    matching_.guesses.push_back(concat("\"", keys_[key].name, "\" was bound to ", names[0],
                                       ", taking the end of that name for a counter that the printer added"));
  }

  std::vector<std::string> parameterNames() const {
    return mapped(program_.parameters, [&](NodeId parameter) { return nameOf(parameter); });
  }

  /// For the first few keys, the free parameter of the same type whose name is nearest.
  std::vector<std::string> likelyPairs() const {
    std::vector<std::string> pairs;
    std::set<NodeId> used;
    for (size_t key = 0; key < std::min(keys_.size(), 4 * kLikelyPairs) && pairs.size() < kLikelyPairs; ++key) {
      std::pair<size_t, NodeId> best = {SIZE_MAX, kNoId};
      for (const NodeId parameter : program_.parameters) {
        if (used.contains(parameter) || !fits(key, parameter)) continue;
        best = std::min(best, {editDistance(keys_[key].name, nameOf(parameter)), parameter});
      }
      if (best.second == kNoId) continue;
      used.insert(best.second);
      pairs.push_back(concat(keys_[key].name, " -> ", nameOf(best.second)));
    }
    return pairs;
  }

  [[noreturn]] void refuseAll() const {
    std::string message =
        concat("no name matches a parameter. Given: ", listSome(matching_.unusedKeys),
               ". The model has: ", program_.parameters.empty() ? "no parameters" : listSome(parameterNames()), ".");
    const auto isBuilt = [](const OfferedKey& key) {
      return key.name.starts_with('p') && text::isNumeral(key.name.substr(1));
    };
    if (std::all_of(keys_.begin(), keys_.end(), isBuilt)) {
      message +=
          " Names like p0 and p1 come from relay.build, which folds and repacks the weights, so they no longer fit the "
          "source program: save the params that the front end returned instead.";
    }
    if (const std::vector<std::string> pairs = likelyPairs(); !pairs.empty()) {
      message += concat(" Going by their types, the likely pairs for rename are: ", join(pairs, ", "), ".");
    }
    fail(ErrorCode::Binding, message);
  }

  const Program& program_;
  const std::vector<OfferedKey>& keys_;
  const ParameterNames& names_;
  std::map<NodeId, size_t> taken_;
  std::set<NodeId> renamed_;
  Matching matching_;
};

}  // namespace

const Type& declaredType(const ExprNode& parameter) {
  return parameter.annotation.isUnknown() ? parameter.origin.statedType : parameter.annotation;
}

Matching matchKeys(const Model& model, const std::vector<OfferedKey>& keys, const Renaming& renaming) {
  if (keys.empty() && renaming.empty()) return {};
  return Matcher(model, keys).run(renaming);
}

}  // namespace relayscope
