// Finds the parameter of each tensor in a record, and gives the tensor that parameter's type.

import { RelayScopeError } from "../errors.js";
import type { NativeModel, NativeRecord } from "../native.js";
import type { Owned } from "../owned.js";
import type { PortInfo } from "../types.js";
import { listSome } from "../words.js";
import { convertEntries } from "./converting.js";
import { fittedType, isTensorType, type TensorType } from "./fitting.js";
import type { Parameter } from "./native.js";

export type Rename = Map<string, string>;

export interface PlacedEntry {
  key: string;
  /** What it answers to without `rename`; `null` if it is left out, or has lost its name to another. */
  name: string | null;
  parameter: string | null;
}

export interface Placing {
  /** In the record's order. */
  entries: PlacedEntry[];
  /** The tensors that no parameter took, under their keys. */
  unused: PortInfo[];
  /** What was converted or guessed. */
  notes: string[];
}

export interface Offer extends Placing {
  record: NativeRecord;
}

export interface PlacingOptions {
  rename: Rename;
  /** The keys of bare data, which has no type but its parameter's. */
  bare?: ReadonlySet<string>;
  /** Leaves the tensors as they are, and goes by their names alone. */
  exact?: boolean;
}

/** What np.savez calls the arrays that are given no name. */
export const POSITIONAL = /^arr_\d+$/;

/** A model is run many times on the same names, and the core indexes all its parameters to find one. */
const found = new WeakMap<NativeModel, Map<string, Parameter>>();

export function parametersNamed(
  { engine, handle }: Owned<NativeModel>,
  names: readonly string[],
): (Parameter | null)[] {
  const known = found.get(handle) ?? new Map<string, Parameter>();
  found.set(handle, known);
  // The empty name leaves a tensor out, but the core would take it for "v", which the printer puts before a name.
  const sought = names.filter((name) => name !== "" && !known.has(name));
  const parameters = sought.length > 0 ? engine.take(engine.native.parametersNamed(handle, sought)) : [];
  for (const [index, parameter] of parameters.entries()) if (parameter) known.set(sought[index], parameter);
  return names.map((name) => known.get(name) ?? null);
}

/** The one free parameter that a tensor without a name fits. */
function guessParameter(key: string, type: TensorType, free: PortInfo[]): string | undefined {
  const fitting = free.filter((port) => fittedType(type, port)).map(({ name }) => name);
  if (fitting.length <= 1) return fitting[0];
  throw new RelayScopeError(
    "binding",
    `"${key}" was saved without a name, and could be ${listSome(fitting)}; ` +
      `say which with rename, or save it as np.savez(file, ${fitting[0]}=...)`,
  );
}

export function placeRecord(model: Owned<NativeModel>, record: NativeRecord, options: PlacingOptions): Placing {
  const { engine, handle } = model;
  const [keys, types] = [engine.take(record.keys()), engine.take(engine.native.entryTypes(record))];
  const rename = new Map(options.rename);
  const findTargets = () =>
    parametersNamed(
      model,
      keys.map((key) => rename.get(key) ?? key),
    ).map((target, index) => (rename.get(keys[index]) === "" ? null : target));
  let named = findTargets();

  const notes: string[] = [];
  const nameless = [...keys.keys()].filter((i) => !named[i] && !rename.has(keys[i]) && POSITIONAL.test(keys[i]));
  if (nameless.length > 0 && !options.exact) {
    const taken = new Set(named.map((target) => target?.name));
    const free = engine.take(handle.inputs()).filter(({ name }) => !taken.has(name));
    for (const [key, type] of nameless.map((index) => [keys[index], types[index]] as const)) {
      const name = isTensorType(type) ? guessParameter(key, type, free) : undefined;
      if (name === undefined) continue;
      rename.set(key, name);
      notes.push(`"${key}" was bound to ${name}, the only parameter without a value that it fits`);
    }
    named = findTargets();
  }

  // A renamed tensor takes its parameter from the one that has the name.
  const claimed = new Set(named.filter((_, index) => rename.has(keys[index])).map((target) => target?.name));
  const targets = named.map((target, index) => (rename.has(keys[index]) || !claimed.has(target?.name) ? target : null));
  const declared = targets.map((target) => (target?.isDeclared ? target : null));
  if (!options.exact) notes.push(...convertEntries(engine, record, declared));
  const parameters = engine.take(handle.match(record, [...rename]));

  const unused: PortInfo[] = [];
  const entries = keys.map((key, index): PlacedEntry => {
    const parameter = parameters[index];
    if (rename.has(key)) return { key, name: parameter, parameter };
    if (parameter !== null) return { key, name: key, parameter };
    if (named[index]) notes.push(`"${key}" went unused, since rename gives its parameter another tensor`);
    else unused.push({ name: key, ...(options.bare?.has(key) ? { dtype: null, shape: null } : types[index]) });
    return { key, name: named[index] ? null : key, parameter };
  });
  return { entries, unused, notes };
}
