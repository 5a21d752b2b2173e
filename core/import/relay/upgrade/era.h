// What is known of the release of TVM that printed a text.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace relayscope::text {

/// A set of releases, in which bit N stands for 0.N.
using Releases = uint32_t;

constexpr int kFirstRelease = 5;
constexpr int kLastRelease = 19;

constexpr Releases releasesBetween(int first, int last) { return (2U << last) - (1U << first); }
constexpr Releases releasesThrough(int last) { return releasesBetween(kFirstRelease, last); }
constexpr Releases releasesFrom(int first) { return releasesBetween(first, kLastRelease); }
constexpr Releases kAllReleases = releasesFrom(kFirstRelease);

/// Of "0.7" or "v0.7.0". A build such as "0.8.dev0" may behave as either release around it. None for other words.
Releases releasesNamed(std::string_view version);

/// Follows the header of printed text whose calls would otherwise have two readings.
constexpr std::string_view kReleaseComment = "/* tvm=0.19 */";
/// Follows a printed call that is still unsettled, so that the printer's own manner does not settle it.
constexpr std::string_view kUnsettledComment = "/* release unknown */";

struct Era {
  /// Before any text is read. `tvm` is the option of that name, or "".
  static Era chosenBy(std::string_view tvm);

  void show(Releases releases) { shown &= releases; }
  /// Those that agree with every sign so far, or all if the signs contradict each other.
  Releases possible() const;
  /// Whether signs that came later in the text may change what was made of a call, or a call is still undecided.
  bool needsSecondPass() const;

  /// What the user says, if anything.
  Releases chosen = 0;
  /// Whether calls are read as guesses.cpp reads them.
  bool keepsGuesses = false;

  /// The N of a `v0.0.N` header, or 0.
  int header = 0;
  /// With the header, these are the only signs that guesses.cpp goes by. A new sign belongs below.
  bool before08 = false;
  bool from08 = false;
  Releases shown = kAllReleases;
  /// Builds between 0.6 and 0.7 show both, which leaves the other signs standing.
  bool before07 = false;
  bool from07 = false;
  /// Whether floats are written without their suffix.
  bool bareFloats = false;

  /// Whether something was assumed for want of the above.
  bool guessed = false;
  /// What possible() gave when a call first depended on it.
  std::optional<Releases> reliedOn;
  bool undecided = false;
  /// Whether the whole text has been seen.
  bool complete = false;
};

}  // namespace relayscope::text
