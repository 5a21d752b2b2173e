// Checks on the arguments of API calls, which plain JavaScript makes without the compiler's help.

import { RelayScopeError } from "./errors.js";

export function refuse(reason: string): never {
  throw new RelayScopeError("argument", reason);
}

/** A short account of a value, for a message. */
export function describe(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}...` : value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  if (value instanceof Promise) return "a Promise (is an await missing?)";
  return `an object of type ${value.constructor?.name ?? "Object"}`;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === "[object Object]";
}

export function entriesOf<T>(record: Readonly<Record<string, T>> | undefined, what: string): [string, T][] {
  if (record === undefined) return [];
  if (!isRecord(record)) refuse(`${what} must be an object with names as its keys, but is ${describe(record)}`);
  return Object.entries(record);
}

/** A misspelt option would otherwise be ignored in silence. */
export function checkOptions<T extends object>(options: T, known: readonly (keyof T & string)[], call: string): void {
  if (!isRecord(options)) refuse(`the options of ${call} must be an object, but are ${describe(options)}`);
  for (const key of Object.keys(options)) {
    if (!(known as readonly string[]).includes(key))
      refuse(`${call} has no option ${describe(key)}; it takes ${known.join(", ")}`);
  }
}

export function checkChoice(value: unknown, choices: readonly string[], what: string): void {
  if (!choices.includes(value as string)) {
    refuse(`${what} must be ${choices.map(describe).join(" or ")}, but is ${describe(value)}`);
  }
}

export function checkInteger(value: unknown, least: number, what: string): number {
  if (typeof value === "number" && Number.isSafeInteger(value) && value >= least) return value;
  return refuse(
    `${what} must be an integer${Number.isFinite(least) ? ` of at least ${least}` : ""}, but is ${describe(value)}`,
  );
}

export function checkString(value: unknown, what: string): string {
  return typeof value === "string" ? value : refuse(`${what} must be a string, but is ${describe(value)}`);
}

export function checkFlag(value: unknown, what: string): boolean {
  return typeof value === "boolean" ? value : refuse(`${what} must be true or false, but is ${describe(value)}`);
}

export function checkTolerance(value: unknown, what: string): number {
  if (typeof value === "number" && value >= 0 && Number.isFinite(value)) return value;
  return refuse(`${what} must be a number of at least 0, but is ${describe(value)}`);
}

export function checkNodeName(name: unknown): string | number {
  if (typeof name === "string" || Number.isInteger(name)) return name as string | number;
  return refuse(`a node is given by its name or its index, not by ${describe(name)}`);
}

export function checkSeed(seed: unknown): bigint {
  return BigInt(checkInteger(seed, Number.NEGATIVE_INFINITY, "the seed"));
}

export function checkShape(shape: unknown, what: string): number[] {
  if (!Array.isArray(shape)) refuse(`${what} must be an array of sizes, but is ${describe(shape)}`);
  return Array.from(shape, (extent) => checkInteger(extent, 0, `each size in ${what}`));
}

export function listOf<T>(items: T | readonly T[] | undefined): readonly T[] {
  if (items === undefined) return [];
  return Array.isArray(items) ? items : [items as T];
}
