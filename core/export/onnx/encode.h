// An ONNX graph as the bytes of a file. They come in pieces, so that no weight is copied until it is delivered.
#pragma once

#include <string>
#include <vector>

#include "core/export/onnx/graph.h"

namespace relayscope::to_onnx {

/// Some bytes, and then perhaps a tensor's elements.
struct Piece {
  std::string bytes{};
  Tensor tensor{};
  /// Whether the elements take four bits each.
  bool isFourBit = false;

  uint64_t size() const;
  /// The elements as the file has them.
  Tensor elements() const;
};

struct EncodedFile {
  std::vector<Piece> model;
  /// Of the external data file.
  std::vector<Piece> data;
};

/// With a `dataLocation`, large initializers go to a file of that name.
EncodedFile encode(const File& file, const std::string& dataLocation);

/// A TensorProto, as ONNX's test data has one in each file.
std::vector<Piece> encode(const Initializer& tensor);

}  // namespace relayscope::to_onnx
