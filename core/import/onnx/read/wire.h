// The fields of one protobuf message, with faults reported by their offset in the file.
#pragma once

#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <vector>

namespace relayscope::onnx {

class Fields {
 public:
  /// `message` lies within `file`.
  Fields(std::string_view message, std::string_view file)
      : message_(message), file_(file), reader_(message.data(), message.size()) {}

  /// Steps to the next field, if there is one.
  bool next();
  uint32_t number() const { return number_; }

  // Each of these fails if the field is encoded as something else.

  int64_t integer() const;
  std::string_view bytes() const;
  Fields nested() const { return {bytes(), file_}; }
  /// The little-endian bytes of one number of `width` bytes, or of several that are packed.
  std::string_view fixed(size_t width) const;
  /// One integer, or several that are packed.
  void appendIntegers(std::vector<int64_t>& values) const;

  /// The field with its key, as the file has it.
  std::string_view encoded() const;
  std::string_view message() const { return message_; }
  [[noreturn]] void corrupt(std::string_view fault) const;

 private:
  void readValue();
  [[noreturn]] void overrun() const;

  std::string_view message_;
  std::string_view file_;
  protozero::pbf_reader reader_;
  size_t offset_ = 0;
  uint32_t number_ = 0;
  protozero::pbf_wire_type type_ = protozero::pbf_wire_type::unknown;
  int64_t integer_ = 0;
  std::string_view bytes_;
};

}  // namespace relayscope::onnx
