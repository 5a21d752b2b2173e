// The readers of ONNX's models, and of its tensors in files of their own.
#include "core/base/characters.h"
#include "core/formats/binary.h"
#include "core/import/onnx/import.h"
#include "core/import/onnx/read/tensor_file.h"
#include "core/import/readers.h"

namespace relayscope {
namespace {

bool isModel(const InputFile& file) {
  // Exporters write the version first. Where another of a model's fields comes first, the version may lie far in.
  constexpr std::string_view kFieldKeys = "\x08\x12\x1a\x22\x28\x32\x3a\x42\x72\xca";
  return onnx::beginsLikeModel(file.head()) ||
         (text::isOneOf(text::charAt(asText(file.head()), 0), kFieldKeys) && onnx::beginsLikeModel(file.bytes()));
}

Model open(const InputFile& file, const LoadOptions& options) {
  const Outline outline(file.ranges());
  ImportedOnnx imported = importOnnx(outline.bytes(), {options, &outline});
  Model model = modelOf(std::move(imported.loaded));
  model.noteSource(std::move(imported.source));
  return model;
}

}  // namespace

const Reader kOnnxReader = {
    .name = "ONNX",
    .ending = ".onnx",
    .matches = isModel,
    .open = open,
    .readTensors = [](const InputFile& file) { return TensorFile{readOnnxInitializers(file.bytes())}; },
    .externalFiles = [](const InputFile& file) { return onnxExternalFiles(Outline(file.ranges()).bytes()); },
};

const Reader kOnnxTensorReader = {
    .matches = [](const InputFile& file) { return onnx::beginsLikeTensor(file.head()); },
    .readTensors = [](const InputFile& file) { return TensorFile{onnx::readTensorProtoFile(file.bytes()), {}, true}; },
};

}  // namespace relayscope
