// A checked program with values bound to some of its parameters. Binding gives a new model that shares the rest.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/ir/infer.h"
#include "core/ir/program.h"
#include "core/model/binding.h"
#include "core/model/fill.h"
#include "core/model/layers.h"
#include "core/model/names.h"
#include "core/model/parameter_names.h"

namespace relayscope {

struct SourceFile;

/// How to generate one parameter.
struct Recipe {
  NodeId parameter;
  Type type;
  Role role;
};

class Model {
 public:
  struct Binding {
    Value value;
    bool generated = false;
  };

  /// Fails if the module is ill-typed.
  explicit Model(LoadedModule loaded);

  Model bound(const NamedValues& values, const Renaming& renaming) const;
  Model unbound(const std::vector<std::string>& names) const;
  /// With generated values for all that is unbound, but for the parameters in `except`.
  Model filled(uint64_t seed, const std::vector<std::string>& except) const;
  /// With the `?` in the named parameters' shapes settled.
  Model pinned(const std::map<std::string, Shape>& shapes) const;

  /// Another program with this one's warnings, and its values for the parameters that still have their names.
  Model succeeded(Module module, const Warnings& warnings = {}) const;
  /// The same for a program that does this one's work, or a part of it. Its parameters keep their roles too, so that a
  /// seed gives them the same values.
  Model derived(Module module, const Warnings& warnings = {}) const;
  /// The program alone, without what bindings tell of its types, and with pinned shapes as if they had been written.
  Model declared() const;
  /// Notes values that a user may take for parameters, though they are constants here and in what is derived.
  void noteConstants(const NamedValues& values);
  /// Whether the name is that of such a constant, and the value is another than it has.
  bool contradictsConstant(std::string_view name, const Value& value) const;

  /// What is derived from the model keeps it too.
  void noteSource(std::shared_ptr<const SourceFile> source) { source_ = std::move(source); }

  /// Null unless it comes from an ONNX file.
  const SourceFile* source() const { return source_.get(); }
  const Program& program() const { return shared_->program; }
  const NameTable& names() const { return shared_->names; }
  const LayerTable& layers() const;
  const ParameterNames& parameterNames() const;
  const std::map<NodeId, Binding>& bindings() const { return bindings_; }
  const Warnings& warnings() const { return warnings_; }

  /// What is known of each node before a run. The types hold unless the run replaces a bound value.
  const std::vector<Deduction>& deductions() const;
  /// What the bindings say, as a start for inference.
  std::map<NodeId, Deduction> boundDeductions() const;

  /// `given` holds the deductions about everything else that has a value. What had to be assumed is added to
  /// `warnings`.
  std::vector<Recipe> recipesFor(const std::vector<NodeId>& parameters, std::map<NodeId, Deduction> given,
                                 Warnings& warnings) const;

  /// Fails if the name is that of a tuple's field which no node takes.
  NodeId findNode(const std::string& name) const;
  /// The node whose value `set` or a cut replaces. Fails if that would reach more readers than the name has in the
  /// user's file, as when an Identity shares its value with an input that others read.
  NodeId findReplaced(const std::string& name) const;
  /// Fails unless the name is a parameter's.
  NodeId findParameter(const std::string& name) const;
  /// What a value for the parameter should be. A tensor that is bound does not narrow a declared type.
  Type expectedType(NodeId parameter) const;
  /// Fails if the value does not fit a shape that was pinned.
  void checkPinned(NodeId parameter, const Value& value) const;

 private:
  static constexpr std::string_view kCannotBeRun = "these operators cannot be run here, nor can what depends on them: ";

  struct Shared {
    explicit Shared(Module module) : program(std::move(module)), names(program) {}

    Program program;
    NameTable names;
    /// Made when first asked for.
    mutable std::optional<LayerTable> layers;
    mutable std::optional<ParameterNames> parameterNames;
  };

  void bind(NodeId parameter, Value value, bool generated);
  /// Each parameter of the other model that has a namesake here, and that namesake.
  std::vector<std::pair<NodeId, NodeId>> namesakesIn(const Model& other) const;
  std::vector<NodeId> unboundParameters() const;
  std::vector<Deduction> describe(std::map<NodeId, Deduction> given) const;

  std::shared_ptr<const Shared> shared_;
  std::shared_ptr<const SourceFile> source_;
  std::map<NodeId, Binding> bindings_;
  std::map<NodeId, Type> pinned_;
  /// Roles that an earlier model showed, and this program no longer does.
  std::map<NodeId, Role> roles_;
  /// By printed name.
  std::map<std::string, Value> constants_;
  Warnings warnings_;
  /// Null once a binding has told more than the declaration did.
  mutable std::shared_ptr<const std::vector<Deduction>> deductions_;
};

/// The keys of `values`, for matchKeys().
std::vector<OfferedKey> keysOf(const NamedValues& values);

/// Adds the matching's guesses and unused keys to `warnings`.
void reportMatching(const Matching& matching, Warnings& warnings);

}  // namespace relayscope
