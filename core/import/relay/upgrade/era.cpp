#include "core/import/relay/upgrade/era.h"

#include <string>

#include "core/base/characters.h"
#include "core/base/error.h"
#include "core/import/relay/parse/cursor.h"

namespace relayscope::text {

Releases releasesNamed(std::string_view version) {
  if (version.starts_with('v')) version.remove_prefix(1);
  if (!version.starts_with("0.")) return 0;
  const size_t end = skipWhile(version, 2, isDigit);
  if (end == 2 || end > 4 || (end < version.size() && version[end] != '.')) return 0;
  const int minor = std::stoi(std::string(version.substr(2, end - 2)));
  if (minor < kFirstRelease || minor > kLastRelease + 1) return 0;
  return releasesBetween(contains(version, "dev") ? minor - 1 : minor, minor) & kAllReleases;
}

Era Era::chosenBy(std::string_view tvm) {
  Era era;
  era.chosen = releasesNamed(tvm);
  era.keepsGuesses = tvm == "guess";
  if (!tvm.empty() && era.chosen == 0 && !era.keepsGuesses) {
    fail(ErrorCode::Argument, "tvm must be a release of TVM from 0.", kFirstRelease, " to 0.", kLastRelease,
         ", but is \"", excerpt(tvm), "\"");
  }
  return era;
}

Releases Era::possible() const {
  const Releases left =
      shown & (before08 ? releasesThrough(7) : kAllReleases) & (from08 ? releasesFrom(8) : kAllReleases);
  if (left == 0) return kAllReleases;
  const Releases narrowed = left & (before07 ? releasesThrough(6) : left) & (from07 ? releasesFrom(7) : left);
  return narrowed == 0 ? left : narrowed;
}

bool Era::needsSecondPass() const {
  return undecided || (reliedOn && *reliedOn != possible()) || (guessed && (before08 || from08 || bareFloats));
}

}  // namespace relayscope::text
