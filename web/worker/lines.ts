// Finds the lines of what the library gives no line for.
import type { Model, NodeInfo } from "relayscope";

/** For a model that came without text: its nodes, at their lines of its printout. */
export function printedLines({ nodes, outputs }: Model, printout: string): NodeInfo[] {
  const lines = printout.split("\n");
  const lineOf = new Map(lines.map((line, i) => [/^\s*(?:let )?(%\S+?)(?:: .*?)? = /.exec(line)?.[1], i + 1]));
  // A result has no number, and is the line before its function's closing brace.
  const resultLine = (opening: number) => {
    const brace = `${/^ */.exec(lines[opening - 1])?.[0]}}`;
    for (let i = opening; i < lines.length; i++) if (lines[i].startsWith(brace)) return i;
    return null;
  };
  const mainLine = lines.findIndex((line) => line.startsWith("def @main(")) + 1;
  const resultName = outputs.length === 1 ? outputs[0].name : "output";
  return nodes.map((node, index) => {
    const names = [node.name, ...node.aliases];
    const numbered = names.map((name) => lineOf.get(name)).find(Boolean);
    const next = nodes[index + 1];
    const opening = names.includes(resultName) ? mainLine : next?.op === "fn" && lineOf.get(node.parent ?? "");
    return { ...node, line: numbered ?? (opening ? resultLine(opening) : null) };
  });
}

/** Where each name is declared with a type. In a log of many modules, that is the last time before the first node. */
export function declarationLines(text: string, firstNodeLine: number): Map<string, number> {
  const declared = new Map<string, number>();
  text.split("\n").forEach((line, i) => {
    for (const [, name] of line.matchAll(/%([^\s%]+)\s?: /g)) {
      if (i < firstNodeLine || !declared.has(name)) declared.set(name, i + 1);
    }
  });
  return declared;
}
