// A tensor that names a parameter and does not fit it. Generated values in its place would pass for the real ones.

import { RelayScopeError } from "../api/errors.js";
import type { Model } from "../api/model.js";
import type { Scene } from "../api/scene.js";
import { listSome } from "../api/words.js";
import type { BoundScene, Misfit } from "./bound.js";

const MOST_EXPLAINED = 3;

export const describeMisfit = ({ file, key, message }: Misfit): string => `"${key}" in ${file} is not used: ${message}`;

/** Those whose parameters are left without a value, and must not be generated. */
export function unsettledMisfits({ inputs, generate = [] }: Scene, { model, misfits }: BoundScene): Misfit[] {
  if (misfits.length === 0) return [];
  const unbound = new Set(model.inputs.map(({ name }) => name));
  return misfits.filter(
    ({ parameter }) => unbound.has(parameter) && !Object.hasOwn(inputs, parameter) && !generate.includes(parameter),
  );
}

export function lackError(misfits: Misfit[]): RelayScopeError {
  const names = [...new Set(misfits.map(({ parameter }) => parameter))];
  const reasons = misfits.slice(0, MOST_EXPLAINED).map((misfit) => `${describeMisfit(misfit)}.`);
  const [has, it] = names.length === 1 ? ["has", "it"] : ["have", "them"];
  return new RelayScopeError(
    "missing-value",
    `${listSome(names, 6)} ${has} no value, so what depends on ${it} is not run. ${reasons.join(" ")} ` +
      `Give a file that fits, map another tensor to ${it}, set ${it}, or choose to generate ${it}.`,
  );
}

/** What can be run without these parameters, if the scene asks for more than that. */
export function runnablePart(model: Model, until: string[], lacking: Set<string>): string[] | undefined {
  if (lacking.size === 0) return undefined;
  const blocked = new Set(lacking);
  // A parent comes after what lies in it.
  for (const { name, aliases, inputs, parent } of model.nodes) {
    if (!blocked.has(name) && !inputs.some((input) => blocked.has(input))) continue;
    for (const known of [name, ...aliases, parent ?? name]) blocked.add(known);
  }
  if (until.length > 0 ? !until.some((name) => blocked.has(name)) : blocked.size === lacking.size) return undefined;
  const outer = model.nodes.filter(({ parent, dtype }) => parent === null && dtype !== null);
  const typed = model.inputs.filter(({ dtype }) => dtype !== null);
  const rest = [...typed, ...outer].map(({ name }) => name).filter((name) => !blocked.has(name));
  // A run must have some result.
  return rest.length > 0 ? rest : Object.keys(model.params).slice(0, 1);
}
