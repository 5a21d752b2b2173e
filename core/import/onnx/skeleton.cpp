// The field numbers are those of onnx.proto.
#include "core/import/onnx/skeleton.h"

#include <protozero/pbf_writer.hpp>

#include "core/base/message.h"
#include "core/formats/binary.h"
#include "core/import/onnx/read/outline.h"
#include "core/import/onnx/read/proto.h"
#include "core/import/onnx/read/wire.h"

namespace relayscope::onnx {
namespace {

/// A shorter tensor in an attribute is part of its node.
constexpr size_t kLeastWeight = 1024;

enum class Message : uint8_t { Model, Graph, Node, Attribute, Initializer, SparseInitializer, Value, Other };

Message kindOfField(Message outer, uint32_t number) {
  switch (outer) {
    case Message::Model:
      return number == 7 ? Message::Graph : Message::Other;
    case Message::Graph:
      if (number == 15) return Message::SparseInitializer;
      return number == 1 ? Message::Node : number == 5 ? Message::Initializer : Message::Other;
    case Message::Node:
      return number == 5 ? Message::Attribute : Message::Other;
    default:
      return number == 5 ? Message::Value : number == 6 ? Message::Graph : Message::Other;
  }
}

class Skeleton {
 public:
  Skeleton(const ReadTensors& read, std::vector<Expr>& weights) : read_(read), weights_(weights) {}

  std::string copy(std::string_view message, Message kind, size_t depth) {
    std::string out;
    protozero::pbf_writer writer(out);
    for (Fields fields(message, message); fields.next();) {
      const Message inner = kindOfField(kind, fields.number());
      if (inner <= Message::Attribute) {
        writer.add_bytes(fields.number(), copy(fields.bytes(), inner, depth + 1));
      } else if (inner != Message::Other && isLeftOut(fields.bytes(), inner, depth == 1)) {
        writer.add_bytes(5, standIn(fields.bytes(), inner));
      } else {
        out += fields.encoded();
      }
    }
    return out;
  }

 private:
  bool isLeftOut(std::string_view message, Message kind, bool inMainGraph) const {
    const bool wasRead = read_.contains(message.data());
    if (kind == Message::SparseInitializer) return wasRead;
    if (wasRead && (kind == Message::Initializer || message.size() >= kLeastWeight)) return true;
    const TensorProto tensor = readTensorProto(asBytes(message));
    return tensor.external || (inMainGraph && tensor.rawData && Outline::mayLack(*tensor.rawData));
  }

  std::string standIn(std::string_view message, Message kind) {
    const TensorProto tensor =
        (kind == Message::SparseInitializer ? readSparseTensorProto : readTensorProto)(asBytes(message));
    std::string place;
    protozero::pbf_writer entry(place);
    entry.add_string(1, "offset");
    entry.add_string(2, concat(weights_.size()));
    const auto read = read_.find(message.data());
    weights_.push_back(read == read_.end() ? nullptr : read->second);

    std::string out;
    protozero::pbf_writer writer(out);
    writer.add_int64(2, tensor.elementType);
    writer.add_bytes(8, std::string(tensor.name));
    writer.add_bytes(13, place);
    writer.add_int64(14, 1);
    return out;
  }

  const ReadTensors& read_;
  std::vector<Expr>& weights_;
};

}  // namespace

void keepSkeleton(Bytes file, const ReadTensors& read, SourceFile& source) {
  source.skeleton = Skeleton(read, source.weights).copy(asText(file), Message::Model, 0);
}

}  // namespace relayscope::onnx
