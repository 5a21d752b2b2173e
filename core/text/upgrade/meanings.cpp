// Calls that are spelt alike in two releases and differ in meaning. The shapes decide where they can, else the era.
#include "core/text/upgrade/upgrades.h"

namespace relayscope::text {
namespace {

/// Through 0.7 it had no attributes and always transposed its second operand.
void upgradeBatchMatmul(WrittenCall& call, Evidence& evidence) {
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

std::string withChannelsSwapped(std::string layout) {
  for (char& letter : layout) letter = letter == 'I' ? 'O' : letter == 'O' ? 'I' : letter;
  return layout;
}

int64_t extentAlong(const Shape& shape, std::string_view layout, char axis) {
  const size_t index = layout.find(axis);
  return shape.size() == layout.size() && index != kNowhere ? shape[index] : kAnyExtent;
}

/// Through 0.7 the kernel's letters I and O were swapped in meaning, and from 0.8 to 0.11 the default was OI.
void upgradeTransposedConvolution(WrittenCall& call, Evidence& evidence, std::string_view spatial) {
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

}  // namespace

void upgradeMeanings(WrittenCall& call, Evidence& evidence) {
  if (call.name == "nn.batch_matmul") upgradeBatchMatmul(call, evidence);
  if (call.name == "nn.conv1d_transpose") upgradeTransposedConvolution(call, evidence, "W");
  if (call.name == "nn.conv3d_transpose") upgradeTransposedConvolution(call, evidence, "DHW");
  if (call.name == "nn.conv2d_transpose" || call.name == "qnn.conv2d_transpose") {
    upgradeTransposedConvolution(call, evidence, "HW");
  }
}

}  // namespace relayscope::text
