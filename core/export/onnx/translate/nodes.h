// Drafts single nodes, works out their types, and folds arithmetic on shapes and other known integers.
#pragma once

#include <initializer_list>

#include "core/export/onnx/translate/wire.h"

namespace relayscope::to_onnx {

/// Nothing larger is computed as the file is written.
inline constexpr size_t kFoldedElements = 4096;

using Inputs = std::initializer_list<Wire>;

/// The output has the first input's dtype, unless one is given. If the operator lacks that dtype, casts stand around
/// it.
Wire node(const char* op, Inputs inputs, const Shape& shape);
Wire node(const char* op, Inputs inputs, const Shape& shape, DType dtype);
/// Adds an output to the node that has just made `first`.
Wire nextOutput(Wire first, const Shape& shape, DType dtype);
/// Its output is like its input.
Wire apply(const char* op, Wire x);
/// Its inputs are broadcast together.
Wire apply(const char* op, Wire left, Wire right);

/// Constants in the sketch of `x`. A scalar has the dtype of `x`, and a list is of int64.
Wire scalarLike(Wire x, double value);
Wire integerLike(Wire x, int64_t value);
Wire list(Wire x, const Ints& values);
Wire list(Wire x, int64_t value);

/// The elements of a tensor that must be known as the file is written.
Ints knownIntegers(Wire x);
double knownReal(Wire x);
/// Whether it is known to hold only this value.
bool isAll(Wire x, double value);

Wire cast(Wire x, DType dtype);
Wire toInt64(Wire x);
Wire toBool(Wire x);
Wire toFloat(Wire x);

Wire operator+(Wire left, Wire right);
Wire operator-(Wire left, Wire right);
Wire operator*(Wire left, Wire right);
/// Integers truncate.
Wire operator/(Wire left, Wire right);
Wire operator<(Wire left, Wire right);
Wire operator>(Wire left, Wire right);
Wire operator&(Wire left, Wire right);
Wire operator|(Wire left, Wire right);
Wire operator~(Wire truth);
Wire operator-(Wire x);
/// These leave out a node that would change nothing.
Wire operator+(Wire left, double right);
Wire operator-(Wire left, double right);
Wire operator*(Wire left, double right);
Wire operator/(Wire left, double right);
Wire operator<(Wire left, double right);
Wire operator>(Wire left, double right);
Wire equal(Wire left, Wire right);
Wire equal(Wire left, double right);
Wire maximum(Wire left, Wire right);
Wire maximum(Wire left, double right);
Wire minimum(Wire left, Wire right);
Wire minimum(Wire left, double right);
Wire where(Wire condition, Wire chosen, Wire otherwise);
Wire where(Wire condition, double chosen, Wire otherwise);
Wire isNan(Wire x);

/// Whether its elements may stand in for it: a weight keeps its name and its readers, however small it is.
bool isFoldable(Wire x);
/// The result of a Relay operator on small foldable operands, or null.
Wire folded(const char* op, Inputs operands);

}  // namespace relayscope::to_onnx
