// Splits a line of Relay into pieces to colour. Only a reading aid: the library does the parsing.

export interface Token {
  kind: "plain" | "comment" | "string" | "name" | "keyword" | "operator" | "number";
  text: string;
}

const pattern = new RegExp(
  [
    String.raw`(?<comment>\/\*.*?\*\/|\/\/.*|^#\[.*)`,
    `(?<string>"[^"]*")`,
    String.raw`(?<name>[%@](?:[^\s,;():]|:(?!\s))+)`,
    String.raw`(?<keyword>\b(?:def|fn|let|if|else|match|type|free_var)\b)`,
    String.raw`(?<operator>\b[a-z_][\w.]*(?=\())`,
    String.raw`(?<number>\b\d[\w.]*)`,
    String.raw`(?<plain>\w+|.)`,
  ].join("|"),
  "gs",
);

/** Beyond this a line is left plain, as the megabytes of a metadata section should be. */
const longestColoured = 2000;

export function highlight(line: string): Token[] {
  const tokens: Token[] = [];
  const add = (kind: Token["kind"], text: string) => {
    const last = tokens.at(-1);
    if (last?.kind === kind) last.text += text;
    else tokens.push({ kind, text });
  };
  for (const { groups = {}, 0: text } of line.slice(0, longestColoured).matchAll(pattern)) {
    add(Object.keys(groups).find((kind) => groups[kind] !== undefined) as Token["kind"], text);
  }
  add("plain", line.slice(longestColoured));
  return tokens;
}
