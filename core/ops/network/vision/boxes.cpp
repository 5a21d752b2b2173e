// Box geometry and greedy suppression.
#include "core/ops/network/vision/boxes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace relayscope {

Box Box::at(const double* corners) {
  const auto at = [corners](size_t index) { return static_cast<float>(corners[index]); };
  return {at(0), at(1), at(2), at(3)};
}

Box Box::upright() const {
  return {std::min(left, right), std::min(top, bottom), std::max(left, right), std::max(top, bottom)};
}

float overlap(const Box& first, const Box& second, float pixel) {
  const auto area = [pixel](const Box& box) { return (box.right - box.left + pixel) * (box.bottom - box.top + pixel); };
  const float width = std::min(first.right, second.right) - std::max(first.left, second.left) + pixel;
  const float height = std::min(first.bottom, second.bottom) - std::max(first.top, second.top) + pixel;
  const float shared = std::max(width, 0.0F) * std::max(height, 0.0F);
  const float covered = area(first) + area(second) - shared;
  return covered <= 0 ? 0 : shared / covered;
}

std::vector<size_t> descendingOrder(std::span<const double> scores) {
  std::vector<size_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [scores](size_t left, size_t right) {
    return std::isnan(scores[right]) ? !std::isnan(scores[left]) : scores[left] > scores[right];
  });
  return order;
}

std::vector<size_t> chooseGreedily(const std::vector<size_t>& candidates, int64_t most,
                                   const std::function<bool(size_t, size_t)>& suppresses) {
  std::vector<size_t> chosen;
  for (const size_t candidate : candidates) {
    if (std::ssize(chosen) >= most) break;
    const auto beats = [&](size_t taken) { return suppresses(taken, candidate); };
    if (std::none_of(chosen.begin(), chosen.end(), beats)) chosen.push_back(candidate);
  }
  return chosen;
}

}  // namespace relayscope
