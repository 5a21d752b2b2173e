// Tries files before they take the place of a value, so that one which is refused costs the user nothing.
import type { Scene } from "relayscope";
import type { Store } from "../logic/store.js";
import type { Bindings } from "../protocol.js";

/** What the scene would bind with these changes. Nothing if its model does not load, or a file is missing. */
export function tryBinding(store: Store, changes: Partial<Scene>): Promise<Bindings | undefined> {
  const scene = { ...store.scene.value, ...changes, reference: undefined };
  return store.engine.call("bind", store.files.about(scene)).catch(() => undefined);
}

/** Makes the change if the parameter then has its value from that file, and otherwise throws why it would not. */
export async function giveFromFile(
  store: Store,
  parameter: string,
  file: string,
  change: (scene: Scene) => Partial<Scene>,
): Promise<void> {
  const opening = store.openings.value;
  const trial = await tryBinding(store, change(store.scene.value));
  if (opening !== store.openings.value) return;
  if (trial?.bindings.some((binding) => binding.parameter === parameter && binding.file === file))
    return store.change(change(store.scene.value));
  const refusal =
    trial?.misfits.findLast((misfit) => misfit.file === file && misfit.parameter === parameter) ??
    trial?.problems.findLast((problem) => problem.file === file);
  const reason = refusal?.message ?? (trial ? `another file gives ${parameter} its value` : "the model does not load");
  throw new Error(`${file} is not used, and ${parameter} stays as it was: ${reason}`);
}
