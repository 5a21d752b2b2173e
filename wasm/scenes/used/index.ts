// The one rule of what is shared: the part of a scene that its run uses. docs/links.md has each case.

import { typeNamed } from "../../api/binding/leftovers.js";
import { parametersNamed } from "../../api/binding/placing.js";
import { RelayScopeError } from "../../api/errors.js";
import type { Model } from "../../api/model.js";
import type { Scene, SceneReference } from "../../api/scene.js";
import { listSome } from "../../api/words.js";
import type { BoundScene, SceneFileReader } from "../bound.js";
import { bindScene, secondSceneOf } from "../files.js";
import { PAGE_LIMIT } from "../limits.js";
import { filesOf, mapFiles } from "../listing.js";
import { unsettledMisfits } from "../misfits.js";
import type { SceneRun } from "../runner.js";
import { withPlainAddress } from "./addresses.js";
import { usedFiles, usedRenames } from "./files.js";
import { type Leftovers, usedReference } from "./reference.js";
import { type LeftOut, Sifting } from "./sifting.js";
import { usedSource } from "./source.js";
import { usedView } from "./view.js";

export type { LeftOut };

export interface UsedPartOptions {
  /** The scene's run, if it succeeded. Without it the model is loaded and bound, and nothing is run. */
  run?: SceneRun;
  /** That run's comparison. Without it the reference was not used. */
  comparison?: Leftovers;
  /** The hashes of the files that `readFile` cannot give. */
  missing?: readonly string[];
  /** No `part` of more bytes is made; by default, what a page holds. */
  largest?: number;
}

export interface UsedPart {
  scene: Scene;
  leftOut: LeftOut[];
  /** What could not be sifted, and so goes as it is. */
  warnings: string[];
}

/** `bound` is undefined if the model does not load. */
async function withBound<T>(scene: Scene, { open }: Sifting, body: (bound?: BoundScene) => Promise<T>): Promise<T> {
  const bound = await bindScene(scene, open).catch((error) => {
    if (error instanceof RelayScopeError && !["memory", "engine"].includes(error.code)) return undefined;
    throw error;
  });
  try {
    return await body(bound);
  } finally {
    bound?.model.dispose();
  }
}

/** `given` are the parameters whose values are typed. */
async function usedSide(side: Scene, bound: BoundScene | undefined, given: Set<string>, sifting: Sifting) {
  const source = await usedSource(side, sifting);
  const offered = bound ? [...bound.bindings, ...unsettledMisfits(side, bound)] : [];
  const taken = offered.filter(({ parameter }) => !given.has(parameter));
  const files = await usedFiles(side, bound, taken, sifting);
  const keys = new Set(taken.map(({ key }) => key));
  return { ...source, files, rename: bound ? usedRenames(side.rename, keys, bound.model) : {} };
}

const has = (model: Model | undefined, name: string) =>
  model !== undefined && typeNamed(model.owned, name) !== undefined;

async function usedRun(scene: Scene, bound: BoundScene | undefined, run: SceneRun | undefined, sifting: Sifting) {
  const typed = Object.entries(scene.inputs);
  const ports = bound ? parametersNamed(bound.model.owned, Object.keys(scene.inputs)) : [];
  const given = new Set(ports.flatMap((port) => port?.name ?? []));
  const lacking = bound ? "the model has no such parameter" : "the model does not load";
  for (const [index, [name]] of typed.entries()) if (!ports[index]) sifting.leave(`the values of ${name}`, lacking);

  // Without a run, nothing is known of a later stage's names.
  const isUnknown = !run && bound !== undefined && scene.stage !== undefined && scene.stage.pass !== "source";
  const edits = scene.edits.filter((edit) => {
    const isUsed = run ? (run.original ?? run.trace).has(edit.node) : isUnknown || has(bound?.model, edit.node);
    if (!isUsed) sifting.leave(`the edit of ${edit.node}`, "the run does not have that node");
    return isUsed;
  });
  const models = [bound?.model, run?.model].filter((model) => model !== undefined);
  const { selection } = scene;
  return {
    ...(await usedSide(scene, bound, given, sifting)),
    inputs: Object.fromEntries(typed.filter((_, index) => ports[index])),
    generate: scene.generate?.filter((name) => has(bound?.model, name)),
    until: bound ? scene.until : [],
    edits,
    selection: selection !== undefined && models.some((model) => has(model, selection)) ? selection : undefined,
    view: usedView(scene.view, models),
  };
}

/** Its weights go by the scene's own `rename`, so the pairs that they need come with it. */
function usedSecondModel(scene: Scene, reference: SceneReference & Pick<Scene, "model">, sifting: Sifting) {
  const second = secondSceneOf(scene, reference.model, reference);
  return withBound(second, sifting, async (bound) => {
    const { module: _, rename, ...side } = await usedSide(second, bound, new Set(), sifting);
    const pairs = Object.entries(reference.rename).filter(([name]) => has(bound?.model, name));
    return { reference: { ...reference, ...side, rename: Object.fromEntries(pairs) }, rename };
  });
}

async function usedOtherSide(
  scene: Scene,
  { run, comparison }: UsedPartOptions,
  sifting: Sifting,
): Promise<Pick<Scene, "reference"> & Partial<Pick<Scene, "rename">>> {
  const { reference } = scene;
  if (!reference) return {};
  if (!run || !comparison) {
    sifting.leave("the reference", "nothing was compared with it");
    return { reference: undefined };
  }
  const { model } = reference;
  if (model !== undefined) return usedSecondModel(scene, { ...reference, model }, sifting);
  return { reference: await usedReference(reference, comparison, run.model, sifting) };
}

/** What a link or an exported page should hold. The run of the result gives what the scene's gave, or fails as it did. */
export async function usedPart(
  { waiting = [], ...scene }: Scene,
  readFile: SceneFileReader,
  options: UsedPartOptions = {},
): Promise<UsedPart> {
  const { run, missing = [], largest = PAGE_LIMIT } = options;
  const sifting = new Sifting(readFile, largest);
  const canSift = (holder: Scene | SceneReference | undefined) => {
    const absent = holder ? filesOf(holder).filter(({ sha256 }) => missing.includes(sha256)) : [];
    const names = listSome(absent.map(({ name }) => name));
    if (names) sifting.warnings.push(`the files could not be checked for what is unused, for want of ${names}`);
    return !names;
  };
  let used: Scene = scene;
  if (canSift({ ...scene, reference: undefined })) {
    const sift = (bound?: BoundScene) => usedRun(scene, bound, run, sifting);
    const own = await (run ? sift({ ...run, model: (run.source ?? run).model }) : withBound(scene, sifting, sift));
    const other = canSift(scene.reference) ? await usedOtherSide(scene, options, sifting) : { rename: scene.rename };
    used = { ...scene, ...own, ...other, rename: { ...own.rename, ...other.rename, ...sifting.places } };
  }
  if (waiting.length > 0) sifting.leave("the waiting edits and stops", "they are for another stage or module");
  const plain = await mapFiles(used, (file) => withPlainAddress(file, sifting));
  return { scene: plain, leftOut: sifting.leftOut, warnings: sifting.warnings };
}
