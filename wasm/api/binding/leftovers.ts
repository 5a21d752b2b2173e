// Stops where a tensor that matched nothing may be a misspelt one, whose parameter would take another value.

import { RelayScopeError } from "../errors.js";
import type { NativeModel } from "../native.js";
import type { Owned } from "../owned.js";
import type { PortInfo, TypeInfo } from "../types.js";
import { listSome } from "../words.js";
import { fittedType, isTensorType, mayBeFor } from "./fitting.js";
import type { Parameter } from "./native.js";
import { type Placing, parametersNamed } from "./placing.js";

const MOST_EXPLAINED = 6;
/** Each is compared with every parameter's name. */
const MOST_SPELLED = 32;

/** The type of the node or parameter of that name, if there is one. */
export function typeNamed({ engine, handle }: Owned<NativeModel>, name: string): TypeInfo | undefined {
  try {
    return engine.take(handle.nodeType(name));
  } catch (error) {
    if (error instanceof RelayScopeError && error.code === "name") return undefined;
    throw error;
  }
}

/** Inputs are often saved with the results that they gave, which are nobody's misspelling. */
export function isNodeValue(model: Owned<NativeModel>, leftover: PortInfo): boolean {
  const type = typeNamed(model, leftover.name);
  return Boolean(type?.dtype && isTensorType(leftover) && fittedType(leftover, type));
}

/** The names of the parameters that a leftover fits. Those of one type are looked for once. */
function fitFinder(parameters: PortInfo[]): (leftover: PortInfo) => string[] {
  const found = new Map<string, string[]>();
  return (leftover) => {
    const type = `${leftover.dtype} ${leftover.shape}`;
    const names = found.get(type) ?? parameters.filter((one) => mayBeFor(leftover, one)).map(({ name }) => name);
    found.set(type, names);
    return names;
  };
}

function nearest({ engine }: Owned<NativeModel>, key: string, names: string[]): string[] {
  return engine.take(engine.native.nearestNames(key, names));
}

/** Each suspect comes with the parameters that it may be meant for. */
function refuseSuspects(model: Owned<NativeModel>, suspects: [string, string[]][], fate: string): void {
  if (suspects.length === 0) return;
  const clauses = suspects.slice(0, MOST_EXPLAINED).map(([key, names]) => {
    if (names.length === 0) return `"${key}" matches no parameter, and so replaces nothing`;
    const near = nearest(model, key, names);
    return `"${key}" matches no parameter, and may be meant for ${listSome(near.length > 0 ? near : names, 4)}, which ${fate}`;
  });
  const others = suspects.slice(MOST_EXPLAINED).map(([key]) => key);
  if (others.length > 0) clauses.push(`likewise ${listSome(others)}`);
  throw new RelayScopeError("binding", `${clauses.join("; ")}. Say with rename where each belongs, or leave it out`);
}

export function checkBeforeGenerating(
  model: Owned<NativeModel>,
  leftovers: PortInfo[],
  generated: () => string[],
): void {
  if (leftovers.length === 0) return;
  const fitting = fitFinder(parametersNamed(model, generated()) as Parameter[]);
  const suspects = leftovers.map((leftover): [string, string[]] => [leftover.name, fitting(leftover)]);
  refuseSuspects(
    model,
    suspects.filter(([, names]) => names.length > 0),
    "would be generated",
  );
}

const hasMoreAxes = (leftover: PortInfo, parameter: PortInfo) =>
  Boolean(leftover.shape && parameter.shape && leftover.shape.length > parameter.shape.length);

/** A few letters, or a prefix. A word such as "output" is near every name that has it, but is meant for none. */
const mayBeSlipFor = (key: string, name: string) =>
  Math.abs(key.length - name.length) <= 3 || name.endsWith(key) || key.endsWith(name);

/** Weights come with spare tensors and in shards, so `bind` needs more evidence of a mistake than a run's inputs do. */
export function checkOverrides(model: Owned<NativeModel>, { entries, unused }: Placing, call: "bind" | "run"): void {
  if (unused.length === 0) return;
  const given = new Set(entries.map(({ parameter }) => parameter));
  const bound = model.engine.take(model.handle.boundParameters()).map(({ name }) => name);
  const kept = bound.filter((name) => !given.has(name));
  const overrides = kept.length < bound.length;
  const fitting = fitFinder(parametersNamed(model, kept) as Parameter[]);
  const suspects = unused.flatMap((leftover, index): [string, string[]][] => {
    const near = (names: string[]) => (index < MOST_SPELLED ? nearest(model, leftover.name, names) : []);
    const fits = fitting(leftover);
    if (call === "bind") return fits.length > 0 && (overrides || near(fits).length > 0) ? [[leftover.name, fits]] : [];
    // An expected result would fit the last bias, but for its batch axis.
    const ports = parametersNamed(model, fits) as Parameter[];
    const likely = ports.filter((port) => !hasMoreAxes(leftover, port)).map(({ name }) => name);
    const meant = likely.length > 0 ? likely : near(kept.filter((name) => mayBeSlipFor(leftover.name, name)));
    return meant.length > 0 || overrides ? [[leftover.name, meant]] : [];
  });
  refuseSuspects(model, suspects, "would keep its old value");
}
