// Making one list from another, which C++20's ranges cannot yet do in one call.
#pragma once

#include <functional>
#include <ranges>
#include <type_traits>
#include <vector>

namespace relayscope {

/// `convert` is called on each item in order. It may be a pointer to a member.
template <std::ranges::sized_range Items, class Convert>
auto mapped(Items&& items, Convert convert) {
  std::vector<std::remove_cvref_t<std::invoke_result_t<Convert&, std::ranges::range_reference_t<Items>>>> result;
  result.reserve(std::ranges::size(items));
  for (auto&& item : items) result.push_back(std::invoke(convert, item));
  return result;
}

}  // namespace relayscope
