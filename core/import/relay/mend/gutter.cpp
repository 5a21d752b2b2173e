#include "core/import/relay/mend/gutter.h"

#include <map>

#include "core/import/relay/mend/repairs.h"

namespace relayscope::text {
namespace {

constexpr size_t kLongestGutter = 300;
constexpr char kAnyNumber = '0';
constexpr char kAnyLevel = '\n';

/// The pattern's sign for what is at `at`, which it steps over.
char takeSign(std::string_view line, size_t& at) {
  if (isDigit(line[at])) {
    at = skipWhile(line, at, isDigit);
    return kAnyNumber;
  }
  const size_t level = logLevelAt(line, at);
  at += std::max<size_t>(level, 1);
  return level > 0 ? kAnyLevel : line[at - 1];
}

std::string patternOf(std::string_view prefix) {
  std::string pattern;
  for (size_t at = skipWhile(prefix, 0, isBlank); at < prefix.size(); at = skipWhile(prefix, at, isBlank)) {
    pattern += takeSign(prefix, at);
  }
  return pattern;
}

/// Not the end of a wrapped line of code, or part of a string or of HTML that is around the program.
bool couldBeGutter(std::string_view pattern) {
  const auto count = [&](char letter) { return std::count(pattern.begin(), pattern.end(), letter); };
  // Google's loggers close a bracket that they never opened: "I0314 09:26:53.5 12 build.py:88]".
  const int stray = hasAnyAt(pattern, 0, {"I0", "W0", "E0"}) && contains(pattern, ":0]") ? 1 : 0;
  const bool balanced = count('(') == count(')') && count('[') + stray == count(']') && count('{') == count('}');
  return balanced && !contains(pattern, "%") && !contains(pattern, "*/") && !isOneOf(pattern.back(), ";=") &&
         !contains(pattern, "\\") && !contains(pattern, "&") && !hasAnyAt(pattern, 0, {"\"", "'", "<", "b'"});
}

struct Sample {
  size_t end = kNowhere;
  /// A module's first line is often the only one that a logger prefixes.
  bool withinBody = false;
};

Sample sampleOf(std::string_view line) {
  const std::string_view start = line.substr(0, kLongestGutter);
  if (const size_t at = findLandmark(start); at != kNowhere) return {at, landmarkAt(start, at) == Landmark::Binding};
  const std::string_view code = trimmedEnd(line.substr(0, line.find("/* ty=fn")));
  if (code.size() > kLongestGutter) return {};
  if (code.ends_with("}") || code.ends_with("};")) return {code.rfind('}'), true};
  return {};
}

/// What all lines with code start with, for a program that was on one line and then wrapped, and so has few samples.
std::string sharedPattern(const std::vector<Line>& lines) {
  constexpr size_t kFewestLines = 3;
  std::string shared;
  size_t count = 0;
  for (const Line& line : lines) {
    if (!contains(line.text, "(%") && !contains(line.text, "Tensor[")) continue;
    const std::string pattern = patternOf(line.text.substr(0, std::min(line.text.find('%'), kLongestGutter)));
    if (count++ == 0) shared = pattern;
    shared.erase(std::mismatch(shared.begin(), shared.end(), pattern.begin(), pattern.end()).first, shared.end());
  }
  return count >= kFewestLines && !shared.empty() && couldBeGutter(shared) ? shared : "";
}

}  // namespace

Gutter::Gutter(const std::vector<Line>& lines) {
  // A diff that adds all of a file, whatever is in it.
  const auto isAdded = [](const Line& line) { return line.text.empty() || line.text.starts_with('+'); };
  if (lines.size() > 2 && std::ranges::all_of(lines, isAdded)) {
    pattern_ = "+";
    followedByBlank_ = false;
    return;
  }
  struct Tally {
    size_t count = 0;
    bool withinBody = false;
    bool followedByBlank = true;
  };
  std::map<std::string, Tally> tallies;
  for (const Line& line : lines) {
    const Sample sample = sampleOf(line.text);
    if (sample.end == kNowhere) continue;
    Tally& tally = tallies[patternOf(line.text.substr(0, sample.end))];
    ++tally.count;
    tally.withinBody |= sample.withinBody;
    tally.followedByBlank &= isBlank(charAt(line.text, sample.end - 1));
  }
  const size_t bare = tallies[""].count;
  size_t most = 1;
  for (const auto& [pattern, tally] : tallies) {
    if (pattern.empty() || tally.count <= most || !tally.withinBody || !couldBeGutter(pattern)) continue;
    // Among live lines, these are lines that were commented out.
    if (hasAnyAt(pattern, 0, {"//", "/*", "*", "#"}) && bare > 1) continue;
    if ((pattern == "+" || pattern == "-") && (bare > 0 || tallies.size() > 2)) continue;  // A diff.
    most = tally.count;
    pattern_ = pattern;
    followedByBlank_ = tally.followedByBlank;
  }
  if (!pattern_.empty()) return;
  pattern_ = sharedPattern(lines);
  followedByBlank_ = false;
}

size_t Gutter::endIn(std::string_view line) const {
  size_t at = 0;
  for (const char sign : pattern_) {
    at = skipWhile(line, at, isBlank);
    if (at == line.size() || takeSign(line, at) != sign) return kNowhere;
  }
  return pattern_.empty() || (followedByBlank_ && at < line.size() && !isBlank(line[at])) ? kNowhere : at;
}

bool mendGutter(Source& source) {
  const std::vector<Line> lines = linesOf(source.text());
  const Gutter gutter(lines);
  size_t margin = kNowhere;
  for (const Line& line : lines) {
    const size_t end = gutter.endIn(line.text);
    const size_t content = skipWhile(line.text, end, isBlank);
    if (content < line.text.size()) margin = std::min(margin, content - end);
  }
  Rewriter rewriter(source);
  for (const Line& line : lines) {
    const size_t end = gutter.endIn(line.text);
    if (end != kNowhere) rewriter.erase(line.begin, line.begin + end + std::min(margin, line.text.size() - end));
  }
  return rewriter.commit();
}

bool mendDiff(Source& source) {
  const std::vector<Line> lines = linesOf(source.text());
  const auto isCode = [](std::string_view text) { return contains(text, "%") && looksLikeStatement(text); };
  size_t added = 0;
  size_t removed = 0;
  size_t kept = 0;
  for (const Line& line : lines) {
    const char sign = charAt(line.text, 0);
    const bool marked = sign == '+' || sign == '-';
    if (isCode(line.text.substr(marked ? 1 : 0))) ++(sign == '+' ? added : sign == '-' ? removed : kept);
  }
  // Without context lines, which start with a space, a lone sign is more likely a bullet in prose.
  const auto isContext = [&](const Line& line) { return line.text.starts_with(' ') && isCode(line.text); };
  if (added + removed == 0 || (added + removed < kept && std::ranges::none_of(lines, isContext))) return false;
  Rewriter rewriter(source);
  for (const Line& line : lines) {
    const bool gone = line.text.starts_with('-') && added + kept > 0;
    if (gone || hasAnyAt(line.text, 0, {"@@ ", "+++ ", "\\ No newline"})) {
      rewriter.erase(line.begin, std::min(line.end() + 1, source.text().size()));
    } else if (isOneOf(charAt(line.text, 0), "+- ")) {
      rewriter.erase(line.begin, line.begin + 1);
    }
  }
  return rewriter.commit();
}

bool mendNumberLines(Source& source) {
  const std::vector<Line> lines = linesOf(source.text());
  const auto isNumbered = [&](size_t index, size_t number) {
    return index < lines.size() && trimmed(lines[index].text) == std::to_string(number);
  };
  Rewriter rewriter(source);
  for (size_t i = 0; i < lines.size(); ++i) {
    if (!isNumbered(i, 1) || !isNumbered(i + 2, 2) || !isNumbered(i + 4, 3)) continue;
    for (size_t number = 1; isNumbered(i, number); ++number, i += 2) rewriter.erase(lines[i].begin, lines[i].end());
  }
  return rewriter.commit();
}

}  // namespace relayscope::text
