// The modules of the PyTorch network that a model was exported from, as its layers' scopes tell.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/compare/side.h"

namespace relayscope::compare {

using ModuleId = uint32_t;

/// A tensor that a module may have returned.
struct ModuleResult {
  NodeId node;
  /// The same for what the module returns in one place at each of its calls.
  uint32_t role;
  /// Counts the stretches of the module's layers between those of others. Each is a call, or several in a row.
  uint32_t stretch;
  /// False if the module's next call is all that reads it.
  bool leaves;
};

class ModuleTree {
 public:
  static constexpr ModuleId kRoot = 0;

  struct Module {
    /// The last part of its path.
    std::string name{};
    ModuleId parent = kNoId;
    uint32_t depth = 0;
    std::map<std::string, ModuleId, std::less<>> children{};
    /// Indices in steps(), with those of the modules inside it.
    std::vector<uint32_t> steps{};
  };

  /// A layer of the main graph.
  struct Step {
    const Layer* layer;
    ModuleId module;
    /// How many steps before it depend on the model's inputs.
    uint32_t place;
    bool isConstant;
    /// For each output, the depth of the innermost module that holds all its readers, or -1 for one of the model's.
    std::vector<int64_t> reach;
  };

  explicit ModuleTree(const Side& side);

  /// Whether the file tells of any module but the whole network.
  bool hasModules() const { return modules_.size() > 1; }
  const Module& operator[](ModuleId id) const { return modules_[id]; }
  const std::vector<Step>& steps() const { return steps_; }
  /// kNoId if it has none of that name.
  ModuleId childOf(ModuleId id, std::string_view name) const;

  /// In the file's order.
  std::vector<ModuleResult> resultsOf(ModuleId id) const;
  /// All that the module's layers read or compute.
  std::vector<NodeId> tensorsIn(ModuleId id) const;

 private:
  ModuleId add(std::string_view path);
  void joinRepeatedCalls();
  void findReaders();
  uint32_t sharedDepth(ModuleId left, ModuleId right) const;
  /// The steps among them that end a call which is followed at once by another.
  std::vector<uint32_t> innerEnds(std::span<const uint32_t> stretch) const;

  const Side& side_;
  std::vector<Module> modules_{1};
  std::vector<Step> steps_;
};

/// The parts of a path between its dots or slashes.
std::vector<std::string> partsOf(std::string_view path);

bool isNumber(std::string_view part);

}  // namespace relayscope::compare
