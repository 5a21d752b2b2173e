// What the bindings share: errors, plain data and tensors on their way to and from JavaScript. wasm/api/native.ts
// describes the other side.
#pragma once

#include <emscripten/bind.h>
#include <emscripten/val.h>

#include <functional>
#include <map>
#include <optional>
#include <ranges>
#include <string>
#include <type_traits>
#include <vector>

#include "core/base/elements.h"
#include "wasm/bindings/model.h"

namespace relayscope::bindings {

using emscripten::val;

/// Named values. JavaScript builds each on a stack: tensors, tuples of those, and then a name.
struct Record {
  NamedValues entries;
  std::vector<Value> stack;
};

Record recordOf(const NamedTensors& tensors);

/// `{ dtype, shape }` for a tensor, with nulls for anything else, and `fields` for a tuple.
val describeType(const Type& type);

/// `{ dtype, shape, address }`, or an array for a tuple or data type. The memory stays valid until releaseBorrowed().
val lend(const Value& value);
val lendBytes(std::vector<uint8_t> bytes);

template <class T>
concept Optional = std::is_same_v<T, std::optional<typename T::value_type>>;
template <class T>
concept Collection = std::ranges::range<T> && !std::is_convertible_v<T, std::string_view>;

template <class Items, class Convert>
val arrayOf(const Items& items, Convert convert);

/// An empty optional becomes null, a collection an array, an integer a number, and a model its handle.
template <class T>
val toJs(const T& value) {
  if constexpr (std::is_convertible_v<T, std::string_view>) {
    return val(std::string(value));
  } else if constexpr (Optional<T>) {
    return value ? toJs(*value) : val::null();
  } else if constexpr (Collection<T>) {
    return arrayOf(value, std::identity());
  } else if constexpr (std::is_integral_v<T> && sizeof(T) == sizeof(int64_t)) {
    return val(static_cast<double>(value));
  } else if constexpr (std::is_same_v<T, Model>) {
    return val(ModelHandle(value));
  } else if constexpr (std::is_same_v<T, Type>) {
    return describeType(value);
  } else {
    return val(value);
  }
}

template <class Items, class Convert>
val arrayOf(const Items& items, Convert convert) {
  val array = val::array();
  unsigned next = 0;
  for (const auto& item : items) array.set(next++, toJs(convert(item)));
  return array;
}

struct Property {
  template <class T>
  Property(const char* key, const T& value) : key(key), value(toJs(value)) {}

  const char* key;
  val value;
};

/// Sets the properties on `object`, and gives it.
val objectOf(std::initializer_list<Property> properties, val object = val::object());

std::vector<val> itemsOf(const val& array);

/// The other way: null and undefined make an empty optional, and a map comes as an array of pairs.
template <class T>
T fromJs(const val& value) {
  T result{};
  if constexpr (Optional<T>) {
    if (!value.isNull() && !value.isUndefined()) result = fromJs<typename T::value_type>(value);
  } else if constexpr (requires { typename T::mapped_type; }) {
    for (const val& pair : itemsOf(value)) result[pair[0].as<std::string>()] = fromJs<typename T::mapped_type>(pair[1]);
  } else if constexpr (Collection<T>) {
    for (const val& item : itemsOf(value)) result.push_back(fromJs<typename T::value_type>(item));
  } else if constexpr (std::is_same_v<T, int64_t>) {
    result = truncateToInteger(value.as<double>());
  } else {
    result = value.as<T>();
  }
  return result;
}

inline constexpr auto stringsFrom = fromJs<std::vector<std::string>>;
inline constexpr auto shapeFrom = fromJs<Shape>;

/// `{ value }` or `{ error }`. No exception crosses into JavaScript, where it would leave the C++ stack unwound.
val guarded(const std::function<val()>& work);

/// What JavaScript passes for a parameter of type T, and how that is read.
template <class T>
struct Argument {
  using Passed = T;
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): what JavaScript passed outlives the call.
  static T read(T passed) { return passed; }
};
template <Collection T>
struct Argument<const T&> {
  using Passed = const val&;
  static T read(Passed array) { return fromJs<T>(array); }
};
template <>
struct Argument<const NamedValues&> {
  using Passed = const Record&;
  static const NamedValues& read(Passed record) { return record.entries; }
};
template <>
struct Argument<const Model&> {
  using Passed = const ModelHandle&;
  static const Model& read(Passed handle) { return handle.model(); }
};

template <auto kFunction, class Result, class... Parameters>
val callGuarded(typename Argument<Parameters>::Passed... passed) {
  return guarded([&] {
    if constexpr (std::is_void_v<Result>) {
      std::invoke(kFunction, Argument<Parameters>::read(passed)...);
      return val::undefined();
    } else {
      return toJs(std::invoke(kFunction, Argument<Parameters>::read(passed)...));
    }
  });
}

template <auto kFunction, class Result, class... Parameters>
constexpr auto guardedForm(Result (* /*function*/)(Parameters...)) {
  return &callGuarded<kFunction, Result, Parameters...>;
}
template <auto kMethod, class Result, class Class, class... Parameters>
constexpr auto guardedForm(Result (Class::* /*method*/)(Parameters...) const) {
  return &callGuarded<kMethod, Result, const Class&, Parameters...>;
}

/// A plain function or const method in the form that Embind takes: guarded, with its arguments and result converted.
template <auto kFunction>
inline constexpr auto exposed = guardedForm<kFunction>(kFunction);

}  // namespace relayscope::bindings
