// The top level of a module: its header, data types and functions.
#include "core/base/suggest.h"
#include "core/import/relay/parse/parse.h"
#include "core/import/relay/parse/parser.h"

namespace relayscope::text {

LoadedModule parseRelay(const Source& source, Era era) {
  const size_t table = findTable(source.text());
  const Metadata metadata = table == kNowhere ? Metadata() : Metadata(source, startOfTable(source.text(), table));
  if (const Releases saved = releasesNamed(metadata.version())) era.show(saved);
  if (contains(source.text().substr(0, table), "meta[runtime.BoxInt]")) era.show(releasesFrom(18));
  LoadedModule loaded = Parser(source, table, metadata, era).readModule();
  // A later line can show which release wrote the text, and so settle what an earlier one means.
  if (!era.needsSecondPass()) return loaded;
  loaded = {};
  era.complete = true;
  return Parser(source, table, metadata, era).readModule();
}

Parser::Parser(const Source& source, size_t length, const Metadata& metadata, Era& era)
    : cursor_(source.text().substr(0, length), &source),
      metadata_(metadata),
      era_(era),
      types_(metadata),
      calls_(metadata, era, loaded_.warnings) {}

LoadedModule Parser::readModule() {
  readHeader();
  bool bare = false;
  while (!cursor_.atEnd() && !cursor_.accept("#[metadata]") && !cursor_.accept("METADATA:")) {
    if (bare) cursor_.expected("nothing after the program's result");
    if (cursor_.acceptWord("type")) {
      readDataType();
    } else if (cursor_.acceptWord("def")) {
      readGlobalFunction();
    } else {
      if (definedGlobals_.contains("main")) cursor_.expected("`def` or `type`");
      readBareProgram();
      bare = true;
    }
  }
  if (!cursor_.atEnd()) cursor_.expected("the metadata's JSON");
  if (loaded_.module.functions.empty()) cursor_.expected("a function");
  checkGlobals();
  chooseMain();
  return std::move(loaded_);
}

void Parser::readHeader() {
  if (cursor_.accept("#[")) {
    cursor_.expect("version");
    cursor_.expect("=");
    if (!isOneOf(cursor_.peek(), "\"'")) cursor_.expected("a version in quotes");
    cursor_.takeString();
    cursor_.expect("]");
    era_.from07 = true;
    const size_t after = skipWhile(cursor_.text(), cursor_.taken(), isSpace);
    if (hasAt(cursor_.text(), after, kReleaseComment)) era_.show(releasesFrom(kLastRelease));
  } else if (cursor_.sees("v0.0.") && isDigit(cursor_.peek(5))) {
    era_.header = cursor_.peek(5) - '0';
    era_.before08 |= era_.header <= 4;
    era_.bareFloats |= era_.header <= 3;
    cursor_.moveTo(cursor_.next() + 6);
  }
}

void Parser::readDataType() {
  DataDefinition definition{.name = std::string(cursor_.expectWord("the name of a type"))};
  types_.declareDataType(definition.name);
  definition.typeParameters = types_.readParameters(cursor_);
  cursor_.expect("{");
  readList(cursor_, "}", [&] {
    ConstructorDefinition& constructor = definition.constructors.emplace_back();
    constructor.name = cursor_.expectWord("the name of a constructor");
    if (cursor_.accept("(")) readList(cursor_, ")", [&] { constructor.fields.push_back(types_.read(cursor_)); });
    constructors_[constructor.name] = constructor.fields.size();
  });
  types_.forget(definition.typeParameters);
  loaded_.module.dataTypes.push_back(std::move(definition));
}

std::string Parser::readGlobalName() {
  if (cursor_.peek() != '@') cursor_.expected("a name such as @main");
  if (cursor_.peek(1) == '"') {
    cursor_.accept("@");
    return cursor_.takeString();
  }
  const std::string_view text = cursor_.text();
  size_t end = cursor_.next() + 1;
  while (end < text.size() && !isSpace(text[end]) && !isOneOf(text[end], "()[]{}<,;") && !hasAt(text, end, "/*")) ++end;
  if (end == cursor_.next() + 1) cursor_.expected("a name after the @");
  return std::string(cursor_.takeUpTo(end).substr(1));
}

void Parser::readGlobalFunction() {
  const Place place = cursor_.place();
  std::string name = readGlobalName();
  if (const auto earlier = definedGlobals_.find(name); earlier != definedGlobals_.end()) {
    failAt(place, ErrorCode::Name, "@", name, " is already defined on line ", earlier->second.line);
  }
  addFunction(std::move(name), readFunction(place));
  cursor_.accept(";");
}

void Parser::readBareProgram() {
  const Place place = cursor_.place();
  hasSignature_ = cursor_.peekWord() == "fn";
  const Expr body = readScope(Bounds::Closed);
  addFunction("main", body->kind == ExprKind::Function ? body : annotate(makeFunction({}, body), place, {}));
}

void Parser::addFunction(std::string name, const Expr& function) {
  Expr closed = function;
  if (!freeVariables_.empty()) {
    std::vector<Expr> parameters(function->parameters().begin(), function->parameters().end());
    parameters.insert(parameters.end(), freeVariables_.begin(), freeVariables_.end());
    closed = makeFunction(std::move(parameters), function->body(), function->annotation, function->typeParameters,
                          function->attributes);
    closed->origin.place = function->origin.place;
    freeVariables_.clear();
  }
  closed->origin.names.clear();
  definedGlobals_[name] = closed->origin.place;
  loaded_.module.functions.push_back({std::move(name), std::move(closed)});
}

void Parser::checkGlobals() const {
  for (const Expr& global : mentionedGlobals_) {
    if (definedGlobals_.contains(global->symbol)) continue;
    std::vector<std::string> defined;
    for (const auto& [name, place] : definedGlobals_) defined.push_back("@" + name);
    const std::string advice = didYouMean("@" + global->symbol, defined);
    failAt(global->origin.place, ErrorCode::Name, "@", global->symbol, " is not defined",
           advice.empty() ? "; print the whole module, not one function of it" : advice);
  }
}

void Parser::chooseMain() {
  Module& module = loaded_.module;
  const auto isMain = [](const GlobalFunction& function) { return function.name == "main"; };
  const auto found = std::find_if(module.functions.begin(), module.functions.end(), isMain);
  module.mainIndex = std::min(static_cast<size_t>(found - module.functions.begin()), module.functions.size() - 1);
  if (found == module.functions.end() && module.functions.size() > 1) {
    loaded_.warnings.push_back(
        concat("there is no @main, so the last function, @", module.functions.back().name, ", is the one that runs"));
  }
}

}  // namespace relayscope::text
