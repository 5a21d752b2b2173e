// The JSON table that follows a module, and the `meta[key][k]` references into it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/tensor.h"
#include "core/import/relay/parse/cursor.h"
#include "core/ir/operator.h"

namespace relayscope::text {

struct MetaReference {
  std::string key;
  size_t index = 0;
  Place place;
};

std::string toString(const MetaReference& reference);
bool seesMetaReference(const Cursor& cursor);
MetaReference readMetaReference(Cursor& cursor);

/// If the line that introduces a table, in any release's words, is at `offset`: where the JSON starts. Else kNowhere.
size_t startOfTable(std::string_view text, size_t offset);
/// Where the first such line is, or kNowhere.
size_t findTable(std::string_view text);

struct JsonExtent {
  /// kNowhere if it is never closed.
  size_t end;
  size_t depth;
};
JsonExtent measureJson(std::string_view text, size_t begin);

class Metadata {
 public:
  struct Node {
    std::string type;
    std::map<std::string, std::string, std::less<>> fields;
    std::vector<std::string> keys;
    std::vector<size_t> items;
    std::string repr;
  };

  /// No table: every reference is unresolved.
  Metadata() = default;
  /// Reads the JSON from `begin` to the end. The source must outlive this.
  Metadata(const Source& source, size_t begin);

  /// No tensor if the table leaves it out.
  Tensor constant(const MetaReference& reference) const;
  /// Nothing unless it is a number, a string or a list of such.
  std::optional<Attribute> attribute(const MetaReference& reference) const;
  /// The fields of a whole structure of attributes.
  std::optional<Attributes> attributes(const MetaReference& reference, const Operator& op) const;
  /// Of a symbolic extent, or "".
  std::string nameOf(const MetaReference& reference) const;
  /// Of the TVM that wrote the table, or "".
  const std::string& version() const { return version_; }

 private:
  const Node* find(const MetaReference& reference) const;
  const Node& nodeAt(size_t index) const;
  std::optional<Attribute> convert(size_t index, size_t depth, size_t& budget) const;
  std::optional<Attribute> convert(size_t index) const;

  Place place_;
  std::string version_;
  std::vector<Node> nodes_;
  /// For each key, its array among the nodes.
  std::map<std::string, size_t, std::less<>> arrays_;
  /// Still in base64, in the source.
  std::vector<std::string_view> tensors_;
};

/// What the JSON holds beside its tensors.
struct MetadataGraph {
  std::vector<Metadata::Node> nodes;
  size_t root = 0;
  std::string version{};
};
MetadataGraph readMetadataGraph(const Source& json);

}  // namespace relayscope::text
