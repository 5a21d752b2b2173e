// Gives the tensors of a record the types that they are wanted in.

import { fitsType } from "../dtypes.js";
import type { Engine } from "../engine.js";
import { about } from "../errors.js";
import type { NativeRecord } from "../native.js";
import type { PortInfo } from "../types.js";
import { listSome } from "../words.js";
import { fittedType, isTensorType, shapeText, type TensorType } from "./fitting.js";

function describeChange(from: TensorType, to: TensorType): string {
  const reshaped = from.shape.length !== to.shape.length;
  const text = ({ dtype, shape }: TensorType) =>
    [from.dtype === to.dtype ? "" : dtype, reshaped ? shapeText(shape) : ""].join(" ").trim();
  return `${text(from)} to ${text(to)}`;
}

/** Converts in place, and says what it did. What cannot be converted is left for matching to refuse. */
export function convertEntries(engine: Engine, record: NativeRecord, targets: (PortInfo | null)[]): string[] {
  if (targets.length === 0) return [];
  const types = engine.take(engine.native.entryTypes(record));
  const changes = new Map<string, string[]>();
  for (const [index, target] of targets.entries()) {
    const type = types[index];
    if (!target || !isTensorType(type) || fitsType(type, target)) continue;
    const fitted = fittedType(type, target);
    if (!fitted) continue;
    try {
      engine.take(engine.native.convertEntry(record, index, fitted.dtype, fitted.shape));
    } catch (error) {
      throw about(target.name, error);
    }
    const change = describeChange(type, fitted);
    if (!changes.get(change)?.push(target.name)) changes.set(change, [target.name]);
  }
  return [...changes].map(([change, names]) => `converted from ${change}: ${listSome(names, 6)}`);
}
