// A call as some release of TVM wrote it, on its way to the form of 0.19.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/import/relay/parse/metadata.h"
#include "core/import/relay/upgrade/era.h"
#include "core/ir/expr.h"

namespace relayscope::text {

struct WrittenCall {
  const Attribute* find(std::string_view attribute) const { return findAttribute(attributes, attribute); }
  /// "" unless it is there and a string.
  std::string text(std::string_view attribute) const;
  /// Removes it, and gives its value if it was there.
  std::optional<Attribute> take(std::string_view attribute);
  void set(std::string_view attribute, Attribute value);
  void rename(std::string_view from, std::string_view to);

  std::string name;
  std::vector<Expr> arguments;
  Attributes attributes;
  /// A reference that stands for all the attributes, until it is resolved.
  std::optional<MetaReference> packed;
  /// From the `ty=` comment.
  Type stated;
  Place place;
  /// Before it was given its later name.
  std::string writtenName{};
  /// Whether it has a `span=` comment, and whether that is an importer's, which has no line or column.
  bool hasLabelledSpan = false;
  bool hasImportedSpan = false;
  /// Whether it was printed as unsettled, so that the text around it says nothing of its release.
  bool ignoresSigns = false;
  /// Whether its `method` was in capitals, as in 0.5.
  bool shoutsMethod = false;
  /// Whether it has two readings, and only the shapes of a run can tell if they differ.
  bool unsettled = false;
};

/// Whether it is, or holds, a reference to metadata that the text does not have.
bool isUnresolved(const Attribute& attribute);

/// A node that cannot be run. Attributes that are still packed are kept under an empty name.
Expr unsupportedCall(WrittenCall call, std::string reason = {});

}  // namespace relayscope::text
