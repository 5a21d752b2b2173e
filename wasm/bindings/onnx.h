// An ONNX file on its way to JavaScript, where wasm/api/onnx/files.ts delivers it.
#pragma once

#include <emscripten/val.h>

#include "core/export/onnx/graph.h"

namespace relayscope::bindings {

/// A handle, which JavaScript deletes.
emscripten::val handOver(to_onnx::File file);

}  // namespace relayscope::bindings
