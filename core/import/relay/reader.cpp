// The reader of Relay text. A paste may begin with anything, so it matches any text.
#include <algorithm>
#include <array>

#include "core/base/characters.h"
#include "core/base/utf8.h"
#include "core/formats/binary.h"
#include "core/formats/text.h"
#include "core/import/readers.h"
#include "core/import/relay/read.h"

namespace relayscope {
namespace {

using namespace text;
using Holds = FileKind::Holds;

/// Mending looks hard for a program in any text, which is slow in a large one and finds scraps in noise.
bool showsProgram(std::string_view text) {
  for (size_t at = text.find('%'); at != std::string_view::npos; at = text.find('%', at + 1)) {
    const size_t end = skipWhile(text, at + 1, isDigit);
    if (end > at + 1 && hasAt(text, end, " = ") && isLetter(charAt(text, end + 3))) return true;
  }
  const auto shows = [&](std::string_view sign) { return contains(text, sign); };
  return std::ranges::any_of(std::array{"def @", "fn (%", "fn(%", "free_var ", "Tensor[(", "Tensor\\[("}, shows);
}

bool holdsModule(std::string_view text) { return showsProgram(text) && !listModules(asBytes(text)).empty(); }

/// Without a reason, the text is not Relay or is too broken to tell.
FileKind judgeByReading(std::string_view text) {
  try {
    const bool hasNodes = !Model(readRelay(asBytes(text))).names().listed().empty();
    return {hasNodes || holdsModule(text) ? Holds::Model : Holds::Unknown};
  } catch (const Error& error) {
    if (error.code == ErrorCode::Memory) throw;
    const bool isPlaced = error.place.line != 0;
    if (error.code == ErrorCode::File || (error.code == ErrorCode::Syntax && !isPlaced)) {
      return {Holds::Unknown, linePrefix(error.place) + error.message};
    }
    return {!isPlaced || holdsModule(text) ? Holds::Model : Holds::Unknown};
  }
}

FileKind identify(const InputFile& file, std::string_view name) {
  std::string_view head = asText(file.head());
  while (file.isLongerThanHead() && !head.empty() && !isAscii(head.back())) head.remove_suffix(1);
  // Most programs show in their head, which spares reading their constants.
  FileKind kind = showsProgram(head) ? judgeByReading(head) : FileKind{};
  if (kind.holds == Holds::Model) return kind;
  const std::string_view text = asText(file.bytes());
  const bool mayBeProgram = showsProgram(text);
  // A number by itself is a Relay program too.
  if (!mayBeProgram && holdsNumbers(text)) return {Holds::Tensors};
  kind = judgeByReading(mayBeProgram ? text : head);
  if (kind.holds == Holds::Model) return kind;
  // A broken file goes by its name, so that its reader says where the fault is.
  const bool isOtherLanguage = !kind.reason.empty() && utf8::isValid(text);
  if (!isOtherLanguage && hasEnding(name, {".csv", ".tsv", ".dat", ".json"})) return {Holds::Tensors};
  if (!kind.reason.empty()) return kind;
  if (hasEnding(name, {kRelayReader.ending})) return {Holds::Model};
  return {Holds::Unknown, "it holds no Relay, and is not a table of numbers"};
}

Model open(const InputFile& file, const LoadOptions& options) {
  return pinnedModel(readRelay(file.bytes(), options.module, options.tvm), options, kRelayReader.name);
}

}  // namespace

const Reader kRelayReader = {
    .name = "Relay text",
    .ending = ".relay",
    .matches = [](const InputFile& file) { return looksLikeText(file.head()); },
    .open = open,
    .identify = identify,
};

}  // namespace relayscope
