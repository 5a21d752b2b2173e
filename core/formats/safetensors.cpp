// Hugging Face's .safetensors.
#include "core/formats/safetensors.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/formats/file_cursor.h"

namespace relayscope {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kMetadataKey = "__metadata__";
/// Enough for over 100,000 tensors, and little enough that no header exhausts memory once parsed.
constexpr uint64_t kHeaderLimit = 16 << 20;

/// In the order of DType.
constexpr std::array<std::string_view, 13> kTypeNames = {"BOOL", "U8",  "U16", "U32",  "U64", "I8", "I16",
                                                         "I32",  "I64", "F16", "BF16", "F32", "F64"};
static_assert(kTypeNames.size() == static_cast<size_t>(DType::Float64) + 1);

struct Entry {
  std::string name;
  DType dtype = DType::Float32;
  Shape shape;
  /// Its first byte and the one after its last, counted from the header's end.
  std::pair<uint64_t, uint64_t> range;
};

std::vector<int64_t> readSizes(const Json& description, const char* key) {
  const auto list = description.find(key);
  const auto isSize = [](const Json& item) { return item.is_number_unsigned() && item.get<uint64_t>() <= INT64_MAX; };
  if (list == description.end() || !list->is_array() || !std::all_of(list->begin(), list->end(), isSize)) {
    fail(ErrorCode::File, "corrupt: its ", key, " should be a list of sizes");
  }
  std::vector<int64_t> sizes;
  for (const Json& item : *list) sizes.push_back(item.get<int64_t>());
  return sizes;
}

DType readDType(const Json& description) {
  const auto field = description.find("dtype");
  if (field == description.end() || !field->is_string()) fail(ErrorCode::File, "corrupt: it has no dtype");
  const auto& name = field->get_ref<const std::string&>();
  const auto found = std::find(kTypeNames.begin(), kTypeNames.end(), name);
  if (found == kTypeNames.end()) {
    fail(ErrorCode::File, "the dtype ", quotedText(name), " is not supported; convert it to F32 or F16 before saving");
  }
  return static_cast<DType>(found - kTypeNames.begin());
}

Entry readEntry(const std::string& name, const Json& description) {
  Entry entry{name, readDType(description), readSizes(description, "shape"), {}};
  const std::vector<int64_t> offsets = readSizes(description, "data_offsets");
  const uint64_t needed = storedBytes(entry.dtype, entry.shape);
  if (offsets.size() != 2 || offsets[1] - offsets[0] != static_cast<int64_t>(needed)) {
    fail(ErrorCode::File, "corrupt: a ", entry.dtype, " tensor of shape ", entry.shape, " takes ", needed,
         " bytes, but its data_offsets are ", offsets);
  }
  entry.range = {offsets[0], offsets[1]};
  return entry;
}

Json parseHeader(FileCursor& in) {
  const auto size = in.read<uint64_t>("the header's size");
  const uint64_t start = in.offset();
  in.require(size, "the header");
  if (size > kHeaderLimit) fail(ErrorCode::Limit, "the header takes ", size, " bytes, beyond the limit of 16 MiB");
  const std::string_view text = asText(in.take(size, "the header"));
  try {
    return Json::parse(text.data(), text.data() + text.size());
  } catch (const Json::parse_error& error) {
    fail(ErrorCode::File, "corrupt: the header stops being JSON at byte ", start + error.byte - 1);
  } catch (const Json::exception&) {
    fail(ErrorCode::File, "corrupt: the header holds a number that is out of range");
  }
}

/// In the order of their data.
std::vector<Entry> readEntries(FileCursor& in) {
  const Json header = parseHeader(in);
  if (!header.is_object()) fail(ErrorCode::File, "corrupt: the header is not a JSON object");
  std::vector<Entry> entries;
  for (auto item = header.begin(); item != header.end(); ++item) {
    if (item.key() == kMetadataKey) continue;
    inContext("tensor " + quotedText(item.key()), [&] { entries.push_back(readEntry(item.key(), item.value())); });
  }
  std::sort(entries.begin(), entries.end(), [](const Entry& left, const Entry& right) {
    return std::tie(left.range, left.name) < std::tie(right.range, right.name);
  });
  return entries;
}

std::string describe(const std::string& name, const Tensor& tensor, size_t offset) {
  std::vector<std::string> extents;
  for (const int64_t extent : tensor.shape()) extents.push_back(std::to_string(extent));
  return concat(Json(name).dump(), R"(:{"dtype":")", kTypeNames[static_cast<size_t>(tensor.dtype())], R"(","shape":[)",
                join(extents, ","), R"(],"data_offsets":[)", offset, ",", offset + tensor.byteSize(), "]}");
}

}  // namespace

bool looksLikeSafetensors(Bytes file) {
  const size_t start = asText(file).find_first_not_of(" \t\r\n", sizeof(uint64_t));
  return start < file.size() && file[start] == '{' &&
         ByteReader(file).read<uint64_t>("the header's size") <= UINT32_MAX;
}

NamedTensors readSafetensors(const RangedFile& file) {
  FileCursor in(file);
  const std::vector<Entry> entries = readEntries(in);
  const uint64_t dataStart = in.offset();
  NamedTensors tensors;
  for (const Entry& entry : entries) {
    inContext("tensor " + quotedText(entry.name), [&] {
      // The format allows neither gaps nor overlaps. JSON keeps one value of a repeated key, which leaves a gap.
      if (dataStart + entry.range.first != in.offset()) {
        fail(ErrorCode::File, "corrupt: its data is at byte ", dataStart + entry.range.first, " instead of byte ",
             in.offset(), "; tensors overlap, leave a gap or share a name");
      }
      tensors.emplace_back(entry.name, in.takeTensor(entry.dtype, entry.shape));
    });
  }
  in.expectEnd();
  return tensors;
}

void appendSafetensors(ByteWriter& out, const NamedTensors& tensors) {
  std::vector<std::string> descriptions;
  std::vector<Tensor> ordered;
  size_t offset = 0;
  // Widest first, so that every tensor is aligned for readers that map the file.
  for (size_t width = 8; width > 0; width /= 2) {
    for (const auto& [name, tensor] : tensors) {
      if (bytesPerElement(tensor.dtype()) != width) continue;
      if (name == kMetadataKey) fail(ErrorCode::Argument, "safetensors reserves the name ", kMetadataKey);
      descriptions.push_back(describe(name, tensor, offset));
      ordered.push_back(tensor);
      offset += tensor.byteSize();
    }
  }
  std::string header = "{" + join(descriptions, ",") + "}";
  header.resize((header.size() + 7) / 8 * 8, ' ');
  if (header.size() > kHeaderLimit) fail(ErrorCode::Limit, "the header would be beyond the limit of 16 MiB; use npz");
  out.write<uint64_t>(header.size());
  out.append(header);
  for (const Tensor& tensor : ordered) out.append(tensor.rowMajor().bytes());
}

}  // namespace relayscope
