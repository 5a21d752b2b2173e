// Counts the memory that some values keep alive.
#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/ir/value.h"

namespace relayscope {

/// What values share counts once: a buffer under its views, or the tail of a list. A change takes time only for the
/// parts that come or go. What a reference holds may change, and is not counted.
class Holdings {
 public:
  /// `free` has the buffers that are alive anyway, and must outlive this.
  explicit Holdings(const std::unordered_set<const Buffer*>& free) : free_(free) {}

  void add(const Value& value) { count(value, 1); }
  /// Of a value that was added.
  void remove(const Value& value) { count(value, -1); }
  double bytes() const { return bytes_; }

 private:
  void count(const Value& value, int change);

  const std::unordered_set<const Buffer*>& free_;
  /// By buffer, or by the fields of a compound value.
  std::unordered_map<const void*, int> holders_;
  std::vector<const Value*> pending_;
  double bytes_ = 0;
};

}  // namespace relayscope
