// Makes the files that a user drops or picks the scene's reference.
import { isReferenceFile } from "relayscope";
import { type Arrival, isModelFile, readText, supplyMissing } from "../logic/files.js";
import type { Store } from "../logic/store.js";

/** Only a debug executor writes this, so files that come with it can only be meant as a reference. */
export const isDump = (files: { name: string }[]): boolean =>
  files.some(({ name }) => /graph_dump[^/]*\.json$/i.test(name));

export async function openReference(store: Store, arrivals: Arrival[]): Promise<void> {
  if ((await supplyMissing(store, arrivals)).length < arrivals.length) return;
  const cache = ({ name, contents }: Arrival) => store.addFile(name, contents);
  // A folder of tensors may have a log or a copy of the model in it.
  const isInFolder = ({ name }: Arrival) => name.includes("/");
  const models = isDump(arrivals) ? [] : arrivals.filter((one) => isModelFile(one) && !isInFolder(one));
  if (models.length > 1) throw new Error("Compare with one model at a time.");
  const [model] = models;
  const isWanted = (one: Arrival) => one !== model && (model || arrivals.length === 1 || isReferenceFile(one.name));
  const files = await Promise.all(arrivals.filter(isWanted).map(cache));
  if (!model && files.length === 0) {
    throw new Error(
      "None of those files is a model, a debug dump, or a .npz, .params, .safetensors, .npy, .bin, .pb or .csv file.",
    );
  }
  const { rtol, atol, steps, isolate } = store.scene.value.reference ?? {};
  const source = model && ((await readText(model)) ?? (await cache(model)));
  store.setReference({ model: source, files, rename: {}, rtol, atol, steps, isolate });
  store.setView({ drawer: "compare", "graph.colour": "error" });
}
