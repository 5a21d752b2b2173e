// TIR as TVMScript.
#include "core/backend/loops/tir/function.h"

namespace relayscope::loops {
namespace {

std::string script(Scalar scalar) { return toText(scalar, Notation::Script); }

bool isSerialLoop(const Statement& statement) {
  return statement.kind == Statement::Kind::For && statement.loop.kind == LoopKind::Serial;
}

std::string tupleOf(const Shape& shape) { return shape.size() == 1 ? concat("(", shape[0], ",)") : toString(shape); }

/// Writes the line of a loop, or of all the serial loops directly within one another, and gives the last of them.
const Statement& printLoops(const Statement& first, size_t depth, const std::vector<NodeId>& nodes, Listing& listing) {
  const Statement* last = &first;
  Indices variables{first.loop.variable};
  while (isSerialLoop(*last) && last->body.size() == 1 && isSerialLoop(last->body[0])) {
    last = last->body.data();
    variables.push_back(last->loop.variable);
  }
  constexpr const char* kRanges[] = {"range", "T.unroll", "T.vectorized"};
  const char* range = variables.size() > 1 ? "T.grid" : kRanges[static_cast<size_t>(first.loop.kind)];
  listing.addLine(depth, concat("for ", toText(variables, Notation::Script), " in ", range, extentsOf(variables), ":"),
                  nodes);
  return *last;
}

void printStatements(const std::vector<Statement>& statements, size_t depth, const std::vector<NodeId>& nodes,
                     Listing& listing) {
  for (const Statement& statement : statements) {
    if (statement.kind == Statement::Kind::For) {
      printStatements(printLoops(statement, depth, nodes, listing).body, depth + 1, nodes, listing);
    } else if (statement.kind == Statement::Kind::If) {
      listing.addLine(depth, concat("if ", script(statement.value), ":"), nodes);
      printStatements(statement.body, depth + 1, nodes, listing);
    } else if (statement.kind == Statement::Kind::Store) {
      listing.addLine(depth, concat(script(statement.target), " = ", script(statement.value)), nodes);
    } else {
      const ExternalCall& external = *statement.external;
      Arrays arguments = external.inputs;
      arguments.insert(arguments.end(), external.outputs.begin(), external.outputs.end());
      listing.addLine(
          depth,
          concat("T.call_packed(\"", external.call->symbol, "\", ", listArrays(arguments, Notation::Script), ")"),
          nodes);
    }
  }
}

}  // namespace

Listing printFunction(const Function& function, const std::string& name) {
  std::vector<bool> isParameter(function.pool->arrays().size());
  std::vector<std::string> parameters;
  for (const Arrays* arrays : {&function.inputs, &function.outputs}) {
    for (const Array* array : *arrays) {
      if (array->literal) continue;
      isParameter[array->slot] = true;
      parameters.push_back(concat(array->name, ": T.Buffer(", tupleOf(array->shape), ", \"", array->dtype, "\")"));
    }
  }
  Listing listing;
  listing.addLine(0, "@T.prim_func");
  listing.addLine(0, concat("def ", name, "(", join(parameters, ", "), "):"));
  for (const Arrays* arrays : {&function.inputs, &function.written}) {
    for (const Array* array : *arrays) {
      if (array->literal) continue;
      const int64_t count = elementCount(array->shape);
      if (!isParameter[array->slot]) {
        listing.addLine(1, concat(array->name, " = T.allocate([", count, "], \"", array->dtype, "\", \"global\")"));
      }
      const std::string dtype = array->dtype == DType::Float32 ? "" : concat("\"", array->dtype, "\", ");
      listing.addLine(1, concat(array->name, "_1 = T.Buffer((", count, ",), ", dtype, "data=", array->name,
                                isParameter[array->slot] ? ".data)" : ")"));
    }
  }
  for (const Function::Nest& nest : function.nests) printStatements(nest.statements, 1, nest.nodes, listing);
  if (function.nests.empty()) listing.addLine(1, "T.evaluate(0)");
  return listing;
}

}  // namespace relayscope::loops
