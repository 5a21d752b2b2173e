// Lists of names in one string, which take far less room in the module than arrays of strings do.
#pragma once

#include <string_view>

namespace relayscope::to_onnx {

/// The position of `word` among words that single spaces part, or -1.
int positionOfWord(std::string_view words, std::string_view word);

inline bool hasWord(std::string_view words, std::string_view word) { return positionOfWord(words, word) >= 0; }

}  // namespace relayscope::to_onnx
