// Text taken from the source of a web page or a mail: tags and entities.
#include <array>
#include <cstdlib>
#include <utility>

#include "core/import/relay/mend/encoding.h"
#include "core/import/relay/mend/lines.h"
#include "core/import/relay/mend/repairs.h"

namespace relayscope::text {
namespace {

constexpr std::string_view kLineTags = "br p div pre li tr blockquote h1 h2 h3 h4 html head body title details summary";
constexpr std::string_view kInlineTags = "span code a b i u em strong font tt samp td table tbody ol ul wbr mark";

constexpr std::array<std::pair<std::string_view, char32_t>, 26> kEntities = {{
    {"amp", '&'},    {"lt", '<'},    {"gt", '>'},    {"quot", '"'},   {"apos", '\''},   {"nbsp", ' '}, {"ensp", ' '},
    {"emsp", ' '},   {"ldquo", '"'}, {"rdquo", '"'}, {"lsquo", '\''}, {"rsquo", '\''},  {"ast", '*'},  {"percnt", '%'},
    {"commat", '@'}, {"num", '#'},   {"lpar", '('},  {"rpar", ')'},   {"lsqb", '['},    {"rsqb", ']'}, {"minus", '-'},
    {"ndash", U'–'}, {"rarr", U'→'}, {"sol", '/'},   {"equals", '='}, {"hellip", U'…'},
}};

/// 0 if there is no such entity.
char32_t characterFor(std::string_view name) {
  constexpr size_t kLongestNumber = 8;
  if (name.starts_with('#') && name.size() <= kLongestNumber) {
    const bool hexadecimal = isOneOf(charAt(name, 1), "xX");
    return static_cast<char32_t>(
        std::strtoul(std::string(name.substr(hexadecimal ? 2 : 1)).c_str(), nullptr, hexadecimal ? 16 : 10));
  }
  for (const auto& [known, code] : kEntities) {
    if (name == known) return code;
  }
  return 0;
}

void replaceEntity(Rewriter& rewriter, std::string_view text, size_t at) {
  const size_t end = skipWhile(text, at + (charAt(text, at + 1) == '#' ? 2 : 1), isWordCharacter);
  const char32_t code = charAt(text, end) == ';' ? characterFor(text.substr(at + 1, end - at - 1)) : 0;
  if (code == 0) return;
  std::string character;
  appendUtf8(character, code);
  rewriter.replace(at, end + 1, character);
}

void replaceTag(Rewriter& rewriter, std::string_view text, size_t at) {
  const size_t start = at + (charAt(text, at + 1) == '/' ? 2 : 1);
  const size_t nameEnd = skipWhile(text, start, isWordCharacter);
  const size_t end = text.find_first_of("<>", nameEnd);
  if (charAt(text, end) != '>' || !isOneOf(text[nameEnd], "> /\n")) return;
  const std::string_view name = text.substr(start, nameEnd - start);
  if (isListed(name, kInlineTags)) rewriter.erase(at, end + 1);
  if (!isListed(name, kLineTags)) return;
  const bool breaksAnyway = charAt(text, end + 1) == '\n' || hasAnyAt(text, end + 1, {"<div", "<p>", "<li", "<tr"});
  rewriter.replace(at, end + 1, breaksAnyway || charAt(text, at - 1) == '\n' ? "" : "\n");
}

}  // namespace

bool mendHtml(Source& source) {
  const std::string_view text = source.text();
  Rewriter rewriter(source);
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '&') replaceEntity(rewriter, text, at);
    if (text[at] == '<') replaceTag(rewriter, text, at);
  }
  return rewriter.commit();
}

}  // namespace relayscope::text
