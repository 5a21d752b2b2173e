// Operators, attributes and values that were renamed or dropped.
#include <array>
#include <utility>

#include "core/formats/text.h"
#include "core/import/relay/upgrade/upgrades.h"
#include "core/ops/operators.h"

namespace relayscope::text {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kRenamed = {{
    {"_contrib_reverse_reshape", "contrib_reverse_reshape"},
    {"contrib.adaptive_avg_pool2d", "nn.adaptive_avg_pool2d"},
    {"contrib.adaptive_max_pool2d", "nn.adaptive_max_pool2d"},
    {"contrib.ndarray_size", "ndarray_size"},
    {"dyn.image.resize", "dyn.image.resize2d"},
    {"image.resize", "image.resize2d"},
    {"nn.contrib_conv2d_NCHWc_int8", "nn.contrib_conv2d_NCHWc"},
    {"scatter", "scatter_elements"},
    {"scatter_add", "scatter_elements"},
}};

/// Their attributes differ from release to release, and none affects a value.
constexpr std::string_view kPlacements =
    "on_device device_copy annotation.compiler_begin annotation.compiler_end annotation.cast_hint "
    "annotation.with_funcid debug";

void upgradeResizeMethod(WrittenCall& call) {
  const std::string method = lowerCase(call.text("method"));
  if (method == "bilinear" || method == "trilinear") call.set("method", Attribute::string("linear"));
  if (method == "bicubic") call.set("method", Attribute::string("cubic"));
  if (method == "nearest_neighbor") call.set("method", Attribute::string(method));
}

void upgradeResize(WrittenCall& call, Era& era) {
  constexpr std::string_view kMode = "coordinate_transformation_mode";
  call.shoutsMethod = isUpper(charAt(call.text("method"), 0));
  call.rename("bicubic_alpha", "cubic_alpha");
  call.rename("bicubic_exclude", "cubic_exclude");
  era.from07 |= call.find(kMode) || call.find("rounding_method") || call.name.starts_with("dyn.");
  if (const std::optional<Attribute> aligned = call.take("align_corners")) {
    era.before07 = true;
    call.set(kMode, Attribute::string(aligned->whole != 0 ? "align_corners" : "asymmetric"));
  }
  if (!call.find(kMode) && !era.keepsGuesses) {
    const bool from05 = call.shoutsMethod || (era.header > 0 && era.header < 4) || era.chosen == releasesThrough(5);
    // The builds that had a rounding method honoured the half pixel for every method.
    if (call.find("rounding_method")) {
      call.set(kMode, Attribute::string("half_pixel"));
    } else if (from05) {
      call.set(kMode, Attribute::string("asymmetric"));
    }
  }
  if (!call.find("rounding_method")) call.set("rounding_method", Attribute::string(""));
}

/// Spellings that only some releases print, other than those that have to be upgraded.
void noteRelease(const WrittenCall& call, Era& era) {
  const Attribute* padding = call.find("padding");
  era.from07 |= call.name == "nn.conv2d" && padding != nullptr && padding->items.size() == 4;
  if (call.find("roi") || call.find("allowzero") || call.hasLabelledSpan) era.show(releasesFrom(9));
  if (call.name == "scatter" || call.name == "scatter_add") era.show(releasesThrough(11));
  if (call.name == "scatter_elements") era.show(releasesFrom(12));
  if (call.name == "qnn.dequantize" && call.find("out_dtype")) era.show(releasesFrom(14));
  // Before 0.12 only TensorFlow's importer gave spans, and it wrote the layout out.
  if (call.name == "nn.conv2d_transpose" && call.hasImportedSpan && !call.find("kernel_layout")) {
    era.show(releasesFrom(12));
  }
}

void upgradeUpsampling(WrittenCall& call) {
  if (const std::optional<Attribute> scale = call.take("scale")) {
    call.set("scale_h", *scale);
    call.set("scale_w", *scale);
  }
  if (isUpper(charAt(call.text("method"), 0))) call.set("method", Attribute::string(lowerCase(call.text("method"))));
}

/// Tuning hints that only some releases print. If one is set the weight has another layout, so it stays, to be refused.
void dropEmptyHints(WrittenCall& call) {
  for (const std::string_view hint : {"auto_scheduler_rewritten_layout", "meta_schedule_original_shape"}) {
    const Attribute* value = call.find(hint);
    if (value != nullptr && value->text.empty() && value->items.empty()) call.take(hint);
  }
}

void dropPlacement(WrittenCall& call) {
  const Operator* op = operators().find(call.name);
  if (op == nullptr) return;
  call.packed.reset();
  std::erase_if(call.attributes, [&](const auto& entry) {
    const AttributeSpec* spec = op->findSpec(entry.first);
    return spec == nullptr || !coerce(entry.second, *spec);
  });
}

}  // namespace

std::string_view modernName(std::string_view name) {
  for (const auto& [old, modern] : kRenamed) {
    if (name == old) return modern;
  }
  return name;
}

void upgradeSpellings(WrittenCall& call, Evidence& evidence) {
  noteRelease(call, evidence.era);
  const std::string& written = call.writtenName = call.name;
  call.name = modernName(written);
  evidence.era.before08 |= call.name != written && !written.starts_with("scatter");
  if (written.ends_with("image.resize")) upgradeResize(call, evidence.era);
  if (contains(written, "image.resize")) upgradeResizeMethod(call);
  if (written == "nn.upsampling") upgradeUpsampling(call);
  if (written == "scatter" || written == "scatter_add") {
    call.set("reduction", Attribute::string(written == "scatter" ? "update" : "add"));
  }
  if (call.name == "reshape" || call.name == "contrib_reverse_reshape" || call.name == "dyn.reshape") {
    if (call.take("reverse").value_or(Attribute()).whole != 0 && call.name == "reshape") {
      call.name = "contrib_reverse_reshape";
    }
  }
  if (written == "nn.contrib_conv2d_gemm_weight_transform") {
    call.rename("tile_rows", "tile_N");
    call.rename("tile_cols", "tile_K");
  }
  if (written == "qnn.dequantize" && !call.find("out_dtype")) call.set("out_dtype", Attribute::string("float32"));
  if (written == "topk" && call.arguments.size() == 1 && !call.find("k")) call.set("k", Attribute::integer(1));
  if (call.text("out_dtype") == "same") call.take("out_dtype");
  dropEmptyHints(call);
  if (isListed(written, kPlacements)) dropPlacement(call);
}

}  // namespace relayscope::text
