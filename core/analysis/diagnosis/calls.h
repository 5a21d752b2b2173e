// What the analyses need to know of operators.
#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>

#include "core/ir/node.h"

namespace relayscope {

bool isOneOf(const ExprNode& call, std::initializer_list<std::string_view> operators);
bool mentions(const ExprNode& call, std::initializer_list<std::string_view> parts);

/// Whether each result sums products of two operands: a convolution or a matrix product.
bool sumsProducts(const ExprNode& call);

/// The axis of the data along which a bias, a slope or a batch norm's parameters lie.
std::optional<size_t> parameterAxisOf(const ExprNode& call, size_t rank);

/// Whether each element of the result comes from the operands' elements at the same index, after broadcasting.
bool isPointwise(const ExprNode& call, std::span<const Value> operands, const Shape& result);

}  // namespace relayscope
