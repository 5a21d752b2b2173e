// Colours Relay text, and the Python of TE and TIR. Only a reading aid: the library does the parsing.
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { tags } from "@lezer/highlight";

/** A name may hold almost anything: `%conv1/Relu:0`. */
export const namePattern = /[%@](?:[^\s,;():]|:(?!\s|Tensor))+/;

type Rule = [RegExp, string | null];

const rules: Rule[] = [
  [/^\/\/.*|^#\[.*/, "comment"],
  [/^"(?:[^"\\]|\\.)*"/, "string"],
  [new RegExp(`^${namePattern.source}`), "variableName"],
  [/^(?:def|fn|let|if|else|match|type|free_var)\b/, "keyword"],
  [/^(?:True|False|None)\b|^-?\d[\w.]*(?:[-+]\d+f?)?/, "number"],
  [/^[a-z_][\w.]*(?=\()/, "operator"],
  [/^\w+|^\s+|^./s, null],
];

const language = StreamLanguage.define({
  startState: () => ({ inComment: false }),
  token(stream, state) {
    if (state.inComment || stream.match("/*")) {
      state.inComment = !stream.match(/^.*?\*\//);
      if (state.inComment) stream.skipToEnd();
      return "comment";
    }
    return rules.find(([pattern]) => stream.match(pattern))?.[1] ?? null;
  },
  languageData: { commentTokens: { line: "//" } },
});

const colours = HighlightStyle.define([
  { tag: tags.comment, color: "var(--muted)" },
  { tag: [tags.string, tags.number], color: "var(--literal)" },
  { tag: tags.variableName, color: "var(--accent)" },
  { tag: tags.keyword, fontWeight: "600" },
  { tag: tags.operator, color: "var(--operator)" },
]);

export const relay = [language, syntaxHighlighting(colours)];

const pythonRules: Rule[] = [
  [/^#.*/, "comment"],
  [/^(?:def|for|in|if|else|with|and|or|not|lambda|return)\b/, "keyword"],
  [/^(?:te|T|tir)\.\w+/, "operator"],
  ...rules.filter(([, kind]) => kind === "string" || kind === "number" || kind === null),
];

export const python = [
  StreamLanguage.define({ token: (stream) => pythonRules.find(([pattern]) => stream.match(pattern))?.[1] ?? null }),
  syntaxHighlighting(colours),
];
