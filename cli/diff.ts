// What a pass changed, as a diff of the texts before and after it.
import type { Model } from "relayscope";
import { briefLines, type DiffLine, diffLines } from "../common/stages.js";
import type { Line } from "./terminal.js";

/** Unchanged lines shown on each side of a change. */
const context = 2;

const linesOf = (model: Model) => briefLines(model.toText({ types: false, metadata: false }).trimEnd());

/** Each line begins with "+", "-" or a space, and "@@" stands for unchanged lines. */
export function diffOf(earlier: Model, later: Model): string[] {
  const [before, after] = [linesOf(earlier), linesOf(later)];
  const marked = (lines: DiffLine[], mark: DiffLine["mark"]) => lines.map(({ text }) => ({ text, mark }));
  const lines = diffLines(before, after) ?? [...marked(before, "removed"), ...marked(after, "added")];
  const isShown = lines.map((_, i) => lines.slice(Math.max(0, i - context), i + context + 1).some(({ mark }) => mark));
  return lines.flatMap(({ text, mark }, i) => {
    if (isShown[i]) return (mark === "added" ? "+" : mark === "removed" ? "-" : " ") + text;
    return i === 0 || isShown[i - 1] ? "@@" : [];
  });
}

const styles = { "+": "green", "-": "red", "@": "dim" } as const;

export const colouredDiff = (diff: string[]): Line[] =>
  diff.map((text) => [{ text, style: styles[text[0] as keyof typeof styles] }]);
