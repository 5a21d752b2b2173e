// Calls that are spelt alike in two releases of TVM and mean different things.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/import/relay/upgrade/written_call.h"

namespace relayscope::text {

struct Reading {
  /// Those that mean this.
  Releases releases = 0;
  /// For messages: "through TVM 0.7 it transposes its second operand".
  std::string meaning{};
  /// What makes 0.19's operator do that.
  Attributes settings{};
  /// Whether the shapes, as far as they are known, allow it.
  bool fits = true;
};

struct Readings {
  enum class Values : uint8_t { Same, Differ, DependOnShapes };

  /// The one that 0.19 does not have.
  Reading older;
  Reading newer;
  /// Supposing that both fit.
  Values values = Values::Differ;
};

/// Each is empty where it is not known.
struct CallShapes {
  Shape first;
  Shape second;
  Shape result;
};

/// Of the call of this name, as it was written, or nothing if all releases agree on it.
std::optional<Readings> readingsOf(std::string_view name, const Attributes& attributes, const CallShapes& shapes);

bool hasReadings(std::string_view name);

std::string withChannelsSwapped(std::string layout);
/// kAnyExtent unless the layout has that letter and one for each axis of the shape.
int64_t extentAlong(const Shape& shape, std::string_view layout, char axis);

/// The page knows by the flag that it can offer the choice.
constexpr std::string_view kAskForRelease = "Give the release in the option tvm (--tvm RELEASE)";

/// Names both readings, and the option that chooses.
std::string describeChoice(const Readings& readings);

}  // namespace relayscope::text
