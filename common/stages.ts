// How the stages of a pipeline are counted and compared.
import { diffArrays } from "diff";
import type { Stage } from "relayscope";

/** Beyond this many differing lines a diff is slow to find, and shows nothing that the two texts do not. */
const mostEdits = 4000;

/** Which of the stages of its name this one is, from 1. */
export function occurrenceOf(stages: readonly Stage[], index: number): number {
  return stages.slice(0, index + 1).filter(({ pass }) => pass === stages[index].pass).length;
}

/** Without the version, and with a constant as its type: its number changes whenever an earlier one goes. */
export function briefLines(printout: string): { text: string; line: number }[] {
  const brief = (line: string) => line.replace(/meta\[relay\.Constant\]\[\d+\] \/\* ty=(.*?) \*\//g, "const $1");
  return printout.split("\n").flatMap((text, i) => (text.startsWith("#[") ? [] : { text: brief(text), line: i + 1 }));
}

export interface DiffLine {
  text: string;
  mark?: "added" | "removed";
}

/** The lines of `after`, with those that only `before` has among them. Nothing, if the two are too different. */
export function diffLines(before: DiffLine[], after: DiffLine[]): DiffLine[] | undefined {
  const texts = (lines: DiffLine[]) => lines.map(({ text }) => text);
  const changes = diffArrays(texts(before), texts(after), { maxEditLength: mostEdits });
  let [old, next] = [0, 0];
  return changes?.flatMap(({ added, removed, count }): DiffLine[] => {
    const lines = removed ? before.slice(old, old + count) : after.slice(next, next + count);
    if (!added) old += count;
    if (!removed) next += count;
    if (removed) return lines.map(({ text }) => ({ text, mark: "removed" }));
    return added ? lines.map((line) => ({ ...line, mark: "added" })) : lines;
  });
}
