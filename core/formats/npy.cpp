// NumPy's .npy, versions 1 to 3.
#include "core/formats/npy.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>
#include <optional>

#include "core/base/error.h"
#include "core/formats/binary.h"

namespace relayscope {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

/// In the order of DType. NumPy has no bfloat16: ml_dtypes and JAX save it as two opaque bytes.
constexpr std::array<std::string_view, 13> kTypeCodes = {"b1", "u1", "u2", "u4", "u8", "i1", "i2",
                                                         "i4", "i8", "f2", "V2", "f4", "f8"};
static_assert(kTypeCodes.size() == static_cast<size_t>(DType::Float64) + 1);

struct Header {
  std::optional<std::string_view> descr;
  std::optional<bool> fortranOrder;
  std::optional<Shape> shape;
};

/// Reads `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.
class HeaderParser {
 public:
  HeaderParser(std::string_view text, size_t endOffset) : rest_(text), endOffset_(endOffset) {}

  Header parse() {
    Header header;
    expect("{");
    parseList("}", [&] { parseEntry(header); });
    if (!header.descr || !header.fortranOrder || !header.shape) {
      fail(ErrorCode::File, "corrupt: the header needs all of descr, fortran_order and shape");
    }
    skipSpace();
    if (!rest_.empty()) failExpecting("only padding");
    return header;
  }

 private:
  void parseEntry(Header& header) {
    const std::string_view key = parseString();
    expect(":");
    if (key == "descr") {
      if (accept("[")) fail(ErrorCode::File, "structured arrays are not supported; save each field as an array");
      header.descr = parseString();
    } else if (key == "fortran_order") {
      header.fortranOrder = accept("True");
      if (!*header.fortranOrder && !accept("False")) failExpecting("True or False");
    } else if (key == "shape") {
      expect("(");
      header.shape.emplace();
      parseList(")", [&] { header.shape->push_back(parseExtent()); });
    } else {
      fail(ErrorCode::File, "corrupt: the header has the unknown key ", quotedText(key));
    }
  }

  void parseList(std::string_view closer, const std::function<void()>& parseItem) {
    while (!accept(closer)) {
      parseItem();
      if (!accept(",")) return expect(closer);
    }
  }

  std::string_view parseString() {
    const char quote = accept("'") ? '\'' : '"';
    if (quote == '"' && !accept("\"")) failExpecting("a string");
    const size_t length = rest_.find(quote);
    if (length == std::string_view::npos) failExpecting("a string that ends");
    const std::string_view text = rest_.substr(0, length);
    rest_.remove_prefix(length + 1);
    return text;
  }

  int64_t parseExtent() {
    skipSpace();
    int64_t extent = 0;
    const auto [end, problem] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
    if (problem != std::errc()) failExpecting("an extent that fits 64 bits");
    rest_.remove_prefix(static_cast<size_t>(end - rest_.data()));
    accept("L");  // Python 2's long integers.
    return extent;
  }

  void skipSpace() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool accept(std::string_view token) {
    skipSpace();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) failExpecting(quotedText(token));
  }

  [[noreturn]] void failExpecting(std::string_view wanted) const {
    fail(ErrorCode::File, "corrupt: the header should have ", wanted, " at byte ", endOffset_ - rest_.size(),
         ", but has ", quotedText(rest_.substr(0, 24)));
  }

  std::string_view rest_;
  size_t endOffset_;
};

Header readHeader(ByteReader& in) {
  if (asText(in.take(kMagic.size(), "the signature")) != kMagic) fail(ErrorCode::File, "it is not a NumPy array");
  const auto major = in.read<uint8_t>("the version");
  const auto minor = in.read<uint8_t>("the version");
  if (major < 1 || major > 3 || minor != 0) {
    fail(ErrorCode::File, "the version at byte 6 is ", major, ".", minor, "; only 1.0, 2.0 and 3.0 exist");
  }
  const uint32_t length = major == 1 ? in.read<uint16_t>("the header's size") : in.read<uint32_t>("the header's size");
  const Bytes text = in.take(length, "the header");
  return HeaderParser(asText(text), in.offset()).parse();
}

std::string_view typeCodeOf(std::string_view descr) { return descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0); }

DType dtypeOf(std::string_view descr) {
  const std::string_view code = typeCodeOf(descr);
  const auto found = std::find(kTypeCodes.begin(), kTypeCodes.end(), code);
  if (found != kTypeCodes.end()) return static_cast<DType>(found - kTypeCodes.begin());
  if (code.starts_with('O')) {
    fail(ErrorCode::File,
         "it holds pickled Python objects, not numbers; save a dictionary of arrays with np.savez(path, **arrays)");
  }
  fail(ErrorCode::File, "the dtype ", quotedText(descr), " is not supported; only booleans, integers and floats of ",
       "up to 64 bits are, so convert it with astype()");
}

void swapByteOrder(const Tensor& tensor) {
  const size_t width = bytesPerElement(tensor.dtype());
  uint8_t* const end = tensor.data() + tensor.byteSize();
  for (uint8_t* element = tensor.data(); element != end; element += width) std::reverse(element, element + width);
}

Tensor withAxesReversed(const Tensor& tensor) {
  std::vector<int64_t> order(tensor.rank());
  std::iota(order.rbegin(), order.rend(), 0);
  return tensor.transposed(order).rowMajor();
}

}  // namespace

bool looksLikeNpy(Bytes file) { return asText(file).starts_with(kMagic); }

bool holdsNoNumbers(Bytes file) {
  ByteReader in(file);
  return typeCodeOf(*readHeader(in).descr).find_first_of("USOMm") == 0;
}

Tensor parseNpy(Bytes file) {
  ByteReader in(file);
  const Header header = readHeader(in);
  Tensor stored = in.takeTensor(dtypeOf(*header.descr), *header.shape);
  in.expectEnd();
  if (header.descr->starts_with('>')) swapByteOrder(stored);
  if (!*header.fortranOrder) return stored;
  return withAxesReversed(stored.reshaped({header.shape->rbegin(), header.shape->rend()}));
}

std::string npyHeader(const Tensor& tensor) {
  constexpr size_t kAlignment = 64;
  constexpr size_t kPreamble = kMagic.size() + 4;
  std::string shape = toString(tensor.shape());
  if (tensor.rank() == 1) shape.insert(shape.size() - 1, ",");
  std::string text =
      concat("{'descr': '", bytesPerElement(tensor.dtype()) == 1 ? '|' : '<',
             kTypeCodes[static_cast<size_t>(tensor.dtype())], "', 'fortran_order': False, 'shape': ", shape, ", }");
  text.append(kAlignment - 1 - (kPreamble + text.size()) % kAlignment, ' ').push_back('\n');
  return concat(kMagic, '\1', '\0', static_cast<char>(text.size() & 0xFF), static_cast<char>(text.size() >> 8), text);
}

}  // namespace relayscope
