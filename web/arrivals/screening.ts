// Tries files of tensors on a model, so that one which is of no use takes nothing away.
import type { FileEntry, Scene, SceneFile } from "relayscope";
import { fittedType } from "../../common/basics.js";
import { tryBinding } from "../inputs/trial.js";
import { isArrayName, isRawName } from "../logic/files.js";
import type { Batch } from "./batch.js";
import type { Survey } from "./calls.js";

type Trial = NonNullable<Awaited<ReturnType<typeof tryBinding>>>;

export interface Screening {
  scene: Scene;
  /** Nothing, if the model does not load. */
  survey: Survey | undefined;
  /** Whether the files came with the model. */
  isNew: boolean;
  /** Those that merely lay in an ONNX model's folder, as the checkpoint that it was exported from does. */
  bystanders: Set<string>;
}

/** Without a model to bind to, this still shows whether a file can be read. */
const standIn = "def @main() { () }";

/** A file takes the place of any of its name, and of its parameter too if that was given one. */
export function withFiles(old: SceneFile[], added: SceneFile[]): SceneFile[] {
  const names = new Set(added.map(({ name }) => name));
  const placed = (file: SceneFile) => {
    const replaced = old.filter(({ name, parameter }) => name === file.name && parameter !== undefined);
    return replaced.length > 0 ? replaced.map(({ parameter }) => ({ ...file, parameter })) : [file];
  };
  return [...old.filter(({ name }) => !names.has(name)), ...added.flatMap(placed)];
}

function entriesOf({ bindings, unused, problems }: Trial, { name }: SceneFile) {
  const isOwn = ({ file }: { file: string }) => file === name;
  return { bound: bindings.filter(isOwn), unused: unused.filter(isOwn), problem: problems.find(isOwn)?.message };
}

/** Whether its tensors are named after nodes, as in a reproducer's expected.npz. */
function holdsResults({ survey, isNew }: Screening, trial: Trial, file: SceneFile): boolean {
  if (!survey) return false;
  const { bound, unused } = entriesOf(trial, file);
  const { nodes } = survey;
  // A key may end in the field of a tuple, or begin with what PyTorch wrapped the network in.
  const readingsOf = (key: string) => [
    key,
    key.replace(/(\.\d+)+$/, ""),
    key.replace(/^((module|model|_orig_mod)\.)+/, ""),
  ];
  const isResult = ({ key, isSingle }: FileEntry) => !isSingle && readingsOf(key).some((name) => nodes.has(name));
  const results = unused.filter(isResult).length;
  return results > 0 && bound.length <= (isNew ? results : 0);
}

function refusalOf({ scene, survey, bystanders }: Screening, trial: Trial, file: SceneFile): string | undefined {
  const { bound, unused, problem } = entriesOf(trial, file);
  if (bound.length + unused.length === 0) return survey || !isRawName(file.name) ? problem : undefined;
  const isJson = /\.json$/i.test(file.name) && !unused[0]?.isSingle;
  if (!survey) return isJson ? "there is no model here that it gives values to" : undefined;

  const isForInput = bound.some(({ parameter }) => survey.inputs.some(({ name }) => name === parameter));
  if (bystanders.has(file.name) && !isForInput && !unused[0]?.isSingle && !isJson)
    return "the model has its own weights; drop the file by itself to replace them";
  if (bound.length > 0) return undefined;

  // What binds nothing is kept only for the menu that maps names by hand.
  const parameters = [...survey.inputs, ...survey.held];
  // A named scalar is a setting or a counter as a rule, though it would fit any input with open axes.
  const fits = (entry: FileEntry) =>
    (entry.isSingle || entry.shape.length > 0) && parameters.some((parameter) => fittedType(entry, parameter));
  const given = new Set(trial.bindings.map(({ parameter }) => parameter));
  const wasForLastInput = unused[0].isSingle && survey.inputs.filter(({ name }) => !given.has(name)).length === 1;
  const isMisfit = trial.misfits.some((one) => one.file === file.name) || (wasForLastInput && problem !== undefined);
  if (isJson && !isMisfit && !unused.every(fits)) return "none of its keys is the name of a parameter";
  const displaces = scene.files.some(({ name, sha256 }) => name === file.name && sha256 !== file.sha256);
  if (!displaces && !isMisfit && unused.some(fits)) return undefined;
  const [{ dtype, shape, isSingle }] = unused;
  const unplaced = isSingle
    ? `no parameter takes its ${dtype} tensor of shape (${shape.join(", ")})`
    : "no parameter has the name of any of its tensors";
  return problem ?? unplaced;
}

/** The scene's files and inputs with those of `added` that are of use, and apart from them those that hold results. */
export async function screen(batch: Batch, screening: Screening, added: SceneFile[]) {
  const { scene, survey } = screening;
  const results: SceneFile[] = [];
  let kept = added;
  let replaced: string[] = [];
  // Taking a file out can change what the others bind to.
  while (kept.length > 0) {
    batch.signal.throwIfAborted();
    const changes = survey
      ? { files: withFiles(scene.files, kept) }
      : { model: standIn, module: undefined, files: kept };
    const trial = await tryBinding(batch.store, { module: undefined, tvm: undefined, ...scene, ...changes });
    if (!trial) throw new Error("The files could not be tried on the model. They may be too large for the memory.");
    const tried = kept;
    kept = tried.filter((file) => {
      if (holdsResults(screening, trial, file)) return !results.push(file);
      const refusal = refusalOf(screening, trial, file);
      if (refusal !== undefined) batch.refuse(file, refusal);
      return refusal === undefined;
    });
    if (kept.length < tried.length) continue;
    // An array takes the place of what was drawn or typed, which a file of weights does not.
    const arrays = new Set(kept.map(({ name }) => name));
    const isArray = ({ file, isSingle }: FileEntry) => arrays.has(file) && (isSingle || isArrayName(file));
    replaced = trial.bindings.filter(isArray).map(({ parameter }) => parameter);
    break;
  }
  const inputs = Object.fromEntries(Object.entries(scene.inputs).filter(([name]) => !replaced.includes(name)));
  return { kept, results, inputs };
}
