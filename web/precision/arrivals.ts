// Tells a converted model from inputs, among the files that are given to the Precision tab.
import { batch as atOnce } from "@preact/signals";
import { Batch } from "../arrivals/batch.js";
import { isLitter, modelsAmong, type Sorted, sortByKind, takeExternalData } from "../arrivals/sorting.js";
import { type Arrival, isArrayName, isImage, isInFolder } from "../logic/files.js";
import { newScene } from "../logic/scenes.js";
import type { Store } from "../logic/store.js";
import { choosingOf } from "./choosing.js";

/** There may be thousands of inputs, which are not opened until they are needed. */
const mayBeModel = (one: Arrival) => !(isInFolder(one) || isImage(one) || isArrayName(one.name));

async function take(store: Store, arrivals: Arrival[], wantsModel: boolean): Promise<void> {
  const opening = store.openings.value;
  const batch = new Batch(store, new AbortController().signal);
  const sorted = await sortByKind(batch, wantsModel ? arrivals : arrivals.filter(mayBeModel));
  const [found, second] = modelsAmong(sorted).filter(({ kind }) => kind === "model");
  if (second) throw new Error(`Give one converted model, not ${found.name} and ${second.name}.`);
  if (!found && wantsModel) throw new Error(`${arrivals[0].name} is not a model.`);
  const model = found && (await batch.model(found));
  const others = arrivals.flatMap((one): Sorted[] => (one.name === found?.name ? [] : [{ ...one, kind: "tensors" }]));
  const { external, rest } = await takeExternalData(batch, newScene({ model: model ?? "" }), others);
  if (opening !== store.openings.value) return;
  const choosing = choosingOf(store);
  atOnce(() => {
    if (rest.length > 0) choosing.samples.value = rest;
    if (!found) return;
    choosing.other.value = newScene({ model, files: external });
    store.setView({ "precision.target": "other" });
  });
}

/** A model among them is the converted one, and the rest are inputs. */
export async function receiveForPrecision(store: Store, given: Arrival[] | Promise<Arrival[]>, wantsModel = false) {
  try {
    const arrivals = (await given).filter((one) => !isLitter(one));
    if (arrivals.length === 0) throw new Error("There are no files in that folder.");
    await take(store, arrivals, wantsModel);
  } catch (error) {
    choosingOf(store).setback.value = { message: (error as Error).message, isFailure: true };
  }
}
