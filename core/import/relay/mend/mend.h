// Undoes the damage that text suffers on its way from TVM's printer to here, layer by layer from the outside in.
#pragma once

#include <array>
#include <vector>

#include "core/import/relay/mend/modules.h"

namespace relayscope::text {

/// When wrapped lines are joined. Text does not always show whether it was wrapped before or after it was escaped.
enum class Joining : uint8_t { BeforeEscapes, AfterEscapes, First, Last, Never };

/// The likeliest first.
inline constexpr std::array<Joining, 5> kJoinings = {Joining::BeforeEscapes, Joining::AfterEscapes, Joining::First,
                                                     Joining::Last, Joining::Never};

struct MendedText {
  std::vector<FoundModule> modules;
  bool joinedLines = false;
};

MendedText mend(Source source, Joining joining);

}  // namespace relayscope::text
