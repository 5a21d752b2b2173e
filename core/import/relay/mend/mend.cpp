#include "core/import/relay/mend/mend.h"

#include <algorithm>

#include "core/import/relay/mend/encoding.h"
#include "core/import/relay/mend/repairs.h"

namespace relayscope::text {
namespace {

/// Real text has a few layers of damage. Each costs a copy, so their number is bounded.
constexpr size_t kMostLayers = 16;

struct Repair {
  bool (*apply)(Source&);
  /// What to tell the user, or nothing if it cannot have changed the meaning.
  std::string_view report;
};

constexpr Repair kJoining = {mendWrapping, "wrapped lines were joined"};

std::vector<Repair> repairsInOrder(Joining joining) {
  const auto joinIf = [&](Joining moment) { return joining == moment ? kJoining : Repair{}; };
  std::vector<Repair> repairs = {
      {mendLineEndings, ""},
      joinIf(Joining::First),
      {mendInvisibles, ""},
      joinIf(Joining::BeforeEscapes),
      {mendGutter, "a prefix was taken off each line"},
      {mendStringEscapes, "a string's escapes were decoded"},
      {mendHtml, "HTML was decoded"},
      {mendTypography, "typographic quotes and signs were made plain"},
      joinIf(Joining::AfterEscapes),
      {mendDiff, "a diff was read as its new version"},
      {mendNumberLines, "line numbers were dropped"},
      {mendStrayEscapes, "a string's escapes were decoded"},
      {mendMarkdownEscapes, "Markdown's escapes were dropped"},
      joinIf(Joining::Last),
      {mendCommentMarks, "the asterisks of comments were put back"},
      {mendSplicedErrors, "TVM's error messages were taken out of the program"},
  };
  std::erase_if(repairs, [](const Repair& repair) { return repair.apply == nullptr; });
  return repairs;
}

}  // namespace

MendedText mend(Source source, Joining joining) {
  std::vector<Repair> repairs = repairsInOrder(joining);
  std::vector<std::string> reports;
  MendedText mended;
  for (size_t layer = 0; layer < kMostLayers; ++layer) {
    const auto applied = std::ranges::find_if(repairs, [&](const Repair& repair) { return repair.apply(source); });
    if (applied == repairs.end()) break;
    const bool reported = std::find(reports.begin(), reports.end(), applied->report) != reports.end();
    if (!reported && !applied->report.empty()) reports.emplace_back(applied->report);
    if (applied->apply == kJoining.apply) {
      // Among the joined lines another would now be the widest, and be taken for wrapped.
      repairs.erase(applied);
      mended.joinedLines = true;
    }
  }
  mended.modules = findModules(source);
  for (FoundModule& module : mended.modules) {
    if (!reports.empty())
      module.warnings.insert(module.warnings.begin(), "the text was mended: " + join(reports, "; "));
  }
  return mended;
}

}  // namespace relayscope::text
