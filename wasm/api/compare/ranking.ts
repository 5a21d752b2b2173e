// Orders the rows of a comparison by the error that each layer makes itself.

import type { ComparisonRow } from "./types.js";

/** Whether the row is not `ok` for a reason of its own, and not only for what a fault before it passed on. */
export function isOwnFault({ ok, own }: ComparisonRow): boolean {
  return !ok && !own?.agrees;
}

/** An error that cannot be measured, as between shapes that do not fit, is the worst. */
export function ownSnr(row: ComparisonRow): number {
  const { snr } = row.own ?? row;
  return Number.isNaN(snr) ? Number.NEGATIVE_INFINITY : snr;
}

/** The rows that have an error, worst first. Equals stay in the order of evaluation. */
export function ranked(rows: readonly ComparisonRow[]): ComparisonRow[] {
  // Two infinite ratios differ by NaN, which is a tie.
  const order = (a: ComparisonRow, b: ComparisonRow) =>
    Number(isOwnFault(b)) - Number(isOwnFault(a)) || ownSnr(a) - ownSnr(b) || 0;
  return rows.filter(({ verdict }) => verdict !== "same" && verdict !== "random").sort(order);
}
