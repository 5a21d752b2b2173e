// Orders the rows of a comparison by the error that each layer makes itself.

import type { ComparisonRow, ErrorMeasures } from "./types.js";

/** Whether the row is not `ok` for a reason of its own, and not only for what a fault before it passed on. */
export function isOwnFault({ ok, own }: ComparisonRow): boolean {
  return !ok && !own?.agrees;
}

/** An error that the ratio does not measure, such as a NaN or a shape that does not fit, is the worst. */
export const snrOf = ({ snr, nonFinite }: ErrorMeasures): number =>
  nonFinite > 0 || Number.isNaN(snr) ? Number.NEGATIVE_INFINITY : snr;

export const ownSnr = (row: ComparisonRow): number => snrOf(row.own ?? row);

/** The rows that have an error, worst first. Equals stay in the order of evaluation. */
export function ranked(rows: readonly ComparisonRow[]): ComparisonRow[] {
  // Two infinite ratios differ by NaN, which is a tie.
  const order = (a: ComparisonRow, b: ComparisonRow) =>
    Number(isOwnFault(b)) - Number(isOwnFault(a)) || ownSnr(a) - ownSnr(b) || 0;
  return rows.filter(({ verdict }) => verdict !== "same" && verdict !== "random").sort(order);
}
