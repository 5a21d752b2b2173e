// What the bindings share: errors, types and tensors on their way to and from JavaScript. wasm/api/native.ts describes
// the other side.
#pragma once

#include <emscripten/bind.h>
#include <emscripten/val.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/model/binding.h"

namespace relayscope::bindings {

using emscripten::val;

/// `{ value }` or `{ error }`. No exception crosses into JavaScript, where it would leave the C++ stack unwound.
val guarded(const std::function<val()>& work);

template <class Items, class Convert>
val arrayOf(const Items& items, Convert convert) {
  val array = val::array();
  unsigned next = 0;
  for (const auto& item : items) array.set(next++, convert(item));
  return array;
}

val stringsOf(const std::vector<std::string>& strings);
std::vector<val> itemsOf(const val& array);
std::vector<std::string> stringsFrom(const val& array);
Shape shapeFrom(const val& array);
/// From pairs of a name and a shape.
std::map<std::string, Shape> shapesFrom(const val& pairs);

/// `{ dtype, shape }` for a tensor, with nulls for anything else, and `fields` for a tuple.
val describeType(const Type& type);

/// `{ dtype, shape, address }`, or an array for a tuple or data type. The memory stays valid until releaseShown().
val show(const Value& value);
val showBytes(std::vector<uint8_t> bytes);

/// Bytes that JavaScript writes.
struct Blob {
  Bytes bytes() const { return {buffer->data(), buffer->size()}; }

  std::shared_ptr<Buffer> buffer;
};

/// Named values. JavaScript builds each on a stack: tensors, tuples of those, and then a name.
struct Record {
  NamedValues entries;
  std::vector<Value> stack;
};

Record recordOf(const NamedTensors& tensors);

}  // namespace relayscope::bindings
