// Numbers, counts and shapes as the page shows them.
import type { TypeInfo } from "relayscope";

export const unbounded = (value: number): string => (Number.isNaN(value) ? "NaN" : value > 0 ? "∞" : "-∞");

/** Three significant digits of a float; every digit of an integer. */
export function briefNumber(value: number): string {
  if (Number.isInteger(value) && Math.abs(value) < 1e7) return String(value);
  if (!Number.isFinite(value)) return unbounded(value);
  const size = Math.abs(value);
  return size >= 1e-2 && size < 999.5 ? String(Number(value.toPrecision(3))) : value.toExponential(1).replace("+", "");
}

export function briefShape({ shape, fields }: TypeInfo): string {
  if (fields) return `tuple of ${fields.length}`;
  return shape ? shape.map((extent) => extent ?? "?").join("×") || "scalar" : "";
}

// toLocaleString builds a formatter on each call, which shows when a selection prints many counts.
const countFormat = new Intl.NumberFormat("en");

export const countText = (count: number): string => countFormat.format(count);

export function countOf(count: number, noun: string): string {
  return `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** To two significant digits. */
export const percentText = (share: number): string => `${Number((100 * share).toPrecision(2))}%`;

const sizeUnits = ["KiB", "MiB", "GiB"];

export function sizeText(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(bytes) / 10), sizeUnits.length);
  if (power < 1) return countOf(bytes, "byte");
  const size = bytes / 1024 ** power;
  return `${size.toFixed(size < 10 ? 1 : 0)} ${sizeUnits[power - 1]}`;
}
