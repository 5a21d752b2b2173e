// Numbers and counts as the page shows them.
import type { Element } from "../protocol.js";

/** About four significant digits of a float; every digit of an integer. */
export function shortNumber(value: Element): string {
  if (typeof value === "bigint" || (Number.isInteger(value) && Math.abs(value) < 2 ** 32)) return String(value);
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "NaN" : value > 0 ? "∞" : "-∞";
  const size = Math.abs(value);
  return size >= 1e-3 && size < 9999.5 ? value.toPrecision(4) : value.toExponential(2);
}

/** The fewest digits that single out this value in its dtype. */
export function exactNumber(value: Element, dtype: string): string {
  if (Object.is(value, -0)) return "-0";
  if (dtype !== "float32" || typeof value === "bigint" || !Number.isFinite(value)) return String(value);
  for (let digits = 1; ; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === value) return String(rounded);
  }
}

export function countOf(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
