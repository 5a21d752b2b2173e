// Damaged tensor files under the sanitizers. tests/formats.test.mjs checks values and messages.
#include <gtest/gtest.h>

#include <fstream>
#include <iterator>

#include "core/base/error.h"
#include "core/formats/tensor_files.h"
#include "core/formats/tvm_params.h"

namespace relayscope {
namespace {

std::vector<uint8_t> fixture(const std::string& name) {
  std::ifstream file(RELAYSCOPE_SOURCE_DIR "/tests/fixtures/formats/" + name, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<uint8_t> bytesOf(const Tensor& tensor) { return {tensor.bytes().begin(), tensor.bytes().end()}; }

TEST(TensorFiles, EveryCutIsRefused) {
  for (const char* name : {"every.params", "every.safetensors", "stored.npz", "zip64.npz"}) {
    const std::vector<uint8_t> whole = fixture(name);
    ASSERT_EQ(readTensorFile(whole).size(), 17U) << name;
    for (auto end = whole.begin(); end != whole.end(); ++end) {
      const std::vector<uint8_t> cut(whole.begin(), end);  // A copy, so that the sanitizer sees reads past its end.
      ASSERT_THROW(readTensorFile(cut), Error) << name << " cut to " << cut.size();
    }
  }
}

TEST(TensorFiles, NoDamageToAnArchiveChangesAValue) {
  std::vector<uint8_t> archive = fixture("deflated.npz");
  const std::vector<uint8_t> expected = writeTensorFile(readTensorFile(archive), "params");
  size_t refused = 0;
  for (size_t i = 0; i < archive.size(); ++i) {
    archive[i] ^= 0x11;
    try {
      ASSERT_EQ(writeTensorFile(readTensorFile(archive), "params"), expected) << "byte " << i;
    } catch (const Error&) {
      ++refused;
    }
    archive[i] ^= 0x11;
  }
  EXPECT_GT(refused, archive.size() / 2);
}

TEST(TensorFiles, AViewIsWrittenInRowMajorOrder) {
  const std::vector<uint8_t> elements = {1, 2, 3, 4, 5, 6};
  const std::vector<uint8_t> expected = {1, 4, 2, 5, 3, 6};
  const Tensor view = Tensor::fromBytes(DType::UInt8, {2, 3}, elements).transposed({1, 0});
  EXPECT_EQ(bytesOf(readNpy(writeNpy(view))), expected);
  EXPECT_EQ(bytesOf(readTvmRecord(writeTvmRecord(view))), expected);
  for (const char* format : {"params", "npz", "safetensors"}) {
    EXPECT_EQ(bytesOf(readTensorFile(writeTensorFile({{"view", view}}, format))[0].second), expected) << format;
  }
}

}  // namespace
}  // namespace relayscope
