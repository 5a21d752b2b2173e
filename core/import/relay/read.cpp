#include "core/import/relay/read.h"

#include <utility>

#include "core/formats/text.h"
#include "core/import/relay/mend/encoding.h"
#include "core/import/relay/mend/foreign.h"
#include "core/import/relay/mend/mend.h"
#include "core/import/relay/mend/repairs.h"
#include "core/import/relay/parse/parse.h"
#include "core/import/relay/upgrade/upgrades.h"

namespace relayscope {
namespace text {
namespace {

/// Tries readings of one text, and remembers the failure of the one that got furthest.
class Attempts {
 public:
  explicit Attempts(const Era& era) : era_(era) {}

  std::optional<LoadedModule> parse(const Source& source) {
    try {
      return parseRelay(source, era_);
    } catch (const TwoReadings&) {
      throw;
    } catch (const Error& error) {
      if (error.code == ErrorCode::Limit || error.code == ErrorCode::Memory) throw;
      const auto reach = [](const Error& one) { return std::pair(one.place.line, one.place.column); };
      if (!furthest_ || reach(error) > reach(*furthest_)) furthest_ = error;
      return std::nullopt;
    }
  }

  /// Lost asterisks are looked for even here, since they can turn whole lines into a comment and still parse.
  std::optional<LoadedModule> parseAsItIs(Source source) {
    mendInvisibles(source);
    const bool mended = mendCommentMarks(source);
    std::optional<LoadedModule> loaded = parse(source);
    if (loaded && mended) loaded->warnings.emplace_back("the text was mended: the asterisks of comments were put back");
    return loaded;
  }

  const std::optional<Error>& furthest() const { return furthest_; }
  void forget() { furthest_.reset(); }

 private:
  Era era_;
  std::optional<Error> furthest_;
};

Source readCharacters(Bytes bytes) {
  Source source = Source::borrowing(textOf(bytes));
  mendLineEndings(source);
  return source;
}

LoadedModule withWarnings(LoadedModule loaded, const FoundModule& found, size_t count, bool chosen) {
  Warnings warnings = found.warnings;
  if (count > 1 && !chosen) {
    warnings.push_back(
        concat("the text holds ", count, " modules, and the first is read; the option `module` picks another"));
  }
  loaded.warnings.insert(loaded.warnings.begin(), warnings.begin(), warnings.end());
  return loaded;
}

LoadedModule read(const Source& source, std::optional<size_t> which, const Era& era) {
  const size_t index = which.value_or(0);
  Attempts attempts(era);
  if (std::optional<LoadedModule> loaded = attempts.parseAsItIs(source)) {
    if (index == 0) return std::move(*loaded);
    fail(ErrorCode::Argument, "there is no module ", index, ": the text holds only one, which is number 0");
  }
  size_t count = 0;
  bool joinedLines = false;
  bool isRelay = false;
  for (const Joining joining : kJoinings) {
    const MendedText mended = mend(source, joining);
    if (count == 0 && mended.modules.size() > 1) attempts.forget();
    count = std::max(count, mended.modules.size());
    if (index < mended.modules.size()) {
      const FoundModule& found = mended.modules[index];
      isRelay |= showsRelay(found.source.text());
      if (std::optional<LoadedModule> loaded = attempts.parse(found.source)) {
        return withWarnings(std::move(*loaded), found, mended.modules.size(), which.has_value());
      }
    }
    joinedLines |= mended.joinedLines;
    if (joining == Joining::Last && !joinedLines) break;
  }
  if (!isRelay) refuseOtherLanguages(source.text());
  if (count == 0) refuseAsNotRelay(source);
  if (index >= count || !attempts.furthest()) {
    fail(ErrorCode::Argument, "there is no module ", index, ": the text holds ", count, ", numbered from 0");
  }
  throw Error(*attempts.furthest());
}

}  // namespace
}  // namespace text

std::vector<ModuleListing> listModules(Bytes source) {
  std::vector<ModuleListing> listings;
  for (text::FoundModule& found : text::mend(text::readCharacters(source), text::kJoinings[0]).modules) {
    listings.push_back({std::move(found.title), found.firstLine, found.lastLine});
  }
  return listings;
}

LoadedModule readRelay(Bytes source, std::optional<size_t> which, std::string_view tvm) {
  return text::read(text::readCharacters(source), which, text::Era::chosenBy(tvm));
}

}  // namespace relayscope
