// Steps through protobuf fields with protozero.
#include "core/import/onnx/read/wire.h"

#include "core/base/error.h"

namespace relayscope::onnx {

using WireType = protozero::pbf_wire_type;

bool Fields::next() {
  if (!reader_) return false;
  offset_ = static_cast<size_t>(reader_.data().data() - file_.data());
  try {
    reader_.next();
    readValue();
  } catch (const protozero::end_of_buffer_exception&) {
    overrun();
  } catch (const protozero::exception&) {
    corrupt("this is not a protobuf field");
  }
  return true;
}

void Fields::readValue() {
  number_ = reader_.tag();
  type_ = reader_.wire_type();
  if (type_ == WireType::varint) {
    integer_ = reader_.get_int64();
  } else if (type_ == WireType::length_delimited) {
    const protozero::data_view view = reader_.get_view();
    bytes_ = {view.data(), view.size()};
  } else {
    const char* start = reader_.data().data();
    reader_.skip();
    bytes_ = {start, static_cast<size_t>(reader_.data().data() - start)};
  }
}

std::string_view Fields::encoded() const { return {file_.data() + offset_, reader_.data().data()}; }

int64_t Fields::integer() const {
  if (type_ != WireType::varint) corrupt("an integer was expected");
  return integer_;
}

std::string_view Fields::bytes() const {
  if (type_ != WireType::length_delimited) corrupt("a string or a message was expected");
  return bytes_;
}

std::string_view Fields::fixed(size_t width) const {
  const bool fits = type_ == WireType::length_delimited ? bytes_.size() % width == 0 : bytes_.size() == width;
  if (type_ == WireType::varint || !fits) corrupt("floating-point numbers were expected");
  return bytes_;
}

void Fields::appendIntegers(std::vector<int64_t>& values) const {
  if (type_ == WireType::varint) return values.push_back(integer_);
  const std::string_view packed = bytes();
  const char* end = packed.data() + packed.size();
  try {
    for (const char* at = packed.data(); at != end;) {
      values.push_back(static_cast<int64_t>(protozero::decode_varint(&at, end)));
    }
  } catch (const protozero::exception&) {
    corrupt("a list of integers is ill-formed");
  }
}

void Fields::corrupt(std::string_view fault) const {
  fail(ErrorCode::File, "the ONNX file is corrupt at byte ", offset_, ": ", fault,
       "; export or download it again, and copy it as binary data, not as text");
}

void Fields::overrun() const {
  if (message_.size() != file_.size()) corrupt("a field runs past the end of the message that holds it");
  fail(ErrorCode::File, "the ONNX file is cut short (truncated): it ends after ", file_.size(),
       " bytes, inside the field that starts at byte ", offset_, "; download or copy it again");
}

}  // namespace relayscope::onnx
