// Lines that a terminal or a mail program broke at a fixed width, even in the middle of a word.
#include <map>

#include "core/import/relay/mend/gutter.h"
#include "core/import/relay/mend/repairs.h"

namespace relayscope::text {
namespace {

constexpr size_t kNarrowest = 20;

size_t widthOf(std::string_view line) {
  return line.size() - static_cast<size_t>(std::count_if(line.begin(), line.end(), isTrailingByte));
}

/// Whether joining them could matter. Where a line might end anyway, the break does no harm.
bool mayContinue(std::string_view line, std::string_view next, const Gutter& gutter) {
  const std::string_view start = trimmed(next);
  if (line.empty() || start.empty() || gutter.endIn(next) != kNowhere || looksLikeFence(start)) return false;
  if (contains(line, "\\n") || contains(next, "\\n")) return true;
  const bool commented = contains(line, "// ") || contains(line, "# ");
  if (commented && looksLikeStatement(start)) return false;
  const bool endsInEntity = line.ends_with("quot;") || line.ends_with("gt;");
  const Landmark landmark = landmarkAt(start, 0);
  return (endsInEntity || !isOneOf(line.back(), ";{")) &&
         (landmark == Landmark::None || landmark == Landmark::Function) && start != "}";
}

/// The width at which most lines break off, unless some line of code is wider. 0 if there is none.
size_t findWrapWidth(const std::vector<Line>& lines, const Gutter& gutter) {
  std::map<size_t, size_t> breaks;
  size_t widestCode = 0;
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string_view line = lines[i].text;
    const bool code = contains(line, "(%") || contains(line, "Tensor[");
    if (code && (isOneOf(line.back(), ";{") || findLandmark(line) != kNowhere)) {
      widestCode = std::max(widestCode, widthOf(line));
    }
    const bool prose = line.find_first_of("%[&") == kNowhere;
    if (!prose && i + 1 < lines.size() && mayContinue(line, lines[i + 1].text, gutter)) ++breaks[widthOf(line)];
  }
  size_t width = 0;
  size_t most = 0;
  for (const auto& [candidate, count] : breaks) {
    if (candidate < std::max(widestCode, kNarrowest) || count <= most) continue;
    width = candidate;
    most = count;
  }
  return width;
}

}  // namespace

bool mendWrapping(Source& source) {
  const std::vector<Line> lines = linesOf(source.text());
  const Gutter gutter(lines);
  const size_t width = findWrapWidth(lines, gutter);
  std::vector<size_t> continuations;
  size_t indent = kNowhere;
  for (size_t i = 1; i < lines.size() && width > 0; ++i) {
    if (widthOf(lines[i - 1].text) != width || !mayContinue(lines[i - 1].text, lines[i].text, gutter)) continue;
    continuations.push_back(i);
  }
  // What all lines are indented by was added after they were wrapped.
  for (const Line& line : lines) {
    if (contains(line.text, "(%") || contains(line.text, "Tensor["))
      indent = std::min(indent, skipWhile(line.text, 0, isBlank));
  }
  for (const size_t i : continuations) indent = std::min(indent, skipWhile(lines[i].text, 0, isBlank));
  Rewriter rewriter(source);
  for (const size_t i : continuations) rewriter.erase(lines[i - 1].end(), lines[i].begin + indent);
  return rewriter.commit();
}

}  // namespace relayscope::text
