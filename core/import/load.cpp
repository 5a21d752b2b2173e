#include "core/import/load.h"

#include "core/formats/file_kind.h"
#include "core/formats/npy.h"
#include "core/formats/tensor_files.h"
#include "core/import/onnx/read/tensor_file.h"
#include "core/import/relay/read.h"

namespace relayscope {
namespace {

Model loadOnnx(Bytes source, const OnnxOptions& options) {
  Model model(importOnnx(source, options));
  NamedValues initializers;
  for (NodeId id = 0; id < model.program().nodes.size(); ++id) {
    const ExprNode& expr = model.program().expr(id);
    if (!expr.value) continue;
    for (const std::string& name : expr.origin.tensors) initializers.emplace_back(name, expr.value);
  }
  model.noteConstants(initializers);
  return model;
}

}  // namespace

Model loadModel(Bytes source, const LoadOptions& options) {
  if (const std::optional<std::string> foreign = explainForeignFile(source)) fail(ErrorCode::File, *foreign);
  if (looksLikeTensorFile(source) || onnx::beginsLikeTensor(source)) {
    fail(ErrorCode::File,
         "this file holds tensors, not a model; load the Relay text or ONNX file, and give this as params");
  }
  if (looksLikeOnnx(source)) return loadOnnx(source, options.onnx);
  if (!options.onnx.namedExtents.empty()) {
    fail(ErrorCode::Argument, "shapes pins the dimension ", options.onnx.namedExtents.begin()->first,
         ", but Relay text has no named dimensions; give an input's whole shape");
  }
  return Model(readRelay(source, options.module, options.tvm)).pinned(options.onnx.inputShapes);
}

NamedTensors loadTensors(Bytes source, std::vector<std::string>* skipped) {
  if (!looksLikeTensorFile(source)) {
    if (onnx::beginsLikeTensor(source)) return onnx::readTensorProtoFile(source);
    if (looksLikeOnnx(source)) return readOnnxInitializers(source);
  }
  return readTensorFile(source, skipped);
}

std::optional<TensorFile> loadAnyTensors(Bytes source) {
  if (looksLikeNpy(source)) return TensorFile{.tensors = {{"", readNpy(source)}}, .isSingle = true};
  TensorFile file;
  if (!source.empty() && !looksLikeTensorFile(source)) {
    file.isSingle = onnx::beginsLikeTensor(source);
    if (!file.isSingle && !looksLikeOnnx(source) && !explainForeignFile(source)) return std::nullopt;
  }
  file.tensors = loadTensors(source, &file.skipped);
  return file;
}

}  // namespace relayscope
