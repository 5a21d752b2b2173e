// The only file of the text reader that sees nlohmann/json, which is slow to compile.
#include <nlohmann/json.hpp>

#include "core/base/base64.h"
#include "core/import/relay/parse/metadata.h"

namespace relayscope::text {
namespace {

using Json = nlohmann::json;

const Json& member(const Json& object, const char* key) {
  static const Json kAbsent;
  const auto found = object.find(key);
  return found == object.end() ? kAbsent : *found;
}

/// `repr_b64` holds a 64-bit length and then the bytes.
std::string decodeRepr(const std::string& digits) {
  constexpr size_t kLengthBytes = 8;
  const std::optional<std::vector<uint8_t>> bytes = decodeBase64(digits);
  if (!bytes || bytes->size() < kLengthBytes) return {};
  return {bytes->begin() + kLengthBytes, bytes->end()};
}

size_t indexFrom(const Json& value) {
  const bool valid = value.is_number_unsigned() && value.get<uint64_t>() < SIZE_MAX;
  return valid ? value.get<size_t>() : SIZE_MAX;
}

Metadata::Node nodeFrom(const Json& json) {
  Metadata::Node node;
  node.type = json.at("type_key").get<std::string>();
  for (const auto& field : member(json, "attrs").items()) node.fields[field.key()] = field.value().get<std::string>();
  for (const Json& key : member(json, "keys")) node.keys.push_back(key.get<std::string>());
  for (const Json& item : member(json, "data")) node.items.push_back(indexFrom(item));
  if (json.contains("repr_str")) node.repr = json.at("repr_str").get<std::string>();
  if (json.contains("repr_b64")) node.repr = decodeRepr(json.at("repr_b64").get<std::string>());
  return node;
}

}  // namespace

MetadataGraph readMetadataGraph(const Source& json) {
  const std::string_view text = json.text();
  try {
    const Json table = Json::parse(text.data(), text.data() + text.size());
    MetadataGraph graph{.root = indexFrom(table.at("root"))};
    for (const Json& node : table.at("nodes")) graph.nodes.push_back(nodeFrom(node));
    const Json& version = member(member(table, "attrs"), "tvm_version");
    if (version.is_string()) graph.version = version.get<std::string>();
    return graph;
  } catch (const Json::parse_error& error) {
    const size_t offset = std::min(error.byte > 0 ? error.byte - 1 : 0, text.size());
    failAt(json.placeOf(offset), ErrorCode::Syntax, "the metadata is not valid JSON at `", excerpt(text.substr(offset)),
           "`");
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    failAt(json.placeOf(0), ErrorCode::Syntax,
           "the metadata is not a table as TVM writes it:", excerpt(reason.substr(reason.find(']') + 1), 80));
  }
}

}  // namespace relayscope::text
