// Types, in annotations and in the comments that TVM prints after expressions.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/import/relay/parse/cursor.h"
#include "core/import/relay/parse/metadata.h"
#include "core/ir/type.h"

namespace relayscope::text {

/// What the comments after an expression or a declaration say.
struct Remarks {
  Type type;
  std::string span;
};

class TypeReader {
 public:
  explicit TypeReader(const Metadata& metadata) : metadata_(metadata) {}

  Type read(Cursor& cursor);
  /// Takes the comments that follow what the cursor last took. One that makes no sense is only a comment.
  Remarks readRemarks(Cursor& cursor);

  /// `[A, B]`, if it is there. The names stay in force until they are given to forget().
  std::vector<std::string> readParameters(Cursor& cursor);
  void forget(const std::vector<std::string>& parameters);
  void declareDataType(const std::string& name) { dataTypes_.insert(name); }

 private:
  Type readAnyKind(Cursor& cursor);
  Type readTensor(Cursor& cursor);
  int64_t readExtent(Cursor& cursor, std::string& label);
  Type readFunction(Cursor& cursor);
  Type readNamed(Cursor& cursor);
  std::vector<Type> readSeveral(Cursor& cursor, std::string_view closer);
  /// Unknown unless `text` starts with a type. Sets `length` to that of the type.
  Type readFromComment(std::string_view text, size_t& length);
  void interpretBlock(std::string_view comment, Remarks& remarks);

  const Metadata& metadata_;
  std::set<std::string, std::less<>> dataTypes_;
  std::multiset<std::string, std::less<>> variables_;
};

}  // namespace relayscope::text
