#include "core/formats/torch_tensor.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/formats/binary.h"
#include "core/formats/zip.h"

namespace relayscope {
namespace {

/// In the order of DType. The newer dtypes have no class of storage, and are named after the tensor's strides.
constexpr std::array<std::string_view, 13> kTypeNames = {
    "BoolStorage", "ByteStorage", "uint16",      "uint32",          "uint64",       "CharStorage",  "ShortStorage",
    "IntStorage",  "LongStorage", "HalfStorage", "BFloat16Storage", "FloatStorage", "DoubleStorage"};
static_assert(kTypeNames.size() == static_cast<size_t>(DType::Float64) + 1);

/// The arguments of torch._utils._rebuild_tensor.
struct Description {
  std::string type;
  /// The offset into the storage, the extents, and as many strides.
  std::vector<int64_t> numbers;
};

std::string readLine(ByteReader& in) {
  std::string line;
  for (char letter = in.read<char>("a name"); letter != '\n'; letter = in.read<char>("a name")) line += letter;
  return line;
}

Description scanPickle(Bytes pickle) {
  constexpr std::string_view kWithoutArgument = "()}tR\x85\x86\x87\x88\x89";
  ByteReader in(pickle);
  Description found;
  for (char code = in.read<char>("the pickle"); code != '.'; code = in.read<char>("the pickle")) {
    if (code == 'c') {
      const std::string module = readLine(in);
      const std::string name = readLine(in);
      if (module == "torch") found.type = name;
    } else if (code == 'K') {
      found.numbers.push_back(in.read<uint8_t>("a number"));
    } else if (code == 'M') {
      found.numbers.push_back(in.read<uint16_t>("a number"));
    } else if (code == 'J') {
      found.numbers.push_back(in.read<int32_t>("a number"));
    } else if (code == 'X') {
      in.take(in.read<uint32_t>("a string"), "a string");
    } else if (code == 'q' || code == 'h' || code == '\x80') {
      in.take(1, "the pickle");
    } else if (code == 'Q') {
      // The numbers so far described the storage.
      found.numbers.clear();
    } else if (kWithoutArgument.find(code) == std::string_view::npos) {
      fail(ErrorCode::File, "the PyTorch tensor is not a plain, dense one; save it as a NumPy array");
    }
  }
  return found;
}

Tensor viewOf(const Description& description, Bytes stored) {
  const auto type = std::ranges::find(kTypeNames, description.type);
  if (type == kTypeNames.end())
    fail(ErrorCode::File, "PyTorch's ", quotedText(description.type), " is not supported; convert it with float()");
  const auto dtype = static_cast<DType>(type - kTypeNames.begin());
  const std::vector<int64_t>& numbers = description.numbers;
  if (numbers.size() % 2 == 0 || *std::ranges::min_element(numbers) < 0)
    fail(ErrorCode::File, "corrupt: the PyTorch tensor lacks its shape or its strides");
  const auto middle = numbers.begin() + 1 + static_cast<ptrdiff_t>(numbers.size() / 2);
  const Shape shape(numbers.begin() + 1, middle);
  const Strides strides(middle, numbers.end());
  if (storedBytes(dtype, shape) == 0) return Tensor::zeros(dtype, shape);
  const auto count = static_cast<int64_t>(stored.size() / bytesPerElement(dtype));
  int64_t last = numbers[0];
  for (size_t axis = 0; axis < shape.size() && last < count; ++axis) last += (shape[axis] - 1) * strides[axis];
  if (last >= count) fail(ErrorCode::File, "corrupt: the PyTorch tensor reaches beyond its storage");
  return ByteReader(stored).takeTensor(dtype, {count}).view(shape, strides, numbers[0]).rowMajor();
}

}  // namespace

Tensor parseTorchTensor(Bytes archive) {
  const std::vector<ZipEntry> entries = listZip(archive);
  checkExpansion(archive, entries);
  const auto read = [&](std::string_view ending, const std::function<void(Bytes)>& use) {
    const auto entry = std::ranges::find_if(entries, [&](const ZipEntry& one) { return one.name.ends_with(ending); });
    if (entry != entries.end()) extract(archive, *entry, use);
  };
  read("/byteorder", [](Bytes order) {
    if (asText(order) != "little") fail(ErrorCode::File, "the PyTorch tensor is big-endian; save it as a NumPy array");
  });
  Description description;
  read("/data.pkl", [&](Bytes pickle) { description = scanPickle(pickle); });
  Tensor tensor;
  read("/data/0", [&](Bytes stored) { tensor = viewOf(description, stored); });
  if (!tensor) fail(ErrorCode::File, "corrupt: the PyTorch tensor has no storage");
  return tensor;
}

}  // namespace relayscope
