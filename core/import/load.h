// From a user's file to a model or tensors, whatever its format.
#pragma once

#include "core/import/reader.h"

namespace relayscope {

Model loadModel(const InputFile& file, const LoadOptions& options = {});

/// The locations of the files that a model keeps its tensors in.
std::vector<std::string> listExternalFiles(const InputFile& file);

/// From a file of named tensors, an ONNX tensor or a model's weights.
TensorFile loadTensors(const InputFile& file);

/// The same, or a .npy file. Nothing for text and raw data, which the API reads. Only the `name` tells raw data.
std::optional<TensorFile> loadAnyTensors(const InputFile& file, std::string_view name = {});

/// What a file is for. Its `name` counts only where its content leaves a doubt.
FileKind identifyFile(const InputFile& file, std::string_view name);

/// The same from the first bytes of a file of `size` bytes. Nothing if they do not tell.
std::optional<FileKind> identifyByStart(const RangedFile& start, uint64_t size, std::string_view name);

}  // namespace relayscope
