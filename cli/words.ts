// Numbers, types and lists as the command writes them.
import type { TypeInfo } from "relayscope";

export { counted, listSome } from "../common/basics.js";

/** Four significant digits, or all those of an integer. A statistic is NaN when there are no finite values. */
export function numberText(value: number, isExact = false): string {
  if (Number.isNaN(value)) return "-";
  if (isExact && Number.isSafeInteger(value)) return String(value);
  const rounded = Number(value.toPrecision(4));
  return rounded === 0 || (Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < 1e4)
    ? String(rounded)
    : value.toExponential(3);
}

export function typeText({ dtype, shape, fields }: TypeInfo): string {
  if (fields) return `(${fields.map(typeText).join(", ")})`;
  return `${dtype ?? "?"}${shape ? `[${shape.map((extent) => extent ?? "?").join(", ")}]` : ""}`;
}
