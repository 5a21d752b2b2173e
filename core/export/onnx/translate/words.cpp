#include "core/export/onnx/translate/words.h"

#include <algorithm>

namespace relayscope::to_onnx {

int positionOfWord(std::string_view words, std::string_view word) {
  for (int position = 0; !words.empty(); ++position) {
    const size_t length = std::min(words.find(' '), words.size());
    if (words.substr(0, length) == word) return position;
    words.remove_prefix(std::min(length + 1, words.size()));
  }
  return -1;
}

}  // namespace relayscope::to_onnx
