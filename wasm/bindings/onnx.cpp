// Bindings for writing ONNX.
#include "wasm/bindings/onnx.h"

#include "core/export/onnx/encode.h"
#include "core/export/onnx/export.h"
#include "core/formats/binary.h"
#include "wasm/bindings/marshal.h"

namespace relayscope::bindings {
namespace {

using to_onnx::Piece;

struct FileHandle {
  std::shared_ptr<const to_onnx::File> file;
};

/// The contents of one file.
struct Pieces {
  std::vector<Piece> pieces;
};

val fileOfModel(const Model& model) { return handOver(to_onnx::fileOf(model)); }

val encodeFile(const FileHandle& handle, const std::string& location, bool data) {
  to_onnx::EncodedFile encoded = to_onnx::encode(*handle.file, location);
  return val(Pieces{std::move(data ? encoded.data : encoded.model)});
}

val encodeTensor(const NamedValues& entries) {
  return val(Pieces{to_onnx::encode(to_onnx::Initializer{entries[0].first, entries[0].second.tensor()})});
}

val portsOf(const FileHandle& handle) {
  const to_onnx::Graph& graph = handle.file->graph;
  const auto nameOf = [](const to_onnx::Port& port) { return port.name; };
  return objectOf({{"inputs", arrayOf(graph.inputs, nameOf)}, {"outputs", arrayOf(graph.outputs, nameOf)}});
}

val withDefaults(const FileHandle& handle, const NamedValues& values) {
  to_onnx::File file = *handle.file;
  for (const auto& [name, value] : values) to_onnx::addDefault(file, name, value.tensor());
  return handOver(std::move(file));
}

val sizesOf(const Pieces& contents) {
  return arrayOf(contents.pieces, [](const Piece& piece) { return piece.size(); });
}

val lendPiece(const Pieces& contents, size_t index) {
  const Piece& piece = contents.pieces.at(index);
  std::vector<Tensor> parts = {
      Tensor::fromBytes(DType::UInt8, {static_cast<int64_t>(piece.bytes.size())}, asBytes(piece.bytes))};
  if (piece.tensor) parts.push_back(piece.elements());
  return lend(Value::tuple(parts));
}

}  // namespace

val handOver(to_onnx::File file) { return val(FileHandle{std::make_shared<const to_onnx::File>(std::move(file))}); }

EMSCRIPTEN_BINDINGS(onnx) {
  emscripten::class_<FileHandle>("OnnxFile")
      .function("encode", exposed<encodeFile>)
      .function("ports", exposed<portsOf>)
      .function("withDefaults", exposed<withDefaults>);
  emscripten::class_<Pieces>("Pieces").function("sizes", exposed<sizesOf>).function("piece", exposed<lendPiece>);
  emscripten::function("onnxFileOf", exposed<fileOfModel>);
  emscripten::function("encodeOnnxTensor", exposed<encodeTensor>);
}

}  // namespace relayscope::bindings
