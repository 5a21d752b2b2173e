// Lays text out in columns.
import { displayWidth, type Line, type Styled } from "./terminal.js";

export interface Column {
  title: string;
  alignRight?: boolean;
  /** Left out when all its cells are empty. */
  optional?: boolean;
}

export function table(columns: Column[], rows: Styled[][]): Line[] {
  const isShown = columns.map(({ optional }, i) => !optional || rows.some((row) => row[i].text !== ""));
  const shown = <Cell>(cells: Cell[]) => cells.filter((_, i) => isShown[i]);
  return layOut(shown(columns), rows.map(shown));
}

function layOut(columns: Column[], rows: Styled[][]): Line[] {
  const all = [columns.map(({ title }): Styled => ({ text: title, style: "bold" })), ...rows];
  const widths = columns.map((_, i) => all.reduce((widest, row) => Math.max(widest, displayWidth(row[i].text)), 0));
  return all.map((row) => {
    const last = row.findLastIndex((cell) => cell.text !== "");
    return row.slice(0, last + 1).flatMap((cell, i) => {
      const gap = i > 0 ? "  " : "";
      const padding = " ".repeat(widths[i] - displayWidth(cell.text));
      return columns[i].alignRight ? [gap + padding, cell] : [gap, cell, i < last ? padding : ""];
    });
  });
}
