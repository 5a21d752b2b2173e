#include "core/import/relay/mend/modules.h"

#include <set>

#include "core/import/relay/mend/extent.h"
#include "core/import/relay/mend/lines.h"
#include "core/import/relay/parse/metadata.h"

namespace relayscope::text {
namespace {

constexpr size_t kLongestTitle = 160;
constexpr std::string_view kTableHeading = "#[metadata]";

/// How much a piece of text looks like a whole module, and not like a line that prose quotes.
enum class Standing : uint8_t { Mention, Fragment, Whole };

struct Candidate {
  size_t begin = 0;
  size_t end = 0;
  Standing standing = Standing::Mention;
  /// Whether it is made of `def` and `type`, so that more of them may follow.
  bool extensible = false;
  std::set<std::string_view> defined;
  /// In order: what to replace each range with.
  std::vector<std::pair<Range, std::string>> edits;
  size_t missingBraces = 0;
};

size_t endOfHeader(std::string_view text, size_t offset) {
  const std::string_view line = glanceAt(text, offset);
  return offset + (line.starts_with('v') ? 6 : std::min(line.find(']'), line.size() - 1) + 1);
}

/// The next landmark, or line that is a call by itself.
size_t findStart(std::string_view text, size_t from) {
  for (size_t at = from; at < text.size(); ++at) {
    if (at == from || text[at - 1] == '\n') {
      at = skipWhile(text, at, isSpace);
      const std::string_view line = glanceAt(text, at);
      const size_t word = skipWhile(line, 0, isDottedCharacter);
      if (hasAnyAt(line, word, {"(%", "(meta["}) && isLetter(line[0])) return at;
      if (hasAnyAt(line, 0, {"// %", "# %"})) at = endOfLine(text, at);
    }
    if (landmarkAt(text, at) != Landmark::None) return at;
  }
  return kNowhere;
}

/// "@main" or "List", or nothing for a program without definitions.
std::string_view nameDefinedAt(std::string_view text, size_t offset) {
  const Landmark landmark = landmarkAt(text, offset);
  if (landmark != Landmark::Global && landmark != Landmark::DataType) return {};
  const size_t name = skipWhile(text, skipWhile(text, offset, isLetter), isSpace);
  return text.substr(name, text.find_first_of("([{ \n", name) - name);
}

class Finder {
 public:
  explicit Finder(std::string_view text) : text_(text) {}

  std::vector<Candidate> find() {
    for (size_t at = findStart(text_, 0); at != kNowhere;) at = findStart(text_, readItem(at));
    Standing best = Standing::Mention;
    for (const Candidate& candidate : candidates_) best = std::max(best, candidate.standing);
    std::erase_if(candidates_, [&](const Candidate& candidate) { return candidate.standing < best; });
    return std::move(candidates_);
  }

 private:
  /// Gives the offset from which to go on.
  size_t readItem(size_t begin) {
    size_t start = begin;
    if (landmarkAt(text_, begin) == Landmark::Header) {
      start = skipTrivia(text_, endOfHeader(text_, begin));
      const Landmark next = landmarkAt(text_, start);
      if (next == Landmark::Header || (next == Landmark::None && !looksLikeStatement(glanceAt(text_, start))))
        return start;
    }
    const Extent extent = measureItem(text_, start);
    const std::string_view name = nameDefinedAt(text_, start);
    if (start != begin || !joinLast(begin, name, extent))
      candidates_.push_back({.begin = begin, .extensible = !name.empty()});
    Candidate& candidate = candidates_.back();
    candidate.standing = std::max(candidate.standing, standingOf(extent, name, start != begin));
    candidate.defined.insert(name);
    for (const Range& intrusion : extent.intrusions) candidate.edits.emplace_back(intrusion, "");
    if (extent.missingBraces > 0) {
      candidate.edits.emplace_back(Range{extent.end, extent.end}, "\n" + std::string(extent.missingBraces, '}'));
      candidate.missingBraces += extent.missingBraces;
    }
    candidate.end = extent.end;
    takeTable(candidate);
    return candidate.end;
  }

  static Standing standingOf(const Extent& extent, std::string_view name, bool hasHeader) {
    if (!name.empty() && !name.starts_with('@')) return Standing::Mention;
    if (hasHeader || extent.hasBraces || (extent.hasResult && extent.statements > 1)) return Standing::Whole;
    return extent.statements > 1 ? Standing::Fragment : Standing::Mention;
  }

  /// Whether the item is a further part of the last module.
  bool joinLast(size_t begin, std::string_view name, const Extent& extent) {
    if (candidates_.empty()) return false;
    Candidate& last = candidates_.back();
    const bool adjacent = skipTrivia(text_, last.end) == begin;
    if (name.empty()) {
      // Lines that carry on straight after a module's end show a mistake in it, which the parser is to report.
      const std::string_view line = glanceAt(text_, begin);
      const bool carriesOn =
          line.starts_with('%') ? !hasWordAt(line, 0, "%0") : isDigit(charAt(line, line.find("(%") + 2));
      return adjacent && carriesOn && landmarkAt(text_, begin) != Landmark::Function;
    }
    const bool hasMain = last.defined.contains("@main");
    if (!last.extensible || last.defined.contains(name) || (hasMain && !name.starts_with('@'))) return false;
    if (adjacent) return true;
    const bool lastIsMention = last.standing == Standing::Mention && last.defined.begin()->starts_with('@');
    const size_t recent = last.end - std::min(last.end - last.begin, kSearchedForUse);
    const bool needed = !hasMain || contains(text_.substr(recent, last.end - recent), concat(name, "("));
    if (!needed || lastIsMention || !extent.hasBraces) return false;
    last.edits.emplace_back(Range{last.end, begin}, "\n");
    return true;
  }

  void takeTable(Candidate& candidate) const {
    size_t table = startOfTable(text_, skipWhile(text_, candidate.end, isSpace));
    const size_t next = skipTrivia(text_, candidate.end);
    if (table == kNowhere) table = startOfTable(text_, next);
    if (table == kNowhere) {
      // A table too damaged to recognise is for the parser to refuse, not for dropping.
      const size_t brace = skipWhile(text_, next + kTableHeading.size(), isSpace);
      if (hasAt(text_, next, kTableHeading) && charAt(text_, brace) == '{') candidate.end = brace + 1;
      return;
    }
    candidate.end = std::min(measureJson(text_, table).end, text_.size());
    candidate.extensible = false;
  }

  /// Keeps a text of very many definitions from taking quadratic time.
  static constexpr size_t kSearchedForUse = 16384;

  std::string_view text_;
  std::vector<Candidate> candidates_;
};

/// The last words before a module.
std::string titleIn(std::string_view before) {
  while (!(before = trimmedEnd(before)).empty()) {
    const size_t start = before.rfind('\n') + 1;
    const std::string_view line = trimmed(before.substr(start));
    const bool wordy = std::count_if(line.begin(), line.end(), isLetter) > 1;
    if (wordy && !looksLikeFence(line)) return excerpt(line, kLongestTitle);
    before = before.substr(0, start);
  }
  return {};
}

FoundModule cutOut(const Source& source, const Candidate& candidate, size_t previousEnd) {
  const std::string_view text = source.text();
  FoundModule found{source.slice(candidate.begin, candidate.end),
                    titleIn(text.substr(previousEnd, candidate.begin - previousEnd)),
                    source.placeOf(candidate.begin).line, source.placeOf(candidate.end - 1).line};
  Rewriter rewriter(found.source);
  for (const auto& [range, replacement] : candidate.edits) {
    rewriter.replace(range.first - candidate.begin, range.second - candidate.begin, replacement);
    if (range.first == range.second) continue;
    const Place place = source.placeOf(skipWhile(text, range.first, isSpace));
    found.warnings.push_back(linePrefix(place) + "this is not Relay, and is skipped");
  }
  rewriter.commit();
  if (candidate.missingBraces > 0) {
    found.warnings.push_back(concat("line ", found.lastLine, ": a closing brace is missing; was the text cut short?"));
  }
  if (previousEnd > 0 || skipTrivia(text, 0) < candidate.begin || skipTrivia(text, candidate.end) < text.size()) {
    found.warnings.push_back(concat("only lines ", found.firstLine, " to ", found.lastLine, " are read as Relay"));
  }
  return found;
}

}  // namespace

std::vector<FoundModule> findModules(const Source& source) {
  std::vector<FoundModule> modules;
  size_t previousEnd = 0;
  for (const Candidate& candidate : Finder(source.text()).find()) {
    modules.push_back(cutOut(source, candidate, previousEnd));
    previousEnd = candidate.end;
  }
  return modules;
}

}  // namespace relayscope::text
