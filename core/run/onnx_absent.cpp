// Stands in for the ONNX importer where that is not linked.
#include "core/onnx/import.h"

namespace relayscope {

[[gnu::weak]] bool looksLikeOnnx(Bytes /*source*/) { return false; }
[[gnu::weak]] std::vector<std::string> onnxExternalFiles(Bytes /*source*/) { return {}; }
[[gnu::weak]] LoadedModule importOnnx(Bytes /*source*/, const OnnxOptions& /*options*/) {
  fail(ErrorCode::File, "this build does not read ONNX");
}
[[gnu::weak]] NamedTensors readOnnxInitializers(Bytes /*source*/) { fail(ErrorCode::File, "this build does not read ONNX"); }

}  // namespace relayscope
