// Finding what a misspelt name was meant to be.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace relayscope {

/// Insertions, deletions, replacements and swaps of neighbours that turn one name into the other, ignoring case.
size_t editDistance(std::string_view left, std::string_view right);

/// The candidates close enough to have been meant, nearest first.
std::vector<std::string> nearestNames(std::string_view name, const std::vector<std::string>& candidates,
                                      size_t most = 3);

/// "; did you mean a or b?", or nothing when no candidate is close.
std::string didYouMean(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace relayscope
