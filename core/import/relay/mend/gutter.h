// What stands before every line of a program: quoting, line numbers, a log's prefix or a prompt.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/import/relay/mend/lines.h"

namespace relayscope::text {

class Gutter {
 public:
  /// Learnt from what precedes the lines that are evidently Relay.
  explicit Gutter(const std::vector<Line>& lines);

  /// Where it ends on this line, before any blanks, or kNowhere.
  size_t endIn(std::string_view line) const;

 private:
  /// Without blanks, and with one sign for any number and one for any log level. Empty if there is no gutter.
  std::string pattern_;
  bool followedByBlank_ = true;
};

}  // namespace relayscope::text
