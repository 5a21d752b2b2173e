// The field numbers are those of onnx.proto.
#include "core/export/onnx/encode.h"

#include <iterator>
#include <protozero/pbf_writer.hpp>

#include "core/base/error.h"
#include "core/import/onnx/read/tensors.h"

namespace relayscope::to_onnx {
namespace {

/// Smaller tensors stay in the model, where shape inference can read them.
constexpr uint64_t kLeastExternal = 1024;
constexpr uint64_t kAlignment = 64;

class Message {
 public:
  void integer(uint32_t field, int64_t value) { protozero::pbf_writer(tail()).add_int64(field, value); }
  void real(uint32_t field, double value) { protozero::pbf_writer(tail()).add_float(field, static_cast<float>(value)); }
  void text(uint32_t field, const std::string& value) { protozero::pbf_writer(tail()).add_string(field, value); }
  void optionalText(uint32_t field, const std::string& value) {
    if (!value.empty()) text(field, value);
  }
  void encoded(const std::string& fields) { tail() += fields; }

  void nested(uint32_t field, const Message& inner) {
    constexpr uint32_t kDelimited = 2;
    protozero::write_varint(std::back_inserter(tail()), field << 3U | kDelimited);
    protozero::write_varint(std::back_inserter(tail()), inner.size());
    for (const Piece& piece : inner.pieces) {
      tail() += piece.bytes;
      pieces.back().tensor = piece.tensor;
      pieces.back().isFourBit = piece.isFourBit;
    }
  }

  uint64_t size() const {
    uint64_t total = 0;
    for (const Piece& piece : pieces) total += piece.size();
    return total;
  }

  std::vector<Piece> pieces;

 private:
  std::string& tail() { return (pieces.empty() || pieces.back().tensor ? pieces.emplace_back() : pieces.back()).bytes; }
};

Message verbatim(const std::string& fields) {
  Message message;
  message.encoded(fields);
  return message;
}

Message entryOf(const std::string& key, const std::string& value) {
  Message entry;
  entry.text(1, key);
  entry.text(2, value);
  return entry;
}

Message typeOf(const Type& type) {
  Message shape;
  for (size_t axis = 0; axis < type.shape().size(); ++axis) {
    Message dimension;
    if (type.shape()[axis] != kAnyExtent) {
      dimension.integer(1, type.shape()[axis]);
    } else if (!type.labels().empty()) {
      dimension.optionalText(2, type.labels()[axis]);
    }
    shape.nested(1, dimension);
  }
  Message tensor;
  tensor.integer(1, elementTypeOf(type.dtype()));
  tensor.nested(2, shape);
  Message message;
  message.nested(1, tensor);
  return message;
}

Message portOf(const Port& port) {
  if (!port.encoded.empty()) return verbatim(port.encoded);
  Message message;
  message.text(1, port.name);
  if (port.type.isTensor()) message.nested(2, typeOf(port.type));
  return message;
}

class Encoder {
 public:
  Encoder(const std::string& dataLocation, bool listsInitializers)
      : dataLocation_(dataLocation), listsInitializers_(listsInitializers) {}

  Message tensor(const Initializer& tensor, bool mayBeExternal) {
    if (!tensor.encoded.empty()) return verbatim(tensor.encoded);
    Message message;
    for (const int64_t extent : tensor.value.shape()) message.integer(1, extent);
    message.integer(2, tensor.elementType != 0 ? tensor.elementType : elementTypeOf(tensor.value.dtype()));
    message.optionalText(8, tensor.name);
    Piece elements{.tensor = tensor.value, .isFourBit = onnx::isFourBit(tensor.elementType)};
    const uint64_t length = elements.size();
    if (!mayBeExternal || dataLocation_.empty() || length < kLeastExternal) {
      message.nested(9, {{elements}});
      return message;
    }
    elements.bytes.resize((kAlignment - dataSize_ % kAlignment) % kAlignment);
    message.nested(13, entryOf("location", dataLocation_));
    message.nested(13, entryOf("offset", concat(dataSize_ + elements.bytes.size())));
    message.nested(13, entryOf("length", concat(length)));
    message.integer(14, 1);
    dataSize_ += data.emplace_back(elements).size();
    return message;
  }

  Message graph(const Graph& graph, bool isMain) {
    Message message;
    for (const Node& item : graph.nodes) message.nested(1, node(item));
    message.text(2, graph.name);
    for (const Initializer& initializer : graph.initializers) message.nested(5, tensor(initializer, true));
    for (const Port& port : graph.inputs) message.nested(11, portOf(port));
    if (isMain && listsInitializers_) listInitializers(graph, message);
    for (const Port& port : graph.outputs) message.nested(12, portOf(port));
    for (const Port& port : graph.declared) message.nested(13, portOf(port));
    message.encoded(graph.rest);
    return message;
  }

  std::vector<Piece> data;

 private:
  static void listInitializers(const Graph& graph, Message& message) {
    UniqueNames inputs;
    for (const Port& port : graph.inputs) inputs.reserve(port.name);
    for (const Initializer& initializer : graph.initializers) {
      if (!inputs.has(initializer.name) && initializer.value)
        message.nested(11, portOf({initializer.name, Type::of(initializer.value)}));
    }
  }

  Message node(const Node& node) {
    Message message;
    for (const std::string& name : node.inputs) message.text(1, name);
    for (const std::string& name : node.outputs) message.text(2, name);
    message.optionalText(3, node.name);
    message.text(4, node.op);
    for (const Attribute& item : node.attributes) message.nested(5, attribute(item));
    message.optionalText(7, node.domain);
    message.encoded(node.rest);
    return message;
  }

  Message attribute(const Attribute& attribute) {
    if (attribute.kind == Attribute::Kind::Other) return verbatim(attribute.encoded);
    // Each kind's field is the one after its number.
    const uint32_t field = static_cast<uint32_t>(attribute.kind) + 1;
    Message message;
    message.text(1, attribute.name);
    for (const double value : attribute.floats) message.real(field, value);
    for (const int64_t value : attribute.ints) message.integer(field, value);
    for (const std::string& value : attribute.strings) message.text(field, value);
    for (const Initializer& value : attribute.tensors) message.nested(field, tensor(value, false));
    for (const Graph& value : attribute.graphs) message.nested(field, graph(value, false));
    message.integer(20, static_cast<int64_t>(attribute.kind));
    return message;
  }

  const std::string& dataLocation_;

  bool listsInitializers_;
  uint64_t dataSize_ = 0;
};

}  // namespace

uint64_t Piece::size() const {
  if (!tensor) return bytes.size();
  return uint64_t{bytes.size()} + (isFourBit ? (tensor.size() + 1) / 2 : tensor.byteSize());
}

Tensor Piece::elements() const {
  Tensor whole = tensor.rowMajor();
  if (!isFourBit) return whole;
  Tensor pairs = Tensor::zeros(DType::UInt8, {static_cast<int64_t>((whole.size() + 1) / 2)});
  const uint8_t bias = whole.dtype() == DType::Int8 ? 8 : 0;
  uint8_t* out = pairs.data();
  size_t i = 0;
  for (const uint8_t byte : whole.bytes()) {
    if (static_cast<uint8_t>(byte + bias) > 15) {
      fail(ErrorCode::Binding, "a tensor of shape ", whole.shape(), " has 4-bit elements in ONNX, but element ", i,
           " of the value that is bound to it does not fit 4 bits");
    }
    out[i / 2] |= (byte & 15U) << (i % 2 * 4);
    ++i;
  }
  return pairs;
}

EncodedFile encode(const File& file, const std::string& dataLocation) {
  const auto own = file.opsets.find("");
  const int64_t version =
      file.irVersion != 0 ? file.irVersion : irVersionFor(own == file.opsets.end() ? 0 : own->second);
  Encoder encoder(dataLocation, version < kFirstIrWithDefaults);
  Message model;
  model.integer(1, version);
  model.nested(7, encoder.graph(file.graph, true));
  for (const auto& [domain, number] : file.opsets) {
    Message opset;
    opset.text(1, domain);
    opset.integer(2, number);
    model.nested(8, opset);
  }
  model.encoded(file.rest);
  return {std::move(model.pieces), std::move(encoder.data)};
}

std::vector<Piece> encode(const Initializer& tensor) {
  const std::string noLocation;
  return Encoder(noLocation, false).tensor(tensor, false).pieces;
}

}  // namespace relayscope::to_onnx
