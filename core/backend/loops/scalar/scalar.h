// The scalar expressions that TE and TIR share. Equal expressions of one pool are one node.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <string>
#include <vector>

#include "core/base/tensor.h"

namespace relayscope::loops {

enum class Op : uint8_t {
  Constant,
  Variable,
  Load,
  /// Only the chosen branch is evaluated.
  IfThenElse,
  Cast,
  Intrinsic,
  Add,
  Subtract,
  Multiply,
  /// These two truncate integers.
  Divide,
  Remainder,
  /// These two are for integers only.
  FloorDivide,
  FloorRemainder,
  Power,
  /// These two spread NaN.
  Minimum,
  Maximum,
  BitAnd,
  BitOr,
  BitXor,
  ShiftLeft,
  ShiftRight,
  // The rest give a bool.
  Equal,
  NotEqual,
  Less,
  LessEqual,
  And,
  Or,
};

/// A value of any dtype: `real` for floats and `whole` for the rest, with a uint64 as its bits.
union Cell {
  int64_t whole;
  double real;
};

class ScalarPool;
struct Node;

/// A tensor of TE, which is a buffer in TIR.
struct Array {
  ScalarPool* pool;
  /// Its number in the pool.
  size_t slot;
  std::string name;
  DType dtype;
  Shape shape;
  /// For a scalar constant, which is written in place and never loaded.
  Tensor literal{};
};

/// Valid for as long as its pool.
struct Scalar {
  const Node* operator->() const { return node; }
  bool is(Scalar other) const { return node == other.node; }

  const Node* node = nullptr;
};

using Indices = std::vector<Scalar>;

struct Node {
  Op op;
  DType dtype;
  /// Whether it is made of loop variables and extents alone. Such arithmetic never wraps, and may be rearranged.
  bool isIndex = false;
  /// A constant's value, or a variable's extent.
  Cell value{};
  /// Of a variable or an intrinsic.
  std::string name{};
  const Array* array = nullptr;
  std::vector<Scalar> operands{};
  double (*function)(double) = nullptr;

  // The pool fills in the rest.
  ScalarPool* pool = nullptr;
  size_t serial = 0;
  /// The nodes that it takes to write it out.
  double size = 1;
  /// The least and the greatest value of an index.
  int64_t low = 0;
  int64_t high = 0;
};

class ScalarPool {
 public:
  ScalarPool() = default;
  ScalarPool(const ScalarPool&) = delete;
  ScalarPool& operator=(const ScalarPool&) = delete;

  /// The node as it is, without simplifying.
  Scalar intern(Node node);
  Scalar index(int64_t value);
  Scalar truth(bool value);
  /// Counts from 0 up to below `extent`.
  Scalar variable(std::string name, int64_t extent);
  /// The nearest value of `dtype`.
  Scalar number(DType dtype, double value);
  Scalar element(const Tensor& tensor, size_t position);

  /// The name gets a number if it is taken.
  Array& addArray(const std::string& name, DType dtype, Shape shape);
  const std::list<Array>& arrays() const { return arrays_; }

 private:
  std::map<std::string, Node> nodes_;
  std::list<Array> arrays_;
  std::map<std::string, size_t> nameUses_;
};

/// For operands of one dtype. Indices are simplified.
Scalar binary(Op op, Scalar left, Scalar right);
Scalar ifThenElse(Scalar condition, Scalar then, Scalar otherwise);
Scalar cast(Scalar value, DType dtype);
Scalar load(const Array& array, Indices indices);
/// A constant that can be combined with `other`.
Scalar like(Scalar other, double value);

Scalar operator+(Scalar left, Scalar right);
Scalar operator-(Scalar left, Scalar right);
Scalar operator*(Scalar left, Scalar right);
Scalar operator/(Scalar left, Scalar right);

/// Sees each variable, and each load at its rewritten indices, and gives what is to stand in its place.
using Rewriting = std::function<Scalar(Scalar)>;
Scalar rewrite(Scalar root, const Rewriting& rewriting);
/// Replaces all the variables at once.
Scalar substitute(Scalar root, const Indices& variables, const Indices& values);
/// The different variables, or the different loads.
std::vector<Scalar> findAll(Scalar root, Op op);

}  // namespace relayscope::loops
