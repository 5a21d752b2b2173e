// Makes a scene of a command line, for the subcommands that show a run in the inspector.
import {
  bindScene,
  type Comparison,
  fingerprintOf,
  type Model,
  type Scene,
  SceneComparer,
  type SceneRun,
  SceneRunner,
  usedPart,
} from "relayscope";
import { findSpelling, parameterNames } from "../common/basics.js";
import { type Arguments, CommandError, type Option } from "./command.js";
import { comparingOf, comparingOptions, renameOption } from "./comparing.js";
import { blaming, reportWarning } from "./diagnostics.js";
import { nameOf } from "./files.js";
import { inputOptions, tensorsOf } from "./inputs.js";
import { expandRanges, sourceOptions } from "./model.js";
import { withProgress } from "./progress.js";
import { checkUnmatched, inputsFrom } from "./reference.js";
import { Renames } from "./renames.js";
import { untilOption } from "./running.js";
import { readCarriedReference, readSceneModel, readSceneReference } from "./scene-files.js";
import { readSceneValues } from "./scene-values.js";
import { readCarried } from "./sharing.js";
import { pipelineOptions, sceneStageOf } from "./stages.js";
import { stderr } from "./terminal.js";
import { listSome } from "./words.js";

export const sceneOptions = {
  ...sourceOptions,
  ...inputOptions,
  ...untilOption,
  keep: { value: "NAME", repeats: true, help: "Have these nodes in the fingerprint in any case; %0..%9 is a range" },
  select: { value: "NAME", help: "The node to show first" },
  note: { value: "TEXT", help: "A note for the reader" },
  ...pipelineOptions,
  reference: { value: "PATH", repeats: true, help: "Carry what `relayscope compare` takes, and show the comparison" },
  ...comparingOptions,
  ...renameOption,
} satisfies Record<string, Option>;

async function inputsInReference(
  { reference, inputs }: Scene,
  model: Model,
  args: Arguments,
): Promise<Scene["inputs"]> {
  if (!reference || reference.model !== undefined || model.inputs.length === 0) return {};
  return inputsFrom(await readCarriedReference(reference.files), model, inputs, args);
}

/** The model, whose `bytes` these are, is loaded only if need be, so that a broken one can be opened in the editor. */
export async function readScene(args: Arguments, bytes: Uint8Array): Promise<Scene> {
  const idle = !args.has("reference") && args.anyOf(comparingOptions);
  if (idle) throw new CommandError(`--${idle} needs a --reference`);
  const [path] = args.operands;
  const source = await readSceneModel(path, bytes);
  const scene: Scene = {
    model: source.model,
    module: args.wholeNumber("module"),
    tvm: args.text("tvm"),
    files: source.files,
    rename: {},
    inputs: {},
    seed: args.wholeNumber("fill") ?? 0,
    until: args.all("until"),
    edits: [],
    selection: args.text("select"),
    view: args.has("reference") ? { drawer: "compare" } : {},
    note: args.text("note"),
  };
  const { files, inputs, rename, images, check } = await readSceneValues(args, scene);
  Object.assign(scene, { files: [...source.files, ...files], inputs, rename });
  if (args.has("reference")) scene.reference = { ...(await readSceneReference(args)), ...(await comparingOf(args)) };
  if (scene.reference?.model !== undefined) {
    scene.reference.tvm = scene.tvm;
    scene.rename = Renames.of(args).used;
  }
  if (images.length > 0 || scene.reference || args.anyOf(pipelineOptions)) {
    const located = <Result>(body: () => Result | Promise<Result>) => blaming(nameOf(path), body, bytes);
    const { model } = await located(() => bindScene(scene, readCarried));
    scene.inputs = { ...inputs, ...(await tensorsOf(images, model, args)) };
    scene.inputs = { ...(await inputsInReference(scene, model, args)), ...scene.inputs };
    if (args.anyOf(pipelineOptions)) scene.stage = await sceneStageOf({ model, located }, args);
    if (scene.stage) scene.view.drawer ??= "passes";
  }
  await check(scene.inputs);
  return scene;
}

/** The inspector selects by a node's own name, and the command also takes its others. */
function ownName({ model, trace }: SceneRun, name: string): string {
  trace.stats(name);
  try {
    return model.nodes[model.indexOf(name)].name;
  } catch {
    return findSpelling(name, parameterNames(model)) ?? name;
  }
}

/** Says what the reader will be told. */
async function compareAsReader(scene: Scene, run: SceneRun, args: Arguments): Promise<Comparison> {
  const comparison = await withProgress((onProgress) =>
    new SceneComparer(readCarried).compare(scene, run, { onProgress }),
  );
  const [{ model, trace }, { reference }] = [run.source ?? run, scene];
  if (reference && reference.model === undefined && trace.generated.length > 0 && !args.has("allow-unused"))
    checkUnmatched(comparison, await readCarriedReference(reference.files), model, trace.generated);
  comparison.warnings.forEach(reportWarning);
  stderr.print([comparison.summary]);
  return comparison;
}

/** Runs the scene as its reader will, and gives what the run used, with the fingerprint of the results. */
export async function sceneToShare(args: Arguments, scene: Scene, source: Uint8Array): Promise<Scene> {
  const located = <Result>(body: () => Result | Promise<Result>) => blaming(nameOf(args.operands[0]), body, source);
  const run = await located(() =>
    withProgress((onProgress) => new SceneRunner(readCarried).run(scene, { onProgress })),
  );
  for (const { file, message } of run.problems) throw new CommandError(`${file}: ${message}`, "file");
  run.warnings.forEach(reportWarning);
  const { generated } = run.source?.trace ?? run.trace;
  if (!args.has("fill") && generated.length > 0) {
    reportWarning(`these have no value, and are generated as with --fill 0: ${listSome(generated)}`);
  }
  const comparison = scene.reference && (await compareAsReader(scene, run, args));
  const checked = await located(() => {
    const include = [...scene.until, ...expandRanges(args.all("keep"), run.model.nodes.length)];
    const fingerprint = fingerprintOf(run.trace, { include: include.map((name) => ownName(run, name)) });
    return {
      ...scene,
      fingerprint,
      selection:
        scene.selection === undefined ? comparison?.rows.find(({ ok }) => !ok)?.node : ownName(run, scene.selection),
    };
  });
  const used = await usedPart(checked, readCarried, { run, comparison });
  used.warnings.forEach(reportWarning);
  stderr.print(used.leftOut.map(({ what, why }) => `Left out ${what}: ${why}.`));
  return used.scene;
}
