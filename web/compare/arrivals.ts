// Tells which of the files that a user drops or picks are a reference, and makes them the scene's.
import type { SceneFile, SceneReference } from "relayscope";
import { findSpelling, isReferenceFile, placeOfTestFile } from "../../common/basics.js";
import type { Batch, Plan } from "../arrivals/batch.js";
import type { Survey } from "../arrivals/calls.js";
import { onlyTensors, sortByKind, takeExternalData } from "../arrivals/sorting.js";
import { type Arrival, baseName, folderOf, isArrayName, isInFolder, stemOf } from "../logic/files.js";
import { newScene } from "../logic/scenes.js";
import type { Store } from "../logic/store.js";

export const comparingView = { drawer: "compare", "graph.colour": "error" };

/** Only a debug executor writes this, so files that come with it can only be meant as a reference. */
export const isDump = (files: { name: string }[]): boolean =>
  files.some(({ name }) => /graph_dump[^/]*\.json$/i.test(name));

/** The files of a debug executor's dump, and the others. Its trace of times is in neither. */
export function takeDump(arrivals: Arrival[]): { dump: Arrival[]; rest: Arrival[] } {
  const graphs = arrivals.filter((one) => isDump([one]));
  if (graphs.length === 0) return { dump: [], rest: arrivals };
  const beside = arrivals.filter(
    (one) => /\.params$/i.test(one.name) && folderOf(one.name) === folderOf(graphs[0].name),
  );
  const named = arrivals.filter(({ name }) => /output_tensors[^/]*\.params$/i.test(name));
  const dump = [...graphs, ...(named.length > 0 ? named : beside)];
  return {
    dump,
    rest: arrivals.filter((one) => !dump.includes(one) && !/execution_trace[^/]*\.json$/i.test(one.name)),
  };
}

const isCalledExpected = (name: string) => /^(expected|reference|golden)([ _-]?output)?\.npy$/i.test(baseName(name));

/**
 * Of the files of one tensor that come with a model, those that are named after its nodes or outputs. One such file in a
 * folder of its own speaks for the others there.
 */
export function resultsAmong(arrivals: Arrival[], survey: Survey, modelPath: string): Arrival[] {
  const parameters = [...survey.inputs, ...survey.held].map(({ name }) => name);
  const { nodes } = survey;
  const plain = (name: string) => name.replace(/[^a-z\d]+/gi, "_").replace(/^_/, "");
  const plainNodes = new Set([...nodes].map(plain));
  const home = folderOf(modelPath);
  const stepsOf = ({ name }: Arrival) => stemOf(name.startsWith(home) ? name.slice(home.length) : name).split("/");
  const isResult = (one: Arrival) => {
    const steps = stepsOf(one);
    if (placeOfTestFile(one.name)?.among === "outputs" || isCalledExpected(one.name)) return true;
    // By itself, 7.npy is more likely a sample than the node %7.
    if (steps.length === 1) return nodes.has(steps[0]);
    return steps.some((_, start) => plainNodes.has(plain(steps.slice(start).join("/"))));
  };
  const arrays = arrivals.filter(
    (one) =>
      isArrayName(one.name) && isReferenceFile(one.name) && !findSpelling(stemOf(baseName(one.name)), parameters),
  );
  const groupOf = (one: Arrival) => (stepsOf(one).length > 1 ? stepsOf(one)[0] : one);
  const groups = new Set(arrays.filter(isResult).map(groupOf));
  // The inputs of ONNX's test data go by their places, which the reference knows.
  return arrays.filter((one) => groups.has(groupOf(one)) || (groups.size > 0 && placeOfTestFile(one.name)));
}

/** A reproducer of a difference has this side's result as expected.npz, and the other side's as reference.npz. */
export function referenceOf(files: SceneFile[], survey: Survey | undefined): SceneReference {
  const hasOtherSide = files.some(({ name }) => /^reference\b.*\.npz$/.test(baseName(name)));
  const used = files.filter(({ name }) => !(hasOtherSide && /^expected\b.*\.npz$/.test(baseName(name))));
  const unnamed = used.find(({ name }) => isCalledExpected(name));
  const rename = unnamed && survey?.outputs.length === 1 ? { [stemOf(unnamed.name)]: survey.outputs[0] } : {};
  return { files: used, rename };
}

/** The tolerances outlast the reference that they were set for. */
export function withTolerances(store: Store, reference: SceneReference): SceneReference {
  const { rtol, atol, steps, isolate } = store.scene.value.reference ?? {};
  return { ...reference, rtol, atol, steps, isolate };
}

export function comparingWith(store: Store, reference: SceneReference): Plan {
  return {
    apply() {
      store.setReference(withTolerances(store, reference));
      store.setView(comparingView);
    },
  };
}

/** Those that are read as one of several. Of JSON that is only Polygraphy's, which is told without its name. */
async function readAmongOthers(batch: Batch, arrivals: Arrival[]): Promise<Set<Blob>> {
  const read = new Set<Blob>();
  const holdsTensors = async (contents: Blob) =>
    (await batch.ask("identify", { name: "", contents })).kind === "tensors";
  for (const { name, contents } of arrivals) {
    if (isReferenceFile(name) || (/\.json$/i.test(name) && (await holdsTensors(contents)))) read.add(contents);
  }
  return read;
}

/** On generated inputs every node would differ, so a parameter without a value takes the one that the files hold. */
async function comparingWithFiles(batch: Batch, files: SceneFile[]): Promise<Plan> {
  const { store } = batch;
  const reference = referenceOf(files, undefined);
  const lacksValues = store.runs.items.value.some(({ generated }) => generated);
  const held = lacksValues ? await batch.ask("referenceInputs", batch.about({ ...store.scene.value, reference })) : {};
  if (Object.keys(held).length === 0) return comparingWith(store, reference);
  return {
    apply() {
      const { inputs, view } = store.scene.value;
      store.change({
        inputs: { ...held, ...inputs },
        reference: withTolerances(store, reference),
        view: { ...view, ...comparingView },
      });
    },
  };
}

/** For files that can only be meant as a reference. */
export async function planReference(batch: Batch, arrivals: Arrival[]): Promise<Plan> {
  const { store } = batch;
  const { dump } = takeDump(arrivals);
  if (dump.length > 0) return comparingWithFiles(batch, await batch.cacheAll(dump));
  const read = await readAmongOthers(batch, arrivals);
  // A folder of tensors may have a log or a copy of the model in it.
  const inFolders = arrivals.filter((one) => isInFolder(one) && read.has(one.contents));
  const loose = await sortByKind(
    batch,
    arrivals.filter((one) => !isInFolder(one)),
  );
  const [second, third] = loose.filter(({ kind }) => kind === "model");
  if (third) throw new Error(`Compare with one model at a time, not ${second.name} and ${third.name}.`);
  if (second) {
    const model = await batch.model(second);
    const others = [
      ...loose.filter((one) => one !== second),
      ...(await sortByKind(batch, arrivals.filter(isInFolder))),
    ];
    const { external, rest } = await takeExternalData(batch, newScene({ model }), others);
    const files = [...external, ...(await batch.cacheAll(onlyTensors(batch, rest)))];
    return comparingWith(store, { model, files, rename: {} });
  }
  const wanted = "a model, a debug dump, or a .npz, .params, .safetensors, .npy, .bin, .pb or .csv file";
  const tensors = onlyTensors(batch, loose).filter((one) => {
    const isRead = arrivals.length === 1 || read.has(one.contents);
    if (!isRead) batch.refuse(one, "a reference of this kind must be given by itself");
    return isRead;
  });
  const files = await batch.cacheAll([...inFolders, ...tensors]);
  if (files.length > 0) return comparingWithFiles(batch, files);
  for (const one of arrivals.filter(isInFolder)) batch.refuse(one, `it is not ${wanted}`);
  return {};
}
