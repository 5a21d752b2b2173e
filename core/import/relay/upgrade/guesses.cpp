// How calls with two readings were guessed at when links were of version 1. Those links, and the pages and saved work
// of that time, must give what they gave, so nothing here may change.
#include "core/import/relay/upgrade/readings.h"
#include "core/import/relay/upgrade/upgrades.h"

namespace relayscope::text {
namespace {

/// Through 0.7 it had no attributes and always transposed its second operand.
void guessBatchMatmul(WrittenCall& call, Evidence& evidence) {
  Era& era = evidence.era;
  era.from08 |= call.find("transpose_a") || call.find("transpose_b");
  if (era.from08 && !era.before08) return;
  if (call.find("transpose_a") || call.find("transpose_b")) return;
  const Shape left = evidence.shapeOf(call, 0);
  const Shape right = evidence.shapeOf(call, 1);
  const Shape& result = call.stated.shape();
  const auto fits = [&](size_t inner, size_t outer) {
    if (right.size() != 3) return true;
    return (left.size() != 3 || extentsAgree(left[2], right[inner])) &&
           (result.size() != 3 || extentsAgree(result[2], right[outer]));
  };
  const bool plain = fits(1, 2);
  const bool transposed = fits(2, 1);
  if (plain != transposed) (plain ? era.from08 : era.before08) = true;
  if (plain && transposed && era.before08 == era.from08) {
    era.guessed = true;
    evidence.warn(call.place,
                  "nn.batch_matmul is taken not to transpose its second operand, as from TVM 0.8; "
                  "for older text add transpose_b=True");
  } else if (transposed && (!plain || era.before08)) {
    call.set("transpose_b", Attribute::flag(true));
    if (era.header == 0) {
      evidence.warn(call.place, "nn.batch_matmul is taken to transpose its second operand, as through TVM 0.7");
    }
  }
}

/// Through 0.7 the kernel's letters I and O were swapped in meaning, and from 0.8 to 0.11 the default was OI.
void guessTransposedConvolution(WrittenCall& call, Evidence& evidence, std::string_view spatial) {
  const std::string written = call.text("kernel_layout");
  const std::string layout = written.empty() ? concat("IO", spatial) : written;
  const std::string swapped = withChannelsSwapped(layout);
  const std::string dataLayout = call.find("data_layout") ? call.text("data_layout") : concat("NC", spatial);
  const int64_t channels = extentAlong(evidence.shapeOf(call, 0), dataLayout, 'C');
  const Shape kernel = evidence.shapeOf(call, 1);
  const bool fitsAsWritten = extentsAgree(channels, extentAlong(kernel, layout, 'I'));
  if (!extentsAgree(channels, extentAlong(kernel, swapped, 'I'))) return;
  Era& era = evidence.era;
  if (fitsAsWritten) {
    if (written.empty()) return;
    era.guessed |= !era.before08 && !era.from08;
    if (!era.before08 || era.from08) return;
  }
  call.set("kernel_layout", Attribute::string(swapped));
  if (era.header == 0) {
    evidence.warn(call.place, concat("the kernel of ", call.name, " is taken to be laid out as ", swapped,
                                     ", which is what this call meant in older releases"));
  }
}

void guessResize(WrittenCall& call, Evidence& evidence) {
  constexpr std::string_view kMode = "coordinate_transformation_mode";
  if (call.find(kMode)) return;
  const int header = evidence.era.header;
  const bool from05 = call.shoutsMethod || (header > 0 && header < 4);
  const std::string_view mode = from05 ? "asymmetric" : header == 4 ? "align_corners" : "half_pixel";
  call.set(kMode, Attribute::string(mode));
  evidence.warn(call.place, concat("the default of image.resize changed between releases; it is taken to be ", kMode,
                                   "=\"", mode, "\", as in TVM ",
                                   from05        ? "0.5"
                                   : header == 4 ? "0.6"
                                                 : "0.7"));
}

}  // namespace

void guessMeanings(WrittenCall& call, Evidence& evidence) {
  if (call.writtenName.ends_with("image.resize")) guessResize(call, evidence);
  if (call.name == "nn.batch_matmul") guessBatchMatmul(call, evidence);
  if (call.name == "nn.conv1d_transpose") guessTransposedConvolution(call, evidence, "W");
  if (call.name == "nn.conv3d_transpose") guessTransposedConvolution(call, evidence, "DHW");
  if (call.name == "nn.conv2d_transpose" || call.name == "qnn.conv2d_transpose") {
    guessTransposedConvolution(call, evidence, "HW");
  }
}

}  // namespace relayscope::text
