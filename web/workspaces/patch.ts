// The difference between two scenes, which can be applied in either direction. Its size is that of what changed.
import { changedSpan, type Sequence } from "../logic/spans.js";

type Fields = Record<string, unknown>;

export type Patch =
  | { kind: "fields"; fields: Map<string, Patch> }
  | { kind: "splice"; at: number; before: Sequence; after: Sequence }
  | { kind: "value"; before: unknown; after: unknown };

export type Side = "before" | "after";

const hasFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value);

const fieldsOf = (value: Fields) => new Map(Object.entries(value));

function diffSequences(before: Sequence, after: Sequence): Patch | undefined {
  const { start, end } = changedSpan(before, after);
  if (start === before.length && start === after.length) return undefined;
  const middle = (whole: Sequence) => {
    const part = whole.slice(start, whole.length - end);
    // A slice of a string would keep all of that string in memory.
    return typeof part === "string" ? structuredClone(part) : part;
  };
  return { kind: "splice", at: start, before: middle(before), after: middle(after) };
}

function diffFields(before: Map<string, unknown>, after: Map<string, unknown>): Patch | undefined {
  const fields = new Map<string, Patch>();
  for (const key of new Set([...before.keys(), ...after.keys()])) {
    const patch = diff(before.get(key), after.get(key));
    if (patch) fields.set(key, patch);
  }
  return fields.size > 0 ? { kind: "fields", fields } : undefined;
}

/** A field that is undefined is the same as none. */
export function diff(before: unknown, after: unknown): Patch | undefined {
  if (Object.is(before, after)) return undefined;
  if (typeof before === "string" && typeof after === "string") return diffSequences(before, after);
  if (Array.isArray(before) && Array.isArray(after)) return diffSequences(before, after);
  if (hasFields(before) && hasFields(after)) return diffFields(fieldsOf(before), fieldsOf(after));
  return { kind: "value", before, after };
}

/** Takes a value from the other side of the patch to this one. */
export function patched<T>(value: T, patch: Patch | undefined, side: Side): T {
  if (!patch) return value;
  if (patch.kind === "value") return patch[side] as T;
  if (patch.kind === "splice") {
    // Arrays have these methods too.
    const [whole, inserted] = [value as string, patch[side] as string];
    const removed = patch[side === "after" ? "before" : "after"];
    return whole.slice(0, patch.at).concat(inserted, whole.slice(patch.at + removed.length)) as T;
  }
  const fields = fieldsOf(value as Fields);
  for (const [key, inner] of patch.fields) fields.set(key, patched(fields.get(key), inner, side));
  return Object.fromEntries([...fields].filter(([, field]) => field !== undefined)) as T;
}
