#include "core/import/relay/parse/metadata.h"

#include <array>
#include <cstdlib>

#include "core/base/base64.h"
#include "core/formats/tvm_params.h"

namespace relayscope::text {
namespace {

constexpr size_t kJsonDepth = 16;
/// Nodes may be shared or form cycles, so what one attribute expands to is bounded.
constexpr size_t kAttributeDepth = 4;
constexpr size_t kAttributeItems = 4096;
constexpr size_t kAttributeText = 256;
constexpr std::array<std::string_view, 3> kIntroductions = {"#[metadata]", "METADATA:", "/* meta data */"};

/// Unlike endOfString(), this is quick on a tensor of many megabytes and lets it run over several lines.
size_t endOfJsonString(std::string_view text, size_t offset) {
  for (size_t at = text.find('"', offset + 1); at != kNowhere; at = text.find('"', at + 1)) {
    if ((at - 1 - text.find_last_not_of('\\', at - 1)) % 2 == 0) return at + 1;
  }
  return kNowhere;
}

/// Takes the tensors out of the JSON, so that they are never copied as text.
std::vector<std::string_view> extractTensors(Source& json) {
  constexpr std::string_view kKey = "\"b64ndarrays\"";
  const std::string_view text = json.text();
  std::vector<std::string_view> tensors;
  const size_t key = text.find(kKey);
  const size_t open = key == kNowhere ? kNowhere : text.find_first_not_of(": \t\n", key + kKey.size());
  if (charAt(text, open) != '[') return tensors;
  size_t at = skipWhile(text, open + 1, isSpace);
  while (charAt(text, at) == '"') {
    const size_t end = endOfJsonString(text, at);
    if (end == kNowhere) break;
    tensors.push_back(text.substr(at + 1, end - at - 2));
    at = std::min(text.find_first_not_of(", \t\n", end), text.size());
  }
  Rewriter rewriter(json);
  rewriter.erase(open + 1, at);
  rewriter.commit();
  return tensors;
}

size_t indexFrom(std::string_view digits) {
  constexpr size_t kMostDigits = 9;
  if (!isNumeral(digits) || digits.size() > kMostDigits) return SIZE_MAX;
  return std::strtoul(std::string(digits).c_str(), nullptr, 10);
}

std::string_view fieldOf(const Metadata::Node& node, std::string_view name) {
  const auto found = node.fields.find(name);
  return found == node.fields.end() ? std::string_view() : found->second;
}

Attribute literalFrom(std::string_view written) {
  const std::string text(written);
  char* stop = nullptr;
  const int64_t whole = std::strtoll(text.c_str(), &stop, 10);
  if (!text.empty() && *stop == '\0') return Attribute::integer(whole);
  const double real = std::strtod(text.c_str(), &stop);
  return !text.empty() && *stop == '\0' ? Attribute::real(real) : Attribute::string(text);
}

/// A field's digits are either its value or the index of a node, and only its C++ type tells which.
bool holdsNode(const Metadata::Node& structure, std::string_view field, const Operator& op) {
  if (field == "axis")
    return contains(structure.type, "Scan") || contains(structure.type, "Scatter") ||
           contains(structure.type, "Cumsum");
  if (field == "score_threshold") return contains(structure.type, "GetValidCounts");
  if (isListed(field, "exclusive inverse units channels shape")) return true;
  const AttributeSpec* spec = op.findSpec(field);
  return spec != nullptr && (spec->listDepth > 0 || spec->type == AttributeType::String);
}

}  // namespace

std::string toString(const MetaReference& reference) {
  return concat("meta[", reference.key, "][", reference.index, "]");
}

bool seesMetaReference(const Cursor& cursor) {
  return cursor.sees("meta") && cursor.charAfter(cursor.next() + 4) == '[';
}

MetaReference readMetaReference(Cursor& cursor) {
  MetaReference reference{.place = cursor.place()};
  cursor.expect("meta");
  cursor.expect("[");
  reference.key = cursor.expectWord("a key such as relay.Constant");
  cursor.expect("]");
  cursor.expect("[");
  const size_t end = skipWhile(cursor.text(), cursor.next(), isDigit);
  reference.index = indexFrom(cursor.text().substr(cursor.next(), end - cursor.next()));
  if (reference.index == SIZE_MAX) cursor.expected("an index into the metadata");
  cursor.moveTo(end);
  cursor.expect("]");
  return reference;
}

size_t startOfTable(std::string_view text, size_t offset) {
  for (const std::string_view introduction : kIntroductions) {
    if (!hasAt(text, offset, introduction)) continue;
    const size_t start = skipWhile(text, offset + introduction.size(), isSpace);
    const size_t key = skipWhile(text, start + 1, isSpace);
    if (charAt(text, start) == '{' && charAt(text, key) == '"' && isLetter(charAt(text, key + 1))) return start;
  }
  return kNowhere;
}

size_t findTable(std::string_view text) {
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if ((letter == '#' || letter == 'M' || letter == '/') && startOfTable(text, at) != kNowhere) return at;
  }
  return kNowhere;
}

JsonExtent measureJson(std::string_view text, size_t begin) {
  JsonExtent extent{kNowhere, 0};
  size_t open = 0;
  for (size_t at = begin; at < text.size() && extent.end == kNowhere;) {
    const char letter = text[at];
    at = letter == '"' ? endOfJsonString(text, at) : at + 1;
    if (letter == '{' || letter == '[') extent.depth = std::max(extent.depth, ++open);
    if ((letter == '}' || letter == ']') && --open == 0) extent.end = at;
  }
  return extent;
}

Metadata::Metadata(const Source& source, size_t begin) : place_(source.placeOf(begin)) {
  const std::string_view text = source.text();
  const JsonExtent extent = measureJson(text, begin);
  if (extent.depth > kJsonDepth)
    failAt(place_, ErrorCode::Limit, "the metadata is nested more than ", kJsonDepth, " deep");
  if (extent.end == kNowhere) failAt(place_, ErrorCode::Syntax, "the metadata is never closed; was it cut short?");
  Cursor after(text, &source);
  after.moveTo(extent.end);
  if (!after.atEnd()) after.expected("nothing after the metadata");

  Source json = source.slice(begin, extent.end);
  tensors_ = extractTensors(json);
  MetadataGraph graph = readMetadataGraph(json);
  version_ = std::move(graph.version);
  nodes_ = std::move(graph.nodes);
  const Node& root = nodeAt(graph.root);
  if (root.keys.size() != root.items.size()) failAt(place_, ErrorCode::Syntax, "the metadata's root is not a map");
  for (size_t i = 0; i < root.keys.size(); ++i) arrays_[root.keys[i]] = root.items[i];
}

const Metadata::Node& Metadata::nodeAt(size_t index) const {
  if (index >= nodes_.size()) {
    failAt(place_, ErrorCode::Syntax, "the metadata refers to a node beyond its ", countOf(nodes_.size(), "node"));
  }
  return nodes_[index];
}

const Metadata::Node* Metadata::find(const MetaReference& reference) const {
  const auto array = arrays_.find(reference.key);
  if (array == arrays_.end()) return nullptr;
  const std::vector<size_t>& items = nodeAt(array->second).items;
  return reference.index < items.size() ? &nodeAt(items[reference.index]) : nullptr;
}

Tensor Metadata::constant(const MetaReference& reference) const {
  const Node* node = find(reference);
  if (node == nullptr && arrays_.contains(reference.key)) {
    failAt(reference.place, ErrorCode::Name, reference, " is not in the metadata, which has ",
           countOf(nodeAt(arrays_.find(reference.key)->second).items.size(), "constant"));
  }
  if (node == nullptr || node->type.empty()) return {};
  const size_t index = indexFrom(fieldOf(*node, "data"));
  if (index >= tensors_.size()) failAt(reference.place, ErrorCode::File, "the metadata has no tensor for ", reference);
  const std::optional<std::vector<uint8_t>> record = decodeBase64(tensors_[index]);
  if (!record) failAt(reference.place, ErrorCode::File, "the metadata's tensor for ", reference, " is not base64");
  try {
    return readTvmRecord(Bytes(*record));
  } catch (const Error& error) {
    failAt(reference.place, error.code, "the metadata's tensor for ", reference, " is damaged: ", error.message);
  }
}

std::optional<Attribute> Metadata::convert(size_t index, size_t depth, size_t& budget) const {
  const Node& node = nodeAt(index);
  if (depth > kAttributeDepth || budget == 0 || node.repr.size() > kAttributeText) return std::nullopt;
  --budget;
  if (node.type.empty()) return Attribute();
  if (node.type == "runtime.String") return Attribute::string(node.repr);
  if (node.type == "runtime.BoxBool") return Attribute::flag(isListed(node.repr, "true True 1"));
  if (node.type.starts_with("runtime.Box")) return literalFrom(node.repr);
  if (node.type.ends_with("Imm")) return literalFrom(fieldOf(node, "value").substr(0, kAttributeText));
  if (node.type != "Array") return std::nullopt;
  std::vector<Attribute> items;
  for (const size_t item : node.items) {
    std::optional<Attribute> converted = convert(item, depth + 1, budget);
    if (!converted) return std::nullopt;
    items.push_back(std::move(*converted));
  }
  return Attribute::list(std::move(items));
}

std::optional<Attribute> Metadata::convert(size_t index) const {
  size_t budget = kAttributeItems;
  return convert(index, 0, budget);
}

std::optional<Attribute> Metadata::attribute(const MetaReference& reference) const {
  const Node* node = find(reference);
  return node == nullptr ? std::nullopt : convert(static_cast<size_t>(node - nodes_.data()));
}

std::optional<Attributes> Metadata::attributes(const MetaReference& reference, const Operator& op) const {
  const Node* structure = find(reference);
  if (structure == nullptr) return std::nullopt;
  Attributes attributes;
  for (const auto& [name, written] : structure->fields) {
    const bool indirect = isNumeral(written) && holdsNode(*structure, name, op);
    const std::optional<Attribute> value = indirect ? convert(indexFrom(written)) : literalFrom(written);
    attributes.emplace_back(name, value.value_or(Attribute::opaque(toString(reference))));
  }
  return attributes;
}

std::string Metadata::nameOf(const MetaReference& reference) const {
  const Node* node = find(reference);
  if (node == nullptr) return {};
  const std::string_view name = fieldOf(*node, "name");
  return std::string(
      (isNumeral(name) ? std::string_view(nodeAt(indexFrom(name)).repr) : name).substr(0, kAttributeText));
}

}  // namespace relayscope::text
