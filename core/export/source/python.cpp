// Source for TVM's Python.
#include <algorithm>
#include <map>
#include <utility>

#include "core/base/lists.h"
#include "core/export/source/python_calls.h"
#include "core/export/source/source.h"
#include "core/export/source/writer.h"
#include "core/ir/layer.h"

namespace relayscope {
namespace source {
namespace {

using Items = std::vector<std::string>;

constexpr std::string_view kUnsupported = R"(
def unsupported(name, *arguments):
    """Stands for a call that TVM has no operator for. Put your own lines in its place."""
    raise NotImplementedError(f"TVM has no form of {name}")

)";

constexpr std::string_view kLayer = R"(
def layer(name, node):
    """Gives a node the name of its layer as a span, as TVM's own importers do."""
    span = tvm.ir.Span(tvm.ir.SourceName(name), 0, 0, 0, 0)
    if isinstance(node, relay.Call):
        return relay.Call(node.op, node.args, node.attrs, node.type_args, span)
    if isinstance(node, relay.TupleGetItem):
        return relay.TupleGetItem(node.tuple_value, node.index, span)
    return node

)";

std::string call(std::string_view function, const Items& arguments) {
  return concat("relay.", function, "(", join(arguments, ", "), ")");
}

std::string spellShape(const Shape& shape) {
  Items extents;
  for (const int64_t extent : shape) extents.push_back(extent == kAnyExtent ? "relay.Any()" : concat(extent));
  return concat("(", join(extents, ", "), extents.size() == 1 ? ",)" : ")");
}

class PythonWriter : public Writer {
 public:
  explicit PythonWriter(const Model& model) : Writer(model, Language::Python) {
    for (const Expr& node : nodes()) spans_.expect(*node);
  }

  std::string write() {
    for (const DataDefinition& data : module().dataTypes) declareConstructors(data);
    writeNodes();
    if (!isOnlyMain()) writeModule();
    writeStatement("return " + (isOnlyMain() ? mention(module().main()) : "module"));
    const std::string statements = std::exchange(out_, {});
    for (const std::string& declaration : declarations_) writeStatement(declaration);
    const bool usesTvm = usesLayer_ || statements.find("tvm.") != std::string::npos;
    return concat(
        usesNumPy_ ? "import numpy as np\n" : "", usesTvm ? "import tvm\n" : "", "from tvm import relay\n\n",
        usesUnsupported_ ? kUnsupported : "", usesLayer_ ? kLayer : "", "\ndef build(constants):\n",
        "    \"\"\"`constants` holds a NumPy array for each of the model's constants that is no scalar.\"\"\"\n", out_,
        out_.empty() ? "" : "\n", statements);
  }

 private:
  /// TVM tells globals, types and constructors apart by identity, so each is made once, at the top.
  std::string declared(std::string_view maker, const std::string& name, std::string_view suffix,
                       const std::string& more = {}) {
    std::string& identifier = identifiers_[concat(maker, " ", name)];
    if (!identifier.empty()) return identifier;
    identifier = claimName(concat(name, suffix));
    declarations_.push_back(concat(identifier, " = relay.", maker, "(", quote(name), more, ")"));
    return identifier;
  }

  std::string global(const std::string& name) { return declared("GlobalVar", name, "_global"); }
  std::string dataType(const std::string& name) { return declared("GlobalTypeVar", name, ""); }
  std::string typeVariable(const std::string& name) { return declared("TypeVar", name, ""); }
  std::string constructor(const std::string& name) { return declared("Constructor", name, ""); }

  void declareConstructors(const DataDefinition& data) {
    for (const ConstructorDefinition& each : data.constructors) {
      declared("Constructor", each.name, "", concat(", ", spellTypes(each.fields), ", ", dataType(data.name)));
    }
  }

  std::string spellTypeParameters(const std::vector<std::string>& names) {
    return listOf(mapped(names, [&](const std::string& name) { return typeVariable(name); }));
  }

  std::string spellTypes(std::span<const Type> types) {
    return listOf(mapped(types, [&](const Type& type) { return spellType(type); }));
  }

  std::string spellType(const Type& type) {
    const std::span<const Type> parts = type.parts();
    switch (type.kind()) {
      case TypeKind::Tensor:
        return call("TensorType", {spellShape(type.shape()), quote(toString(type.dtype()))});
      case TypeKind::Tuple:
        return call("TupleType", {spellTypes(parts)});
      case TypeKind::Function:
        return call("FuncType", {spellTypes(parts.first(parts.size() - 1)), spellType(parts.back()),
                                 spellTypeParameters(type.labels())});
      case TypeKind::Reference:
        return call("RefType", {spellType(parts[0])});
      case TypeKind::Data:
        return call("TypeCall", {dataType(type.name()), spellTypes(parts)});
      case TypeKind::Variable:
        return typeVariable(type.name());
      default:
        return call("IncompleteType", {});
    }
  }

  void writeModule() {
    writeStatement("module = tvm.IRModule()");
    for (const DataDefinition& data : module().dataTypes) {
      Items constructors;
      for (const ConstructorDefinition& each : data.constructors) constructors.push_back(constructor(each.name));
      const std::string name = dataType(data.name);
      writeStatement(concat("module[", name, "] = ",
                            call("TypeData", {name, spellTypeParameters(data.typeParameters), listOf(constructors)})));
    }
    for (const GlobalFunction& each : module().functions) {
      writeStatement(concat("module[", global(each.name), "] = ", mention(each.function)));
    }
  }

  std::string spellVariable(const ExprNode& node) {
    const Type& type = declaredType(node);
    Items arguments = {quote(node.symbol)};
    if (type.isTensor())
      arguments.push_back(concat("shape=", spellShape(type.shape()), ", dtype=", quote(toString(type.dtype()))));
    if (!type.isTensor() && !type.isUnknown()) arguments.push_back(spellType(type));
    return call("var", arguments);
  }

  std::string spellConstant(const ExprNode& node) {
    if (!node.value) return spellVariable(node);
    const Tensor& value = node.value;
    const std::string dtype = quote(toString(value.dtype()));
    if (value.rank() > 0) return call("const", {constantEntry(node), dtype});
    if (const std::optional<std::string> number = spellScalar(value, Language::Python)) {
      // NumPy has no bfloat16.
      return value.dtype() == DType::BFloat16 ? call("cast", {call("const", {*number}), dtype})
                                              : call("const", {*number, dtype});
    }
    usesNumPy_ = true;
    return call(
        "const",
        {concat("np.array(", spellBits(value), ", \"uint", 8 * value.byteSize(), "\").view(", dtype, ")"), dtype});
  }

  /// TVM gives nn.dense a type for data of any rank, but compiles it only for a matrix.
  bool needsMatrix(const ExprNode& node) const {
    const Shape& result = typeOf(node).shape();
    return node.symbol == "nn.dense" && result.size() > 2 && std::ranges::count(result, kAnyExtent) <= 1 &&
           std::ranges::count(result, 0) == 0;
  }

  std::string spellCall(const ExprNode& node) {
    Items operands = mentions(node.operands);
    const bool folds = node.op != nullptr && needsMatrix(node);
    if (folds) operands[0] = call("reverse_reshape", {operands[0], "[-1, 0]"});
    if (std::optional<std::string> spelt = spellPythonCall(node, operands)) {
      return folds ? call("reshape",
                          {*spelt, spellAttribute(Attribute::integers(typeOf(node).shape()), Language::Python)})
                   : *spelt;
    }
    usesUnsupported_ = true;
    operands.insert(operands.begin(), quote(node.symbol));
    Items attributes;
    for (const auto& [name, value] : node.attributes)
      attributes.push_back(concat(quote(name), ": ", spellAttribute(value, Language::Python)));
    if (!attributes.empty()) operands.push_back(concat("{", join(attributes, ", "), "}"));
    return concat("unsupported(", join(operands, ", "), ")");
  }

  std::string spellFunction(const ExprNode& node) {
    Items parameters = mentions(node.parameters());
    // The constants that the source left out are given to a run, like parameters.
    for (size_t i = 0; &node == module().main().get() && i < nodes().size(); ++i) {
      if (nodes()[i]->kind == ExprKind::Constant && !nodes()[i]->value) parameters.push_back(mention(nodes()[i]));
    }
    Items arguments = {listOf(parameters), mention(node.body())};
    if (const Type result = statedResult(node); !result.isUnknown()) arguments.push_back(spellType(result));
    if (!node.typeParameters.empty()) arguments.push_back("type_params=" + spellTypeParameters(node.typeParameters));
    Items attributes;
    for (const auto& [name, value] : node.attributes) {
      if (value.kind == Attribute::Kind::Opaque || value.isNone()) continue;
      const std::string spelt = spellAttribute(value, Language::Python);
      attributes.push_back(concat(
          quote(name), ": ", value.kind == Attribute::Kind::Integer ? concat("tvm.tir.const(", spelt, ")") : spelt));
    }
    return call("Function", arguments) +
           (attributes.empty() ? "" : concat(".with_attr({", join(attributes, ", "), "})"));
  }

  std::string spellPattern(const Pattern& pattern) {
    if (pattern.kind == Pattern::Kind::Wildcard) return call("PatternWildcard", {});
    if (pattern.kind == Pattern::Kind::Variable) return call("PatternVar", {mention(pattern.variable)});
    const Items fields = mapped(pattern.fields, [&](const Pattern& field) { return spellPattern(field); });
    if (pattern.kind == Pattern::Kind::Tuple) return call("PatternTuple", {listOf(fields)});
    return call("PatternConstructor", {constructor(pattern.constructor), listOf(fields)});
  }

  std::string spellMatch(const ExprNode& node) {
    Items clauses;
    for (const Pattern& pattern : node.patterns) {
      clauses.push_back(call("Clause", {spellPattern(pattern), mention(node.operands[clauses.size() + 1])}));
    }
    return call("Match", {mention(node.operands[0]), listOf(clauses) + (node.partial ? ", complete=False" : "")});
  }

  std::string spellStatement(const ExprNode& node) override {
    const std::string span = spans_.next(node);
    usesLayer_ |= !span.empty();
    return span.empty() ? spell(node) : concat("layer(", quote(span), ", ", spell(node), ")");
  }

  std::string spell(const ExprNode& node) override {
    const std::span<const Expr> operands = node.operands;
    switch (node.kind) {
      case ExprKind::Var:
        return spellVariable(node);
      case ExprKind::Global:
        return global(node.symbol);
      case ExprKind::Constructor:
        return constructor(node.symbol);
      case ExprKind::Constant:
        return spellConstant(node);
      case ExprKind::Call:
        return spellCall(node);
      case ExprKind::Apply:
        return call("Call", {mention(operands[0]), listOf(mentions(operands.subspan(1)))});
      case ExprKind::Tuple:
        return call("Tuple", {listOf(mentions(operands))});
      case ExprKind::Field:
        return call("TupleGetItem", {mention(operands[0]), concat(node.index)});
      case ExprKind::Let:
        return call("Let", mentions(operands));
      case ExprKind::If:
        return call("If", mentions(operands));
      case ExprKind::Function:
        return spellFunction(node);
      case ExprKind::Match:
        return spellMatch(node);
      case ExprKind::RefCreate:
        return call("RefCreate", mentions(operands));
      case ExprKind::RefRead:
        return call("RefRead", mentions(operands));
      case ExprKind::RefWrite:
        return call("RefWrite", mentions(operands));
      default:
        return mention(node.body());  // TVM's graphs have no place for lines that nothing uses.
    }
  }

  std::map<std::string, std::string> identifiers_;
  Items declarations_;
  LayerSpans spans_;
  bool usesLayer_ = false;
  bool usesNumPy_ = false;
  bool usesUnsupported_ = false;
};

}  // namespace
}  // namespace source

std::string pythonSource(const Model& model) { return source::PythonWriter(model).write(); }

}  // namespace relayscope
