// TVM's parameter blob: a list of names, then a tensor record for each.
#include "core/formats/tvm_params.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/formats/file_cursor.h"

namespace relayscope {
namespace {

constexpr uint64_t kListMagic = 0xF7E58D4F05049CB7;
constexpr uint64_t kRecordMagic = 0xDD5E40F096B4A13F;
constexpr int32_t kCpuDevice = 1;

/// DLPack's description of an element.
struct ElementCode {
  DType dtype;
  uint8_t code;
  uint8_t bits;
};

constexpr std::array<ElementCode, 14> kElementCodes = {{
    {DType::Int8, 0, 8},
    {DType::Int16, 0, 16},
    {DType::Int32, 0, 32},
    {DType::Int64, 0, 64},
    {DType::Bool, 1, 1},
    {DType::UInt8, 1, 8},
    {DType::UInt16, 1, 16},
    {DType::UInt32, 1, 32},
    {DType::UInt64, 1, 64},
    {DType::Float16, 2, 16},
    {DType::Float32, 2, 32},
    {DType::Float64, 2, 64},
    {DType::BFloat16, 4, 16},
    {DType::Bool, 6, 8},  // DLPack's own code for it, which is read but not written.
}};

DType readDType(FileCursor& in) {
  const uint64_t offset = in.offset();
  const auto code = in.read<uint8_t>("the dtype");
  const auto bits = in.read<uint8_t>("the dtype");
  const auto lanes = in.read<uint16_t>("the dtype");
  for (const ElementCode& known : kElementCodes) {
    if (known.code == code && known.bits == bits && lanes == 1) return known.dtype;
  }
  fail(ErrorCode::File, "the dtype at byte ", offset, " (code ", code, ", bits ", bits, ", lanes ", lanes,
       ") is not supported");
}

Tensor readRecord(FileCursor& in) {
  const uint64_t start = in.offset();
  if (in.read<uint64_t>("the tensor's signature") != kRecordMagic) {
    fail(ErrorCode::File, "corrupt: no TVM tensor begins at byte ", start);
  }
  in.take(16, "the tensor's header");  // A reserved word and the device.
  const auto rank = in.read<uint32_t>("the rank");
  if (rank > limits::kRank) {
    fail(ErrorCode::File, "the rank ", rank, " at byte ", in.offset() - sizeof rank, " is beyond the limit of ",
         limits::kRank);
  }
  const DType dtype = readDType(in);
  Shape shape(rank);
  for (int64_t& extent : shape) extent = in.read<int64_t>("the shape");
  const uint64_t needed = storedBytes(dtype, shape);
  const auto declared = in.read<uint64_t>("the size of the data");
  if (declared != needed) {
    fail(ErrorCode::File, "corrupt: a ", dtype, " tensor of shape ", shape, " takes ", needed,
         " bytes, but the size at byte ", in.offset() - sizeof declared, " says ", declared);
  }
  return in.takeTensor(dtype, std::move(shape));
}

void appendRecord(ByteWriter& out, const Tensor& tensor) {
  const ElementCode& element = *std::find_if(kElementCodes.begin(), kElementCodes.end(),
                                             [&](const ElementCode& known) { return known.dtype == tensor.dtype(); });
  out.write<uint64_t>(kRecordMagic);
  out.write<uint64_t>(0);
  out.write<int32_t>(kCpuDevice);
  out.write<int32_t>(0);
  out.write<uint32_t>(tensor.rank());
  out.write<uint8_t>(element.code);
  out.write<uint8_t>(element.bits);
  out.write<uint16_t>(1);
  for (const int64_t extent : tensor.shape()) out.write<int64_t>(extent);
  out.write<uint64_t>(tensor.byteSize());
  out.append(tensor.rowMajor().bytes());
}

}  // namespace

bool looksLikeTvmParams(Bytes file) {
  return file.size() >= sizeof kListMagic && ByteReader(file).read<uint64_t>("the signature") == kListMagic;
}

NamedTensors readTvmParams(const RangedFile& file) {
  FileCursor in(file);
  in.take(16, "the header");
  const auto nameCount = in.read<uint64_t>("the number of names");
  if (nameCount > in.remaining() / sizeof(uint64_t)) {
    fail(ErrorCode::File, "cut short or corrupt: the count at byte 16 says ", nameCount,
         " names, but the end is at byte ", file.size);
  }
  NamedTensors tensors;
  for (uint64_t i = 0; i < nameCount; ++i) {
    const auto length = in.read<uint64_t>("the length of a name");
    tensors.emplace_back(asText(in.take(length, "a name")), Tensor());
  }
  const auto tensorCount = in.read<uint64_t>("the number of tensors");
  if (tensorCount != nameCount) {
    fail(ErrorCode::File, "corrupt: there are ", nameCount, " names, but the count of tensors at byte ",
         in.offset() - sizeof tensorCount, " is ", tensorCount);
  }
  for (auto& entry : tensors) {
    inContext(concat("tensor ", quotedText(entry.first), " at byte ", in.offset()),
              [&] { entry.second = readRecord(in); });
  }
  in.expectEnd();
  return tensors;
}

void appendTvmParams(ByteWriter& out, const NamedTensors& tensors) {
  out.write<uint64_t>(kListMagic);
  out.write<uint64_t>(0);
  out.write<uint64_t>(tensors.size());
  for (const auto& [name, tensor] : tensors) {
    out.write<uint64_t>(name.size());
    out.append(name);
  }
  out.write<uint64_t>(tensors.size());
  for (const auto& [name, tensor] : tensors) appendRecord(out, tensor);
}

Tensor readTvmRecord(Bytes record) {
  FileCursor in(RangedFile::of(record));
  Tensor tensor = readRecord(in);
  in.expectEnd();
  return tensor;
}

std::vector<uint8_t> writeTvmRecord(const Tensor& tensor) {
  ByteWriter out({{"", tensor}});
  appendRecord(out, tensor);
  return out.finish();
}

}  // namespace relayscope
