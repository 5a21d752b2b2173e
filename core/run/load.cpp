#include "core/run/load.h"

#include "core/formats/file_kind.h"
#include "core/formats/tensor_files.h"
#include "core/text/read.h"

namespace relayscope {

Model loadModel(Bytes source, const LoadOptions& options) {
  if (const std::optional<std::string> foreign = explainForeignFile(source)) fail(ErrorCode::File, *foreign);
  if (looksLikeTensorFile(source)) {
    fail(ErrorCode::File,
         "this file holds tensors, not a model; load the Relay text or ONNX file, and give this as params");
  }
  if (looksLikeOnnx(source)) return Model(importOnnx(source, options.onnx));
  if (!options.onnx.namedExtents.empty()) {
    fail(ErrorCode::Argument, "shapes pins the dimension ", options.onnx.namedExtents.begin()->first,
         ", but Relay text has no named dimensions; give an input's whole shape");
  }
  return Model(readRelay(source, options.module)).pinned(options.onnx.inputShapes);
}

NamedTensors loadTensors(Bytes source) {
  return !looksLikeTensorFile(source) && looksLikeOnnx(source) ? readOnnxInitializers(source) : readTensorFile(source);
}

}  // namespace relayscope
