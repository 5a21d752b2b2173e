// The table of readers. docs/adding-a-format.md says how to add one.
#pragma once

#include "core/import/reader.h"

namespace relayscope {

extern const Reader kNpyReader, kNamedTensorsReader, kPolygraphyReader, kOnnxTensorReader, kOnnxReader, kForeignReader,
    kRelayReader;

/// The first that matches reads the file.
inline constexpr const Reader* kReaders[] = {
    &kNpyReader,           // .npy
    &kNamedTensorsReader,  // Early, since a safetensors file begins with a length, which may look like any signature.
    &kPolygraphyReader,    // .json
    &kOnnxTensorReader,    // .pb
    &kOnnxReader,          // .onnx
    &kForeignReader,       // After every format that is read, so that a new reader wins over the advice.
    &kRelayReader,         // Last, since it matches any text.
};

}  // namespace relayscope
