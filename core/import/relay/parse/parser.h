// The parser's state. Its work is divided among definitions.cpp, scopes.cpp and expressions.cpp.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/import/relay/parse/names.h"
#include "core/import/relay/parse/types.h"
#include "core/import/relay/upgrade/calls.h"
#include "core/ir/expr_map.h"
#include "core/ir/module.h"

namespace relayscope::text {

class Parser {
 public:
  /// The program is the first `length` bytes of the source.
  Parser(const Source& source, size_t length, const Metadata& metadata, Era& era);

  LoadedModule readModule();

 private:
  struct Let {
    Expr variable;
    Expr value;
    Place place;
  };

  struct Scope {
    std::vector<Let> lets;
    /// The nodes named in it.
    std::vector<Expr> lines;
    /// The value of the last statement.
    Expr last;
  };

  /// How a scope is delimited. One that runs on into the text around it ends with its first plain expression.
  enum class Bounds : uint8_t { Closed, RunsOn };

  // definitions.cpp
  void readHeader();
  void readDataType();
  void readGlobalFunction();
  void readBareProgram();
  std::string readGlobalName();
  void addFunction(std::string name, const Expr& function);
  void checkGlobals() const;
  void chooseMain();

  // scopes.cpp
  Expr readScope(Bounds bounds);
  Expr readBraces();
  /// Reads up to and including the scope's result, which is null if the last statement is a binding.
  Expr readStatements(Scope& scope, Bounds bounds);
  void readNamedLine(Scope& scope);
  void readLet(Scope& scope);
  void endStatement(const Expr& value);
  bool seesEndOfScope() const;
  Expr closeScope(Scope& scope, Expr result);
  Expr readParentheses();
  Expr readVariable(std::string& name);
  Expr declareVariable(Names::Kind kind);
  Expr readFunction(Place place);
  Expr readIf(Place place);
  Expr readMatch(Place place);
  Pattern readPattern();

  // expressions.cpp
  Expr readExpression(int weakest = 0);
  Expr readPostfix();
  bool seesArguments(const ExprNode& callee) const;
  Expr readPrimary();
  Expr readKeyword(Place place);
  Expr readName();
  [[noreturn]] void refuseName(const std::string& name, Place place) const;
  Expr readLiteral();
  Expr readMetaConstant();
  Expr readCall(std::string name, Place place, bool quoted);
  Expr readApplication(Expr callee, Place place);
  void readArguments(WrittenCall& call);
  /// Gives a node its place, and what the comments after it say, unless it has them already.
  Expr annotate(Expr node, Place place);
  static Expr annotate(Expr node, Place place, Remarks remarks);

  Cursor cursor_;
  const Metadata& metadata_;
  Era& era_;
  LoadedModule loaded_;
  TypeReader types_;
  CallBuilder calls_;
  Names names_;

  /// Without a signature, any unknown name is a parameter.
  bool hasSignature_ = true;
  /// Whether the scope last read had no result of its own.
  bool endedInBinding_ = false;
  Scope* scope_ = nullptr;
  std::vector<Expr> freeVariables_;
  /// How often each node that has a name is mentioned.
  ExprMap<size_t, Expr> mentions_;
  std::unordered_map<size_t, Expr> metaConstants_;
  /// Each with its number of fields.
  std::map<std::string, size_t, std::less<>> constructors_;
  std::map<std::string, Place> definedGlobals_;
  std::vector<Expr> mentionedGlobals_;
};

}  // namespace relayscope::text
