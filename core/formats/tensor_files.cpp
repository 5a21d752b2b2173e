// Picks the reader or writer for a tensor file, and holds what they share: the rules for names.
#include "core/formats/tensor_files.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/base/utf8.h"
#include "core/formats/npy.h"
#include "core/formats/safetensors.h"
#include "core/formats/tvm_params.h"
#include "core/formats/zip.h"

namespace relayscope {
namespace {

constexpr std::string_view kNpySuffix = ".npy";

NamedTensors readNpz(const InputFile& file, std::vector<std::string>* skipped) {
  const Bytes archive = file.bytes();
  const std::vector<ZipEntry> entries = listZip(archive);
  checkExpansion(archive, entries);
  NamedTensors tensors;
  for (const ZipEntry& entry : entries) {
    std::string_view name = entry.name;
    if (name.ends_with(kNpySuffix)) name.remove_suffix(kNpySuffix.size());
    const auto read = [&](Bytes array) {
      // Where no entry holds numbers, the last one's error says what to do.
      const bool isLastChance = tensors.empty() && &entry == &entries.back();
      if (isLastChance || !holdsNoNumbers(array)) {
        tensors.emplace_back(name, parseNpy(array));
      } else if (skipped != nullptr) {
        skipped->emplace_back(name);
      }
    };
    inContext(concat("entry ", quotedText(entry.name), " at byte ", entry.offset),
              [&] { extract(archive, entry, read); });
  }
  return tensors;
}

void appendNpz(ByteWriter& out, const NamedTensors& tensors) {
  ZipWriter zip(out);
  for (const auto& [name, tensor] : tensors) {
    zip.add(concat(name, kNpySuffix), {asBytes(npyHeader(tensor)), tensor.rowMajor().bytes()});
  }
  zip.finish();
}

struct Format {
  std::string_view name;
  bool (*recognises)(Bytes);
  NamedTensors (*read)(const InputFile&, std::vector<std::string>* skipped);
  void (*append)(ByteWriter&, const NamedTensors&);
};

constexpr std::array<Format, 3> kFormats = {{
    {"params", looksLikeTvmParams, [](const InputFile& file, auto*) { return readTvmParams(file.ranges()); },
     appendTvmParams},
    {"safetensors", looksLikeSafetensors, [](const InputFile& file, auto*) { return readSafetensors(file.ranges()); },
     appendSafetensors},
    {"npz", looksLikeZip, readNpz, appendNpz},
}};

/// Names become the keys of a record, where a repeated or undecodable one would hide another tensor.
void checkNames(const NamedTensors& tensors, ErrorCode code) {
  std::vector<std::string_view> names;
  for (const auto& [name, tensor] : tensors) {
    if (!utf8::isValid(name)) fail(code, "the name ", quotedText(name), " is not UTF-8");
    names.emplace_back(name);
  }
  std::sort(names.begin(), names.end());
  const auto repeated = std::adjacent_find(names.begin(), names.end());
  if (repeated != names.end()) fail(code, "two tensors are named ", quotedText(*repeated));
}

}  // namespace

NamedTensors readTensorFile(const InputFile& file, std::vector<std::string>* skipped) {
  for (const Format& format : kFormats) {
    if (!format.recognises(file.head())) continue;
    NamedTensors tensors;
    inContext(concat("cannot read the .", format.name, " file"), [&] {
      tensors = format.read(file, skipped);
      checkNames(tensors, ErrorCode::File);
    });
    return tensors;
  }
  refuseAsNamedTensors(file.head());
}

void refuseAsNamedTensors(Bytes file) {
  fail(ErrorCode::File, "this is not a .params, .npz or .safetensors file: it begins ",
       quotedText(asText(file).substr(0, 16)));
}

std::vector<uint8_t> writeTensorFile(const NamedTensors& tensors, std::string_view format) {
  for (const Format& known : kFormats) {
    if (known.name != format) continue;
    checkNames(tensors, ErrorCode::Argument);
    ByteWriter out(tensors);
    known.append(out, tensors);
    return out.finish();
  }
  fail(ErrorCode::Argument, "the format must be \"npz\", \"params\" or \"safetensors\", not ", quotedText(format));
}

Tensor readNpy(Bytes file) {
  Tensor tensor;
  inContext("cannot read the .npy file", [&] { tensor = parseNpy(file); });
  return tensor;
}

std::vector<uint8_t> writeNpy(const Tensor& tensor) {
  ByteWriter out({{"", tensor}});
  out.append(npyHeader(tensor));
  out.append(tensor.rowMajor().bytes());
  return out.finish();
}

}  // namespace relayscope
