// Works out what files that are given to the page are for: a model, its values, a reference or an image.
import type { Scene, SceneReference } from "relayscope";
import { describeFolder, isReferenceFile, placeOfTestFile } from "../../common/basics.js";
import {
  comparingView,
  comparingWith,
  planReference,
  referenceOf,
  resultsAmong,
  takeDump,
  withTolerances,
} from "../compare/arrivals.js";
import { type Arrival, baseName, isInFolder } from "../logic/files.js";
import { newScene } from "../logic/scenes.js";
import type { Batch, Plan, Request } from "./batch.js";
import { screen, withFiles } from "./screening.js";
import { isLitter, modelsAmong, onlyTensors, type Sorted, sortByKind, takeExternalData } from "./sorting.js";

/** Without their folders, unless two would then have one name. */
function shortNames(arrivals: Arrival[]): (arrival: Arrival) => string {
  const counts = new Map<string, number>();
  for (const { name } of arrivals) counts.set(baseName(name), (counts.get(baseName(name)) ?? 0) + 1);
  return ({ name }) => (counts.get(baseName(name)) === 1 ? baseName(name) : name);
}

/** ONNX's test data may have several sets, and a run has one. */
function firstTestSet(batch: Batch, arrivals: Arrival[]): Arrival[] {
  const setOf = ({ name }: Arrival) => placeOfTestFile(name) && name.slice(0, -baseName(name).length);
  const [first] = arrivals.flatMap((one) => setOf(one) ?? []).sort();
  const later = new Set(arrivals.filter((one) => (setOf(one) ?? first) !== first));
  for (const one of later) batch.refuse(one, `the test data is taken from ${first}`);
  return arrivals.filter((one) => !later.has(one));
}

/** What the files give to `base`, which is the scene of `model` if one came with them. */
async function gather(batch: Batch, base: Scene, sorted: Sorted[], dump: Arrival[], model?: Arrival) {
  const { external, rest } = await takeExternalData(batch, base, sorted, model?.name);
  const scene = { ...base, files: withFiles(base.files, external) };
  const image = rest.find((one) => one.kind === "image" && !isInFolder(one));
  const others = rest.filter((one) => one !== image);
  const tensors = firstTestSet(batch, onlyTensors(batch, others));
  const survey = tensors.length > 0 ? await batch.ask("survey", batch.about(scene)) : undefined;
  const named = new Set(model && survey ? resultsAmong(tensors, survey, model.name) : []);
  const values = tensors.filter((one) => !named.has(one));
  const nameOf = shortNames(values);
  const isOnnx = model !== undefined && typeof base.model !== "string" && Boolean(survey?.held.length);
  const bystanders = new Set(isOnnx ? values.filter(isInFolder).map(nameOf) : []);
  const screening = { scene, survey, isNew: model !== undefined, bystanders };
  const { kept, results, inputs } = await screen(batch, screening, await batch.cacheAll(values, nameOf));

  const saved = [...(await batch.cacheAll([...named])), ...results];
  if (dump.length > 0) for (const file of saved) batch.refuse(file, "the dump is the reference");
  const compared = dump.length > 0 ? await batch.cacheAll(dump) : saved;
  const reference: SceneReference | undefined = compared.length > 0 ? referenceOf(compared, survey) : undefined;
  const hasFiles = external.length + kept.length > 0;
  return { files: hasFiles ? withFiles(scene.files, kept) : undefined, inputs, reference, image };
}

function askForImage({ store }: Batch, image: Arrival | undefined): void {
  if (image) store.inputRequest.value = { image: new File([image.contents], image.name) };
}

async function planModel(batch: Batch, arrival: Arrival, others: Sorted[], dump: Arrival[]): Promise<Plan> {
  const { store } = batch;
  const model = await batch.model(arrival);
  const base = newScene({ model, seed: store.scene.value.seed });
  const { files = [], reference, image } = await gather(batch, base, others, dump, arrival);
  const scene = { ...base, files, reference, view: comparingView };
  // On generated inputs, every node would differ from the reference.
  if (reference) scene.inputs = await batch.ask("referenceInputs", batch.about(scene));
  return {
    takesOver: true,
    apply() {
      const name = baseName(arrival.name);
      if (reference) void store.open(scene, { name });
      else store.replaceModel(model, files, name);
      askForImage(batch, image);
    },
  };
}

async function planAdditions(batch: Batch, { chosenFor }: Request, sorted: Sorted[], dump: Arrival[]): Promise<Plan> {
  const { store } = batch;
  const scene = store.scene.value;
  const base = { ...scene, files: scene.files.filter((file) => file !== chosenFor) };
  const { files, inputs, reference, image } = await gather(batch, base, sorted, dump);
  if (!files && !reference && !image) return {};
  return {
    apply() {
      const comparing = reference && {
        reference: withTolerances(store, reference),
        view: { ...store.scene.value.view, ...comparingView },
      };
      if (files) store.change({ files, inputs, ...comparing });
      else if (reference) comparingWith(store, reference).apply?.();
      askForImage(batch, image);
    },
  };
}

function askWhichModel(request: Request, models: Arrival[]): Plan {
  const nameOf = shortNames(models);
  const answers = models.map((model) => {
    const others = new Set(models.filter((one) => one !== model).map(({ contents }) => contents));
    const arrivals = request.arrivals.filter(({ contents }) => !others.has(contents));
    return { label: nameOf(model), request: { ...request, arrivals } };
  });
  answers.sort((a, b) => a.label.length - b.label.length || a.label.localeCompare(b.label));
  return { offer: { text: `There are ${models.length} models here. Open one model at a time:`, answers } };
}

export async function planFor(batch: Batch, request: Request): Promise<Plan> {
  const arrivals = request.arrivals.filter((one) => !isLitter(one));
  if (arrivals.length === 0) throw new Error("That folder holds no files.");
  const bundle = /^.*?\.(mlpackage|mlmodelc)(?=\/)/i.exec(arrivals[0].name)?.[0];
  if (bundle && arrivals.every(({ name }) => name.startsWith(bundle)))
    throw new Error(`${bundle} is not used: ${describeFolder(bundle)}`);
  if (request.target === "reference") return planReference(batch, arrivals);

  const { dump, rest } = takeDump(arrivals);
  const sorted = await sortByKind(batch, rest);
  const models = modelsAmong(sorted);
  if (models.length > 1) return askWhichModel(request, models);
  const [model] = models;
  const others = sorted.filter((one) => one !== model);
  if (model?.kind === "page") {
    for (const one of others) batch.refuse(one, `${model.name} holds a whole run`);
    return { takesOver: true, apply: () => void batch.store.open(model.scene, { shared: true }) };
  }
  if (model) return planModel(batch, model, others, dump);
  // A folder without a model holds another tool's tensors, unless it is a checkpoint as a model hub keeps one.
  const isCheckpoint = arrivals.some(({ name }) => baseName(name) === "config.json");
  const hasTensors = sorted.some((one) => isInFolder(one) && one.kind === "tensors" && isReferenceFile(one.name));
  const isReference = dump.length > 0 ? arrivals.every(isInFolder) : hasTensors && !isCheckpoint;
  if (!isReference) return planAdditions(batch, request, sorted, dump);
  // Its logs are passed over in silence, but not what may have been meant as a model.
  const foreign = sorted.filter((one) => one.kind === "unsupported");
  onlyTensors(batch, foreign);
  return planReference(batch, [...dump, ...sorted.filter((one) => !foreign.includes(one))]);
}
