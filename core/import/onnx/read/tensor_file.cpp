#include "core/import/onnx/read/tensor_file.h"

#include "core/base/error.h"
#include "core/base/utf8.h"
#include "core/formats/binary.h"
#include "core/import/onnx/read/tensors.h"
#include "core/import/onnx/read/wire.h"

namespace relayscope::onnx {

/// The extents come first, and then the element type. A model's second field is a string.
bool beginsLikeTensor(Bytes file) {
  constexpr int64_t kElementTypes = 64;
  try {
    for (Fields fields(asText(file), asText(file)); fields.next();) {
      if (fields.number() != 1) return fields.number() == 2 && fields.integer() > 0 && fields.integer() < kElementTypes;
    }
    return false;
  } catch (const Error&) {
    return false;
  }
}

NamedTensors readTensorProtoFile(Bytes file) {
  const TensorProto proto = readTensorProto(file);
  if (!storedDTypeOf(proto.elementType)) {
    fail(ErrorCode::File, "this ONNX tensor holds ", elementTypeName(proto.elementType), ", which cannot be read");
  }
  if (proto.external) fail(ErrorCode::File, "this ONNX tensor keeps its data in another file; save it with its data");
  if (!utf8::isValid(proto.name)) fail(ErrorCode::File, "the name ", quotedText(proto.name), " is not UTF-8");
  return {{std::string(proto.name), readTensor(proto, {})}};
}

}  // namespace relayscope::onnx
