// Chooses between the readings of a call. The shapes decide where they can, then the other signs of the release in the
// text, and then the user's word. Failing all those, the call is refused.
#include <map>

#include "core/import/relay/upgrade/readings.h"
#include "core/import/relay/upgrade/upgrades.h"
#include "core/ir/call.h"
#include "core/ops/operators.h"

namespace relayscope::text {
namespace {

using Values = Readings::Values;

/// Null unless just one of the two belongs to any of these releases.
const Reading* readingOf(const Readings& readings, Releases releases) {
  const bool older = (readings.older.releases & releases) != 0;
  const bool newer = (readings.newer.releases & releases) != 0;
  return older == newer ? nullptr : older ? &readings.older : &readings.newer;
}

const Reading* readingByShapes(const Readings& readings) {
  if (readings.older.fits == readings.newer.fits) return nullptr;
  return readings.older.fits ? &readings.older : &readings.newer;
}

/// Says so where the text's reading is not the one that its user expects.
void remarkOn(const Reading& reading, const Readings& readings, const WrittenCall& call, Evidence& evidence) {
  const Era& era = evidence.era;
  const Releases expected = era.chosen != 0 ? era.chosen : era.header == 0 ? readings.newer.releases : kAllReleases;
  if ((reading.releases & expected) != 0) return;
  evidence.warn(call.place, concat(era.chosen != 0 ? "the option tvm is passed over, since " : "",
                                   "the text shows how ", call.writtenName, " is meant: ", reading.meaning));
}

const Reading& choose(const Readings& readings, WrittenCall& call, Evidence& evidence) {
  Era& era = evidence.era;
  const Reading* shown = readingByShapes(readings);
  if (shown != nullptr) {
    era.show(shown->releases);
  } else if (!readings.newer.fits || readings.values == Values::Same) {
    return readings.newer;
  } else if (!call.ignoresSigns) {
    era.reliedOn = era.reliedOn.value_or(era.possible());
    shown = readingOf(readings, era.possible());
  }
  if (shown != nullptr) {
    remarkOn(*shown, readings, call, evidence);
    return *shown;
  }
  if (const Reading* chosen = readingOf(readings, era.chosen)) return *chosen;
  // Of the releases only 0.6 has this header, though the builds that led to 0.7 kept it.
  if (era.header == 4 && era.possible() == releasesThrough(7) && readingOf(readings, era.possible()) == nullptr) {
    evidence.warn(call.place, concat(call.writtenName, " is read by the header: ", readings.older.meaning,
                                     "; for a later build with this header, give the option tvm 0.7"));
    return readings.older;
  }
  era.undecided = true;
  if (era.complete && readings.values == Values::Differ) {
    throw TwoReadings(ErrorCode::Attribute, concat(call.writtenName, ": ", describeChoice(readings)), call.place);
  }
  call.unsettled = era.complete;
  return readings.newer;
}

/// An unsettled call has the newer reading, which stands as long as the shapes do not allow the older.
void checkUnsettled(const Call& call) {
  Attributes written;
  for (const AttributeSpec& spec : call.op().specs()) {
    // What the call does not give is the operator's own default, and no copy of it.
    const Attribute& value = call.attribute(spec.name);
    if (&value != &spec.fallback) written.emplace_back(spec.name, value);
  }
  const std::optional<Readings> readings = readingsOf(call.op().name, written, {call.shape(0), call.shape(1), {}});
  if (!readings || !readings->older.fits || readings->values != Values::Differ) return;
  if (readings->newer.fits) fail(ErrorCode::Attribute, describeChoice(*readings));
  fail(ErrorCode::Attribute, "the text does not show which release of TVM printed it, and the shapes ", call.shape(0),
       " and ", call.shape(1), " fit only an older reading: ", readings->older.meaning, ". ", kAskForRelease);
}

}  // namespace

void upgradeMeanings(WrittenCall& call, Evidence& evidence) {
  if (call.name == "nn.batch_matmul") evidence.era.from08 |= call.find("transpose_a") || call.find("transpose_b");
  const std::string_view name =
      call.writtenName == "dyn.image.resize" ? "image.resize" : std::string_view(call.writtenName);
  if (!hasReadings(name) || call.packed) return;
  const CallShapes shapes{evidence.shapeOf(call, 0), evidence.shapeOf(call, 1), call.stated.shape()};
  const std::optional<Readings> readings = readingsOf(name, call.attributes, shapes);
  if (!readings) return;
  for (const auto& [attribute, value] : choose(*readings, call, evidence).settings) call.set(attribute, value);
}

const Operator& unsettledOperator(const Operator& op) {
  static std::map<const Operator*, Operator> made;
  const auto [entry, isNew] = made.try_emplace(&op, op);
  if (isNew) {
    entry->second.type = [&op](const Call& call) {
      checkUnsettled(call);
      return op.type(call);
    };
  }
  return entry->second;
}

bool isUnsettled(const Operator& op) { return hasReadings(op.name) && &op != operators().find(op.name); }

}  // namespace relayscope::text
