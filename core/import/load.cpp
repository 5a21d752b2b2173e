#include "core/import/load.h"

#include <algorithm>

#include "core/formats/tensor_files.h"
#include "core/formats/zip.h"
#include "core/import/foreign.h"
#include "core/import/readers.h"

namespace relayscope {
namespace {

using Holds = FileKind::Holds;

const Reader* readerFor(const InputFile& file) {
  const auto* found = std::ranges::find_if(kReaders, [&](const Reader* reader) { return reader->matches(file); });
  return found == std::end(kReaders) ? nullptr : *found;
}

std::string explainBinary() {
  std::vector<std::string> formats;
  for (const Reader* reader : kReaders) {
    if (!reader->name.empty()) formats.emplace_back(reader->name);
  }
  return concat("this is binary data, not ", join(formats, " or "),
                "; if it is text in another encoding, save it as UTF-8");
}

bool isRawName(std::string_view name) { return hasEnding(name, {".bin", ".raw"}); }

std::optional<TensorFile> readTensorsWith(const Reader* reader, const InputFile& file) {
  if (file.head().empty()) fail(ErrorCode::File, "the file is empty");
  if (reader == nullptr || reader == &kRelayReader) return std::nullopt;
  if (reader->readTensors == nullptr)
    fail(ErrorCode::File, "this file holds a model (", reader->name, "), not tensors");
  return reader->readTensors(file);
}

FileKind identifyWith(const Reader& reader, const InputFile& file, std::string_view name) {
  if (reader.identify != nullptr) return reader.identify(file, name);
  if (reader.open == nullptr) return {Holds::Tensors};
  try {
    // A file that its name calls a model is one even if it is broken. Any other may only begin like one.
    if (!hasEnding(name, {reader.ending})) reader.open(file, {});
  } catch (const Error& error) {
    if (error.code == ErrorCode::Memory) throw;
    if (error.code == ErrorCode::File) return {Holds::Unknown, error.message};
  }
  return {Holds::Model};
}

}  // namespace

Model loadModel(const InputFile& file, const LoadOptions& options) {
  const Reader* reader = readerFor(file);
  if (reader == nullptr) fail(ErrorCode::File, explainBinary());
  if (reader->open == nullptr) {
    fail(ErrorCode::File, "this file holds tensors, not a model; load the model's file, and give this as params");
  }
  return reader->open(file, options);
}

std::vector<std::string> listExternalFiles(const InputFile& file) {
  const Reader* reader = readerFor(file);
  if (reader == nullptr || reader->externalFiles == nullptr) return {};
  return reader->externalFiles(file);
}

TensorFile loadTensors(const InputFile& file) {
  const Reader* reader = readerFor(file);
  if (reader == &kNpyReader) {
    fail(ErrorCode::File,
         "this is a .npy file, one tensor without a name: give it as one input (readTensor reads it), or save named "
         "tensors with np.savez");
  }
  std::optional<TensorFile> read = readTensorsWith(reader, file);
  if (!read) refuseAsNamedTensors(file.head());
  return std::move(*read);
}

std::optional<TensorFile> loadAnyTensors(const InputFile& file, std::string_view name) {
  try {
    return readTensorsWith(readerFor(file), file);
  } catch (const Error& error) {
    const bool mayBeRaw = isRawName(name) && !file.head().empty() && !hasLongSignature(file.head());
    if (!mayBeRaw || error.code == ErrorCode::Memory) throw;
    return std::nullopt;
  }
}

FileKind identifyFile(const InputFile& file, std::string_view name) {
  if (file.head().empty()) return {Holds::Unknown, "the file is empty"};
  const Reader* reader = readerFor(file);
  FileKind kind = {Holds::Unknown,
                   "it is not a model, a file of tensors or text in UTF-8; raw data needs the ending .bin or .raw, and "
                   "external data its model"};
  if (reader != nullptr) kind = identifyWith(*reader, file, name);
  if (kind.holds == Holds::Model) return {.holds = Holds::Model, .isNamedAsModel = hasEnding(name, {reader->ending})};
  // Raw data may begin like anything.
  return isRawName(name) && !looksLikeZip(file.head()) ? FileKind{Holds::Tensors} : kind;
}

std::optional<FileKind> identifyByStart(const RangedFile& start, uint64_t size, std::string_view name) {
  struct BeyondStart : std::exception {};
  const auto read = [&](uint64_t offset, std::span<uint8_t> target) {
    if (offset + target.size() > start.size) throw BeyondStart();
    start.read(offset, target);
  };
  try {
    return identifyFile(InputFile(RangedFile{size, read}), name);
  } catch (const BeyondStart&) {
    return std::nullopt;
  }
}

}  // namespace relayscope
