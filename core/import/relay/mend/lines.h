// Recognising Relay by its looks, in text that cannot be parsed yet.
#pragma once

#include <string_view>
#include <vector>

#include "core/base/characters.h"
#include "core/import/relay/source.h"

namespace relayscope::text {

struct Line {
  size_t end() const { return begin + text.size(); }

  size_t begin;
  /// Without the line feed.
  std::string_view text;
};

std::vector<Line> linesOf(std::string_view text);

/// The rest of the line, or as much of it as looks need, so that one very long line is not read again and again.
std::string_view glanceAt(std::string_view text, size_t offset);

/// Words that prose is unlikely to hold.
enum class Landmark : uint8_t {
  None,
  Header,    ///< #[version = "0.0.5"] or v0.0.4
  DataType,  ///< type List[A] {
  Global,    ///< def @main(
  Function,  ///< fn (%x
  Binding,   ///< %0 =, let %x or free_var %x
};

Landmark landmarkAt(std::string_view text, size_t offset);
/// The offset of the first, or kNowhere.
size_t findLandmark(std::string_view text);

/// Whether a statement or a scope's result could start so.
bool looksLikeStatement(std::string_view line);
bool looksLikeFence(std::string_view line);
/// Whether it starts with a time or a level such as WARNING.
bool looksLikeLogEntry(std::string_view line);
/// The length of the level, such as INFO, that is at `offset`, or 0.
size_t logLevelAt(std::string_view text, size_t offset);

}  // namespace relayscope::text
