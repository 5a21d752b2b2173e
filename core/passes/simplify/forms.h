// Small expressions that several passes make.
#pragma once

#include "core/passes/rewriter.h"

namespace relayscope {

Expr binaryCall(std::string_view op, Expr left, Expr right);
Expr castTo(Expr data, DType dtype);
/// For a static shape.
Expr reshapeTo(Expr data, const Shape& shape);
/// A vector with axes of extent 1 after its own, so that it broadcasts along `axis` of a tensor of `rank`.
Expr alongAxis(Expr vector, size_t axis, size_t rank);

/// A call's `axis`, counted from the front of a tensor of `rank`.
size_t axisOf(const Expr& call, size_t rank);

/// Whether it draws random numbers, or would in training. Two such calls stay two, and none becomes a constant.
bool isStateful(const Expr& call);

}  // namespace relayscope
