// Finds the lines of what the library gives no line for.
import type { Model, NodeInfo } from "relayscope";

/** For a model that came without text: its nodes, at their lines of its printout. */
export function printedLines({ nodes, outputs }: Model, printout: string): NodeInfo[] {
  const lines = printout.split("\n");
  const lineOf = new Map(lines.map((line, i) => [/^\s*(%\S+) = /.exec(line)?.[1], i + 1]));
  // The result has no number, and is the line before main's closing brace.
  const mainLine = lines.findIndex((line) => line.startsWith("def @main("));
  const resultLine = lines.indexOf("}", mainLine);
  const resultName = outputs.length === 1 ? outputs[0].name : "output";
  return nodes.map((node) => {
    const isResult = node.name === resultName || node.aliases.includes(resultName);
    return { ...node, line: lineOf.get(node.name) ?? (isResult ? resultLine : null) };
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
