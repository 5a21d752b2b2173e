// The readers of .npy files, and of .params, .safetensors and .npz files.
#include "core/formats/npy.h"
#include "core/formats/polygraphy.h"
#include "core/formats/safetensors.h"
#include "core/formats/tensor_files.h"
#include "core/formats/tvm_params.h"
#include "core/formats/zip.h"
#include "core/import/foreign.h"
#include "core/import/readers.h"

namespace relayscope {
namespace {

/// An archive's directory is at its end, and the name of the first entry spares reading that.
bool isNpz(const InputFile& file) {
  return looksLikeZip(file.head()) && (firstEntryName(file.head()).ends_with(".npy") || !explainZip(file.bytes()));
}

bool holdsNamedTensors(const InputFile& file) {
  return looksLikeTvmParams(file.head()) || looksLikeSafetensors(file.head()) || isNpz(file);
}

TensorFile readNamedTensors(const InputFile& file) {
  TensorFile read;
  read.tensors = readTensorFile(file, &read.skipped);
  return read;
}

TensorFile readPolygraphyRun(const InputFile& file) {
  PolygraphyRun run = readPolygraphy(file.bytes());
  const bool isSingle = run.tensors.size() == 1 && run.tensors[0].first.empty();
  return {std::move(run.tensors), std::move(run.skipped), isSingle, std::move(run.choice)};
}

}  // namespace

const Reader kNpyReader = {
    .matches = [](const InputFile& file) { return looksLikeNpy(file.head()); },
    .readTensors = [](const InputFile& file) { return TensorFile{{{"", readNpy(file.bytes())}}, {}, true}; },
};

const Reader kNamedTensorsReader = {.matches = holdsNamedTensors, .readTensors = readNamedTensors};

const Reader kPolygraphyReader = {
    .matches = [](const InputFile& file) { return looksLikePolygraphy(file.head()); },
    .readTensors = readPolygraphyRun,
};

}  // namespace relayscope
