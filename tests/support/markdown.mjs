// The code and links in a page of the manual, by the conventions of docs/building.md.

/** Fenced blocks and `<!-- setup ... -->` comments in order, each `{ language, code, line }`, less those marked `skip`. */
export function blocksOf(markdown) {
  const pattern = /^( *)(`{3,})(.*)\n([\s\S]*?)^ *\2$|^<!-- setup\b([\s\S]*?)-->/gm;
  return [...markdown.matchAll(pattern)].flatMap(({ 1: indent, 3: info, 4: code, 5: setup, index }) => {
    const line = markdown.slice(0, index).split("\n").length;
    if (setup !== undefined) return [{ language: "js", code: setup, line }];
    const [language, ...marks] = info.trim().split(/\s+/);
    return marks.includes("skip") ? [] : [{ language, code: code.replace(new RegExp(`^${indent}`, "gm"), ""), line }];
  });
}

/** Inside a block statement, an import has to be a call. */
function withoutModuleSyntax(code) {
  return code
    .replace(/^import type [^;]*;/gm, "")
    .replace(/^import (\{[^}]*\}|\* as \w+|\w+) from ("[^"]+");/gm, (_, names, from) => {
      if (names.startsWith("*")) return `const ${names.slice("* as ".length)} = await import(${from});`;
      const bound = names.startsWith("{") ? names : `{ default: ${names} }`;
      return `const ${bound.replace(/\btype \w+,?/g, "").replaceAll(" as ", ": ")} = await import(${from});`;
    })
    .replace(/^export default /gm, "void ")
    .replace(/^export /gm, "");
}

/** One module in which each script is nested in the one before, so that it can use or declare again what that declared. */
export function scriptOf(blocks) {
  const scripts = blocks.filter(({ language }) => ["js", "javascript", "ts"].includes(language));
  if (scripts.length === 0) return undefined;
  return [
    'Object.assign(globalThis, await import("relayscope"));',
    ...scripts.map(({ code, line }) => `{ console.error("The block at line ${line}");\n${withoutModuleSyntax(code)};`),
    "}".repeat(scripts.length),
  ].join("\n");
}

/** Each `{ command, shown, line }`. `shown` is the output that follows a command with a prompt. */
export function commandsOf(blocks) {
  const commands = blocks.flatMap(({ language, code, line }) => {
    const joined = code.replace(/ *\\\n */g, " ");
    if (joined.startsWith("$ ")) {
      const parts = joined.split(/^\$ /m).map((part) => part.trimEnd().split("\n"));
      return parts.map(([command, ...shown]) => ({ command, shown, line }));
    }
    return ["sh", "bash"].includes(language) ? joined.split("\n").map((command) => ({ command, shown: [], line })) : [];
  });
  return commands
    .map(({ command, ...rest }) => ({ command: command.replaceAll("npx relayscope", "relayscope"), ...rest }))
    .filter(({ command }) => /(^|\| )relayscope (?!open\b)/.test(command));
}

/** The first of the shown lines that the output lacks, in order. Fractions vary with the build, and `...` is anything. */
export function firstMissing(shown, output) {
  const plain = (line) =>
    line
      .replace(/(?<![\w%])-?\d+(\.\d+)?e[+-]?\d+|(?<![\w%])-?\d+\.\d+/g, "#")
      .replace(/\s+/g, " ")
      .trim();
  const lines = output.split("\n").map(plain);
  let next = 0;
  return shown.find((line) => {
    const pieces = plain(line).split(/ ?\.\.\. ?/);
    const pattern = new RegExp(`^${pieces.map((piece) => piece.replace(/[^\w ]/g, "\\$&")).join(".*")}$`);
    if (pieces.join("") === "") return false;
    next = lines.findIndex((candidate, i) => i >= next && pattern.test(candidate)) + 1;
    return next === 0;
  });
}

const withoutBlocks = (markdown) => markdown.replace(/^( *)(`{3,})[\s\S]*?^ *\2$/gm, "");

/** Each link within the project, as `{ path, anchor }`. One to the same page has an empty path. */
export function linksOf(markdown) {
  const prose = withoutBlocks(markdown).replace(/`[^`\n]*`/g, "");
  return Array.from(prose.matchAll(/\]\(([^):#]*)(?:#([^)]*))?\)/g), ([, path, anchor]) => ({ path, anchor }));
}

/** The headings, as GitHub makes anchors of them. */
export function anchorsOf(markdown) {
  return Array.from(withoutBlocks(markdown).matchAll(/^#+ (.*)/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );
}
