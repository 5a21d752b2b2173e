// No signature here can begin Relay text.
#include "core/import/foreign.h"

#include <algorithm>

#include "core/base/characters.h"
#include "core/formats/core_ml.h"
#include "core/formats/text.h"
#include "core/formats/zip.h"
#include "core/import/readers.h"

namespace relayscope {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kPyTorch =
    "a PyTorch file; export the model with torch.onnx.export, or save its weights with safetensors.torch.save_file";
constexpr std::string_view kPickle =
    "a Python pickle, as an old torch.save writes; load it in Python, then export the model with torch.onnx.export or "
    "save the tensors with np.savez";
constexpr std::string_view kKeras =
    "a Keras model; convert it to ONNX with tf2onnx, or to Relay with relay.frontend.from_keras";
constexpr std::string_view kCoreMl = "a Core ML model; export the model that it was converted from to ONNX";
constexpr std::string_view kHdf5 =
    "an HDF5 file, as Keras writes; convert a model to ONNX with tf2onnx, or save the tensors with np.savez";
constexpr std::string_view kImage = "an image; decode and preprocess it, then save the tensor with np.save";
constexpr std::string_view kLibrary =
    "a compiled library, which no longer holds its Relay; save mod.astext() and relay.save_param_dict(params) before "
    "building";
constexpr std::string_view kGguf =
    "a GGUF file, for llama.cpp; use the model's ONNX export or its .safetensors instead";
constexpr std::string_view kWebPage =
    "an HTML page, probably an error or a preview saved in place of the file; download the raw file";

struct Signature {
  size_t offset;
  std::string_view bytes;
  std::string_view explanation;
};

constexpr Signature kSignatures[] = {
    {0, "version https://git-lfs.", "a Git LFS pointer, not the file that it stands for; run `git lfs pull`"},
    {2, "\0\0TFL3"sv, "a TensorFlow Lite model; convert it to ONNX with tf2onnx, or to Relay with from_tflite"},
    {2, "\0\0ORTM"sv, "an ONNX Runtime .ort model; use the .onnx file that it was made from"},
    {2, "\0\0ET12"sv, "an ExecuTorch program; export the model with torch.onnx.export instead"},
    {0, "\x89HDF\r\n", kHdf5},
    {0, "\x80\2", kPickle},
    {0, "\x80\3", kPickle},
    {0, "\x80\4", kPickle},
    {0, "\x80\5", kPickle},
    {0, "GGUF\1", kGguf},
    {0, "GGUF\2", kGguf},
    {0, "GGUF\3", kGguf},
    {0, "\x1F\x8B\x08", "compressed with gzip; decompress it first"},
    {0, "\3757zXZ\0"sv, "compressed with xz; decompress it first"},
    {0, "\x28\xB5\x2F\xFD", "compressed with Zstandard; decompress it first"},
    {0, "BZh91AY&SY", "compressed with bzip2; decompress it first"},
    {0, "7z\xBC\xAF", "a 7-Zip archive; unpack it first"},
    {257, "ustar\00000"sv, "a tar archive; unpack it first"},
    {257, "ustar  \0"sv, "a tar archive; unpack it first"},
    {0, "\x89PNG", kImage},
    {0, "\xFF\xD8\xFF", kImage},
    {0, "GIF87a", kImage},
    {0, "GIF89a", kImage},
    {0, "II*\0"sv, kImage},
    {0, "MM\0*"sv, kImage},
    {8, "WEBPVP8", kImage},
    {0, "%PDF-1.", "a PDF document; copy the program's text out of it"},
    {0, "\177ELF", kLibrary},
    {0, "\xCF\xFA\xED\xFE", kLibrary},
    {0, "MZ\x90", kLibrary},
};

/// The first characters after any byte order mark and white space, in lower case.
std::string opening(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of("\xEF\xBB\xBF \t\r\n"), text.size()));
  return lowerCase(text.substr(0, 32));
}

std::optional<std::string_view> explainText(const InputFile& file) {
  const std::string start = opening(asText(file.head()));
  const auto holds = [&](std::string_view part) { return text::contains(asText(file.bytes()), part); };
  if (start.starts_with("<!doctype html") || start.starts_with("<html")) return kWebPage;
  if (start.starts_with("<?xml")) {
    return "an XML document, such as a server's error or an OpenVINO model; download the file again, or use ONNX";
  }
  if (!start.starts_with('{') || holds("def @")) return std::nullopt;
  if (holds("\"arg_nodes\"")) {
    return "TVM's compiled graph in JSON, which names kernels but does not hold them; save mod.astext() before "
           "building";
  }
  if (holds("\"b64ndarrays\"") && holds("\"IRModule\"")) {
    return "a module from tvm.ir.save_json; load it with tvm.ir.load_json and save its astext()";
  }
  if (holds("\"com.apple.CoreML")) return kCoreMl;
  if (holds("\"weight_map\"")) return "the index of a sharded checkpoint; give the .safetensors files that it lists";
  return std::nullopt;
}

std::optional<std::string> explain(const InputFile& file) {
  if (looksLikeZip(file.head())) return explainZip(file.bytes());
  if (looksLikeCoreMl(file.head())) return std::string(kCoreMl);
  for (const auto& [offset, bytes, explanation] : kSignatures) {
    if (text::hasAt(asText(file.head()), offset, bytes)) return std::string(explanation);
  }
  return std::optional<std::string>(explainText(file));
}

std::string reasonFor(const InputFile& file) { return "this file is " + explain(file).value(); }

}  // namespace

const Reader kForeignReader = {
    .matches = [](const InputFile& file) { return explain(file).has_value(); },
    .open = [](const InputFile& file, const LoadOptions&) -> Model { fail(ErrorCode::File, reasonFor(file)); },
    .readTensors = [](const InputFile& file) -> TensorFile { fail(ErrorCode::File, reasonFor(file)); },
    .identify = [](const InputFile& file, auto) { return FileKind{FileKind::Holds::Unsupported, reasonFor(file)}; },
};

bool hasLongSignature(Bytes file) {
  const std::string start = lowerCase(asText(file).substr(0, 16));
  const bool isTorchPickle = start.starts_with('\x80') && text::hasAt(start, 2, "\x8a\nl");
  return isTorchPickle || looksLikeZip(file) ||
         text::hasAnyAt(start, 0, {"\x93numpy", "version https:", "<!doctype", "<html"});
}

std::optional<std::string> explainZip(Bytes archive) {
  std::vector<ZipEntry> entries;
  try {
    entries = listZip(archive);
  } catch (const Error&) {
    return std::nullopt;  // The reader of .npz files says what is broken.
  }
  const auto holds = [&](std::string_view ending) {
    return std::any_of(entries.begin(), entries.end(), [&](const ZipEntry& one) { return one.name.ends_with(ending); });
  };
  if (holds("data.pkl")) return std::string(kPyTorch);
  if (holds("model.weights.h5")) return std::string(kKeras);
  if (holds(".mlmodel") || holds("coremldata.bin")) return std::string(kCoreMl);
  if (entries.empty() || holds(".npy")) return std::nullopt;
  std::vector<std::string> names;
  for (const ZipEntry& entry : entries) names.push_back(quotedText(entry.name));
  return concat("a zip archive of ", listSome(names, 4), ", without NumPy arrays; unpack it first");
}

}  // namespace relayscope
