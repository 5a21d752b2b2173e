#include "core/base/suggest.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/base/message.h"

namespace relayscope {
namespace {

/// The comparison is quadratic, and names differ within their first characters or their last.
constexpr size_t kComparedLength = 96;
constexpr size_t kShortestContained = 4;

std::string comparable(std::string_view name) {
  std::string folded(name.size() <= kComparedLength ? name : name.substr(name.size() - kComparedLength));
  for (char& letter : folded) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return folded;
}

bool contains(std::string_view whole, std::string_view part) {
  return part.size() >= kShortestContained && whole.find(part) != std::string_view::npos;
}

}  // namespace

size_t editDistance(std::string_view left, std::string_view right) {
  const std::string a = comparable(left);
  const std::string b = comparable(right);
  std::vector<size_t> older(b.size() + 1);
  std::vector<size_t> previous(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (size_t i = 1; i <= a.size(); ++i) {
    std::swap(older, previous);
    std::swap(previous, row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

std::vector<std::string> nearestNames(std::string_view name, const std::vector<std::string>& candidates, size_t most) {
  const size_t allowed = std::max<size_t>(1, std::min(name.size(), kComparedLength) / 3);
  std::vector<std::pair<size_t, size_t>> ranked;
  for (size_t i = 0; i < candidates.size(); ++i) {
    const size_t distance = editDistance(name, candidates[i]);
    // Any two single letters are one edit apart.
    const bool alike = distance <= allowed && distance < std::max(name.size(), candidates[i].size());
    if (alike || contains(candidates[i], name) || contains(name, candidates[i])) {
      ranked.emplace_back(distance, i);
    }
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<std::string> nearest;
  for (const auto& [distance, index] : ranked) {
    if (nearest.size() == most || distance > 2 * ranked.front().first) break;
    if (std::find(nearest.begin(), nearest.end(), candidates[index]) == nearest.end()) {
      nearest.push_back(candidates[index]);
    }
  }
  return nearest;
}

std::string didYouMean(std::string_view name, const std::vector<std::string>& candidates) {
  const std::vector<std::string> nearest = nearestNames(name, candidates);
  return nearest.empty() ? "" : concat("; did you mean ", join(nearest, " or "), "?");
}

}  // namespace relayscope
