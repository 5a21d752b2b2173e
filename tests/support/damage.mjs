// The things that happen to text between TVM's printer and a user's clipboard.
const eachLine = (text, change) => text.split("\n").map(change).join("\n");
const prefixed = (prefix) => (text) => eachLine(text, (line, index) => prefix(index) + line);
const hex = (code, digits) => code.toString(16).padStart(digits, "0");

function hardWrapped(text, random) {
  const width = 60 + random.below(80);
  return eachLine(text, (line) => line.replace(new RegExp(`(.{${width}})(?=.)`, "gu"), "$1\n"));
}

const wordWrapped = (text) => eachLine(text, (line) => line.replace(/(?=.{73})(.{1,72}) /g, "$1\n"));

const pythonEscaped = (text) =>
  text
    .replace(/[\\']/g, "\\$&")
    .replaceAll("\n", "\\n")
    .replace(/[^ -~\u0100-\uffff]/g, (letter) => `\\x${hex(letter.charCodeAt(0), 2)}`);

const htmlEscaped = (text) =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll('"', "&quot;");

/** Changes to the program itself, which come first. */
const edits = {
  tabs: (text) => text.replace(/^( {2})+/gm, (indent) => "\t".repeat(indent.length / 2)),
  unindented: (text) => text.replace(/^ +/gm, ""),
  doubleSpaced: (text) => text.replaceAll("\n", "\n\n"),
  noSemicolons: (text) => text.replace(/^(\s*%\d+ = .*);$/gm, "$1"),
  missingBrace: (text) => (text.includes("#[metadata]") ? text : text.replace(/\}\s*$/, "")),
  hardSpaces: (text) => text.replace(/^ +| (?==)/gm, (spaces) => "\u00a0".repeat(spaces.length)),
  zeroWidth: (text) => text.replaceAll("/k", "/\u200bk").replaceAll("nn.", "nn.\u200b"),
  curlyQuotes: (text) => text.replace(/"([^"\n]*)"/g, "“$1”").replaceAll("=-1", "=–1"),
  lostAsterisks: (text) => text.replace(/\/\* (ty=.*?) \*\//g, "/ $1 /").replace("/ ty=", "/* ty="),
  markdownEscapes: (text) => text.replace(/[_*[\]]/g, "\\$&"),
  colours: (text) => text.replace(/%\d+\b|\bdef\b/g, "\x1b[1;34m$&\x1b[0m"),
};

/** What surrounds it. */
const surroundings = {
  prose: (text) =>
    `Hi, here's what I get from %0 on (TVM 0.12):\n\n${text}\n\nWhy is %2 all zeros? About 40% should not be.\n`,
  fence: (text) => `The module:\n\`\`\`python\n${text}\n\`\`\`\nThanks!`,
  jira: (text) => `See:\n{code}\n${text}\n{code}\n`,
  log: (text) => `[12:01:33] transform.cc:138: PrintIR():\n${text}\n[12:01:34] build.cc:412: lowering 4 functions\n`,
  logger: (text) => `INFO:compile:imported: ${text}\nINFO:compile:done\n`,
  prompt: (text) => `>>> print(mod)\n${text}\n>>> `,
  notebook: (text) => `In [3]: mod\nOut[3]: \n${text}\n\nIn [4]: lib = relay.build(mod, target="llvm")`,
  pythonString: (text) => `import tvm\nsource = """\n${text}\n"""\nprint(len(source))\n`,
};

/** Layers around the whole, in any order. At most one of each group is applied. */
const layers = [
  {
    quoted: prefixed(() => "> "),
    quotedTwice: prefixed(() => ">> "),
    lineNumbers: prefixed((index) => `${String(index + 1).padStart(4)}  `),
    grep: prefixed((index) => `model.txt:${index + 1}:`),
    timestamps: prefixed((index) => `2023-03-14T09:26:${10 + (index % 50)}.589Z `),
    levels: prefixed((index) => `[${index % 3 ? "INFO" : "DEBUG"} worker-1] `),
    glog: prefixed((index) => `I0314 09:26:${10 + (index % 50)}.123456 4711 compile.py:88] `),
    added: prefixed(() => "+"),
    indented: prefixed(() => "    "),
  },
  { hardWrapped, wordWrapped },
  {
    entities: htmlEscaped,
    page: (text) => `<pre><code class="language-rust">${htmlEscaped(text)}</code></pre>`,
    breaks: (text) => `<div>${htmlEscaped(text).replaceAll("\n", "<br>")}</div>`,
  },
  {
    repr: (text) => `'${pythonEscaped(text)}'`,
    bytesRepr: (text) => `b'${pythonEscaped(Buffer.from(text).toString("latin1"))}'`,
    json: (text) => JSON.stringify({ level: "info", message: text }),
    notebookFile: (text) => JSON.stringify({ name: "stdout", text: text.split(/(?<=\n)/) }, null, 1),
  },
];

/** How it is saved, which comes last. */
const savings = {
  crlf: (text) => text.replaceAll("\n", "\r\n"),
  cr: (text) => text.replaceAll("\n", "\r"),
  utf8Mark: (text) => Buffer.from(`\ufeff${text}`),
  powerShell: (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le"),
  utf16BigEndian: (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
};

export const everyKind = { ...edits, ...surroundings, ...Object.assign({}, ...layers), ...savings };

/** The names of some kinds of damage, in an order in which they could happen. */
export function chooseDamage(random) {
  const oneOf = (group, percent) => (random.below(100) < percent ? [random.pick(Object.keys(group))] : []);
  const outer = layers.flatMap((group) => oneOf(group, 35)).map((name) => [random.next(), name]);
  return [
    ...Object.keys(edits).filter(() => random.below(100) < 15),
    ...oneOf(surroundings, 50),
    ...outer.sort(([left], [right]) => left - right).map(([, name]) => name),
    ...oneOf(savings, 50),
  ];
}

/** Under several other layers, or with invisible characters counted in it, the width of wrapped lines may be lost. */
export function mustBeMended(names) {
  if (!names.some((name) => name.endsWith("Wrapped"))) return true;
  const depth = names.filter((name) => layers.some((group) => name in group)).length;
  return depth === 1 || (depth === 2 && !names.includes("colours") && !names.includes("zeroWidth"));
}

export const damaged = (text, names, random) => names.reduce((result, name) => everyKind[name](result, random), text);
