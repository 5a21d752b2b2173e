#include "core/export/onnx/export.h"

#include <algorithm>
#include <protozero/pbf_writer.hpp>

#include "core/export/onnx/assemble.h"
#include "core/export/onnx/copy.h"
#include "core/export/onnx/translate.h"
#include "core/export/onnx/whole.h"
#include "core/formats/binary.h"

namespace relayscope::to_onnx {
namespace {

File translated(const Model& model, int64_t leastOpset) {
  constexpr uint32_t kProducerName = 2;
  File file{.opsets = {{"", std::max(kDefaultOpset, leastOpset)}}};
  protozero::pbf_writer(file.rest).add_string(kProducerName, "relayscope");
  assemble(model, nullptr, file);
  return file;
}

File fromSource(const Model& model, const ExportOptions& options) {
  const SourceFile& source = *model.source();
  const onnx::ModelProto proto = onnx::readModel(asBytes(source.skeleton));
  const auto own = proto.opsets.find("");
  const bool raises = options.leastOpset > (own == proto.opsets.end() ? 0 : own->second);
  const bool keepsFunctions = proto.functions.empty() || !(raises || options.inlinesFunctions);
  File file = Copier::shellOf(source, proto, keepsFunctions);
  if (!raises && keepsFunctions && model.program().module.main() == source.module.main()) {
    if (std::optional<File> whole = wholeFile(model, proto, file)) return std::move(*whole);
  }
  if (raises || own == proto.opsets.end()) {
    file.opsets[""] = own == proto.opsets.end() ? std::max(kDefaultOpset, options.leastOpset) : options.leastOpset;
    file.irVersion = std::max(file.irVersion, irVersionFor(file.opsets[""]));
  }
  const UnchangedLayers unchanged(model, proto, file.opsets[""], keepsFunctions);
  assemble(model, &unchanged, file);
  return file;
}

}  // namespace

File fileOf(const Model& model, ExportOptions options) {
  for (;;) {
    try {
      return model.source() != nullptr ? fromSource(model, options) : translated(model, options.leastOpset);
    } catch (const NeedsOpset& needed) {
      if (needed.version <= options.leastOpset)
        fail(ErrorCode::Internal, "opset ", needed.version, " was asked for twice");
      options.leastOpset = needed.version;
    }
  }
}

}  // namespace relayscope::to_onnx
