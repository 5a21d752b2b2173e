// What a file format provides, so that it can be loaded.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/input_file.h"
#include "core/model/model.h"

namespace relayscope {

struct LoadOptions {
  /// The external data files, by the locations that the model gives for them. Tensors in files that are not here stay
  /// unbound.
  std::map<std::string, RangedFile> externalData{};
  /// Symbolic dimensions to pin, by the input's name and by the dimension's.
  std::map<std::string, Shape> inputShapes{};
  std::map<std::string, int64_t> namedExtents{};
  /// Which of the modules in a text.
  std::optional<size_t> module{};
  /// The release of TVM that printed a text, such as "0.7", or "".
  std::string tvm{};
};

struct TensorFile {
  NamedTensors tensors{};
  /// The names of entries that hold no numbers.
  std::vector<std::string> skipped{};
  /// Whether the format holds just one tensor, whose name may be empty.
  bool isSingle = false;
  /// Says which run these are from, if the file holds others.
  std::string choice{};
};

struct FileKind {
  /// `Unsupported` is a format that is recognised and not read.
  enum class Holds : uint8_t { Model, Tensors, Unsupported, Unknown };

  Holds holds = Holds::Unknown;
  /// For the last two, a whole message: what the file is, and what to do next.
  std::string reason{};
  /// Whether it is a model whose name has its format's ending.
  bool isNamedAsModel = false;
};

struct Reader {
  /// For messages: "ONNX".
  std::string_view name{};
  /// Of a model's file, in lower case: ".onnx". The content picks the reader, and the name never does.
  std::string_view ending{};
  /// Whether the file begins as one of this format does, whole or not. It sees every file, so it should ask for more
  /// than the head only when the head leaves a doubt.
  bool (*matches)(const InputFile&) = nullptr;
  /// Absent for a format that holds only tensors.
  Model (*open)(const InputFile&, const LoadOptions&) = nullptr;
  /// Optional for a model, whose weights it gives.
  TensorFile (*readTensors)(const InputFile&) = nullptr;
  /// Optional: the locations of the files that the model keeps its tensors in.
  std::vector<std::string> (*externalFiles)(const InputFile&) = nullptr;
  /// Optional, for a reader that matches files of several kinds.
  FileKind (*identify)(const InputFile&, std::string_view name) = nullptr;
};

/// It notes the constants that have a name in the file, so that no value for one is ignored in silence.
Model modelOf(LoadedModule loaded);

/// The same with the shapes that the options pin, for a format whose dimensions have no names.
Model pinnedModel(LoadedModule loaded, const LoadOptions& options, std::string_view format);

/// Whatever the case of the name's letters.
bool hasEnding(std::string_view name, std::initializer_list<std::string_view> endings);

}  // namespace relayscope
