// Which scenes give their token ids companions.

import { type Companions, companionsOf } from "../api/binding/companions.js";
import { isTokenIds } from "../api/binding/token-names.js";
import type { Scene } from "../api/scene.js";
import type { BoundScene } from "./bound.js";
import { hasTokenIds } from "./versions.js";

export type Bound = Pick<BoundScene, "model"> & { bindings: { file: string; parameter: string }[] };

/** Whether it gives token ids, and not as version 1 did, whose companions were generated. */
export function wantsCompanions(scene: Scene, { bindings }: Bound): boolean {
  if (hasTokenIds(scene)) return !scene.fillCompanions;
  const converted = new Set(scene.files.filter(({ convert }) => convert).map(({ name }) => name));
  return bindings.some(({ file, parameter }) => converted.has(file) && isTokenIds(parameter));
}

/** `lacking` are the parameters of misfits, which wait for the user. */
export function companionsFor(scene: Scene, bound: Bound, lacking: string[] = []): Companions {
  if (!wantsCompanions(scene, bound)) return { inputs: {}, companions: [], warnings: [] };
  return companionsOf(bound.model, scene.inputs, { except: [...lacking, ...(scene.generate ?? [])] });
}
