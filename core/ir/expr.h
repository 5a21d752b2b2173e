// Relay's expressions: an immutable graph in which sharing a node means sharing its value.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/ir/attribute.h"
#include "core/ir/operator.h"
#include "core/ir/type.h"

namespace relayscope {

/// Beside each kind, its `operands` and the other fields that it uses.
enum class ExprKind : uint8_t {
  Var,          ///< symbol (without %), annotation. Two variables are the same only if they are one node.
  Global,       ///< symbol (without @)
  Constructor,  ///< symbol
  Constant,     ///< value and annotation. Without a value, symbol is the `meta[...]` that stood for it.
  Call,         ///< [arguments...] symbol, op, attributes. `op` is null for an operator that cannot be run.
  Apply,        ///< [callee, arguments...] attributes. `Nil` in text is a constructor applied to nothing.
  Tuple,        ///< [fields...]
  Field,        ///< [tuple] index
  Let,          ///< [variable, value, body]. A value that is a function may use the variable.
  If,           ///< [condition, then, else]
  Function,     ///< [parameters..., body] annotation (the result), typeParameters, attributes
  Match,        ///< [subject, arms...] patterns, partial
  RefCreate,    ///< [value]
  RefRead,      ///< [reference]
  RefWrite,     ///< [reference, value]
  WithUnused,   ///< [lines that nothing uses..., result]. It stands last in its scope, and its value is the result's.
};

struct ExprNode;
using Expr = std::shared_ptr<const ExprNode>;

struct Composite;
struct LayerRecord;
using LayerRef = std::shared_ptr<const LayerRecord>;

struct Pattern {
  enum class Kind : uint8_t { Wildcard, Variable, Tuple, Constructor };

  Kind kind = Kind::Wildcard;
  Expr variable{};
  std::string constructor{};
  std::vector<Pattern> fields{};
};

/// A node of a model as it was loaded, which a node of a derived model came from.
struct SourceNode {
  /// That node's `serial`, which tells it from its namesakes in other models.
  uint64_t serial;
  std::string name;
  /// Whether the derived node has that node's very value, and not only does part of its work.
  bool holdsValue;
};

/// Where a node came from and what it answers to. None of it affects values or equality.
struct Origin {
  Place place{};
  /// As printed, with the %: "%3". Further ones come from lines such as `%4 = %3`.
  std::vector<std::string> names{};
  /// The names that an imported file has for its value.
  std::vector<std::string> tensors{};
  /// The layer of that file whose work it does, and the layers whose names select it.
  LayerRef layer{};
  std::vector<LayerRef> resultOf{};
  /// If it is the first result of one.
  std::shared_ptr<const Composite> composite{};
  /// From Relay text, without its line and column.
  std::string span{};
  /// What the source says the type is. It is evidence, not truth.
  Type statedType{};
  /// For a call that cannot be run: what to add to the operator's name in the report.
  std::string unsupported{};
  /// Empty in a model as it was loaded.
  std::vector<SourceNode> sources{};
  /// The numbers below this have named nodes in the models that this node's was derived from.
  uint64_t numbersTaken = 0;
};

struct ExprNode {
  ExprNode(ExprKind kind, std::vector<Expr> operands);
  ExprNode(const ExprNode&) = delete;
  ExprNode& operator=(const ExprNode&) = delete;
  ~ExprNode();

  /// Of a function.
  std::span<const Expr> parameters() const { return std::span(operands).first(operands.size() - 1); }
  /// Of a function, a let or a WithUnused.
  const Expr& body() const { return operands.back(); }

  ExprKind kind;
  bool partial = false;
  uint32_t index = 0;
  /// Counts up as nodes are made, so it sorts operands before their users, and parsed nodes in the text's order.
  uint64_t serial;
  std::vector<Expr> operands;
  std::string symbol;
  const Operator* op = nullptr;
  Attributes attributes;
  Type annotation;
  Tensor value;
  std::vector<std::string> typeParameters;
  std::vector<Pattern> patterns;
  /// A reader learns a node's names after making it, and may write here until it hands the module over.
  mutable Origin origin;
};

Expr makeVar(std::string name, Type annotation = {});
Expr makeGlobal(std::string name);
Expr makeConstructor(std::string name);
Expr makeConstant(const Tensor& value);
/// A constant whose elements the source left out, to be supplied under `name` or generated.
Expr makeAbsentConstant(std::string name, Type annotation);
/// Checks the number of arguments, and the names and types of the attributes; failures carry `place`.
Expr makeCall(const Operator& op, std::vector<Expr> arguments, Attributes attributes = {}, Place place = {});
Expr makeUnsupportedCall(std::string name, std::vector<Expr> arguments, Attributes attributes = {});
Expr makeApply(Expr callee, std::vector<Expr> arguments, Attributes attributes = {});
Expr makeTuple(std::vector<Expr> fields);
Expr makeField(Expr tuple, uint32_t index);
Expr makeLet(Expr variable, Expr value, Expr body);
Expr makeIf(Expr condition, Expr then, Expr otherwise);
Expr makeFunction(std::vector<Expr> parameters, Expr body, Type result = {},
                  std::vector<std::string> typeParameters = {}, Attributes attributes = {});
Expr makeMatch(Expr subject, std::vector<Pattern> patterns, std::vector<Expr> arms, bool partial = false);
Expr makeRefCreate(Expr value);
Expr makeRefRead(Expr reference);
Expr makeRefWrite(Expr reference, Expr value);
/// `result` itself if nothing is unused.
Expr makeWithUnused(std::vector<Expr> unused, Expr result);

/// The variables that a pattern binds, from left to right.
std::vector<Expr> variablesOf(const Pattern& pattern);

/// Whether it is a function that FuseOps made.
bool isPrimitive(const Expr& node);

/// The operator's name for a call, else a word for the kind of node, such as "tuple" or "if".
std::string operationName(const ExprNode& node);

}  // namespace relayscope
