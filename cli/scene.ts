// Makes a scene of a command line, for the subcommands that show a run in the inspector.
import { basename } from "node:path";
import {
  findExternalData,
  fingerprintOf,
  listExternalData,
  type Scene,
  type SceneFile,
  type SceneFileReader,
  type SceneRun,
  SceneRunner,
  sha256Of,
  type Tensor,
} from "relayscope";
import { type Arguments, CommandError, type Option } from "./command.js";
import { blaming, decodeText, reportWarning } from "./diagnostics.js";
import { readBytes } from "./files.js";
import { expandRanges, isArrayFile, listSome, modelOptions, pickTensor, splitInput } from "./model.js";
import { withProgress } from "./progress.js";

/** Longer text, which is mostly constants, is treated as a file. */
const mostText = 2 ** 20;

export const sceneOptions = {
  ...modelOptions,
  keep: { value: "NAME", repeats: true, help: "Have these nodes in the fingerprint in any case; %0..%9 is a range" },
  select: { value: "NAME", help: "The node to show first" },
  note: { value: "TEXT", help: "A note for the reader" },
} satisfies Record<string, Option>;

/** The files of a scene made here all have their bytes. */
export const readCarried: SceneFileReader = async (file) => file.bytes as Uint8Array;

async function sceneFile(name: string, bytes: Uint8Array): Promise<SceneFile> {
  return { name, size: bytes.length, sha256: await sha256Of(bytes), bytes };
}

/** ONNX begins with a control character, the tag of its first field. */
function textOf(bytes: Uint8Array): string | undefined {
  const text = bytes.length > mostText ? undefined : decodeText(bytes);
  return text === undefined || /(?![\t-\r])\p{Cc}/u.test(text.slice(0, 256)) ? undefined : text.replace(/\r\n?/g, "\n");
}

/** What `--params` and `--input` give, and the paths that were read. */
export async function readTensorArguments(args: Arguments) {
  const files: SceneFile[] = [];
  const inputs = new Map<string, Tensor>();
  const given = args.all("input").map(splitInput);
  const twice = given.find(({ name }, i) => name !== undefined && given.findIndex((other) => other.name === name) < i);
  if (twice) throw new CommandError(`the input ${twice.name} is given twice`);
  for (const path of args.all("params")) files.push(await sceneFile(basename(path), await readBytes(path)));
  for (const { name, file: path } of given) {
    const bytes = await readBytes(path);
    if (isArrayFile(path, bytes)) {
      const file = await sceneFile(basename(path).replace(/(\.npy)?$/i, ".npy"), bytes);
      files.push({ ...file, parameter: name });
    } else if (name === undefined) files.push(await sceneFile(basename(path), bytes));
    else inputs.set(name, await blaming(path, () => pickTensor(path, bytes, name)));
  }
  return {
    files,
    inputs: Object.fromEntries(inputs),
    paths: [...args.all("params"), ...given.map(({ file }) => file)],
  };
}

async function readExternalData(path: string, bytes: Uint8Array) {
  const [files, paths]: [SceneFile[], string[]] = [[], []];
  for (const location of path === "-" ? [] : await listExternalData(bytes)) {
    const found = await findExternalData(path, location);
    if (found === undefined) continue;
    files.push(await sceneFile(location, await readBytes(found)));
    paths.push(found);
  }
  return { files, paths };
}

/** Nothing is loaded or run, so a broken program can still be opened in the editor. `bytes` are the model's. */
export async function readScene(args: Arguments, bytes: Uint8Array): Promise<{ scene: Scene; paths: string[] }> {
  const [path] = args.operands;
  const text = textOf(bytes);
  const external = text === undefined ? await blaming(path, () => readExternalData(path, bytes)) : undefined;
  const { files, inputs, paths } = await readTensorArguments(args);
  const scene: Scene = {
    model: text ?? (await sceneFile(path === "-" ? "model" : basename(path), bytes)),
    module: args.wholeNumber("module"),
    files: [...(external?.files ?? []), ...files],
    rename: {},
    inputs,
    seed: args.wholeNumber("fill") ?? 0,
    until: args.all("until"),
    edits: [],
    selection: args.text("select"),
    view: {},
    note: args.text("note"),
  };
  return { scene, paths: [path, ...(external?.paths ?? []), ...paths] };
}

/** The inspector selects by a node's own name, and the command also takes its others. */
function ownName({ model, trace }: SceneRun, name: string): string {
  trace.stats(name);
  try {
    return model.nodes[model.indexOf(name)].name;
  } catch {
    const names = [...model.inputs.map((input) => input.name), ...Object.keys(model.params)];
    const bare = name.replace(/^%/, "");
    return [name, bare, `v${bare}`].find((spelling) => names.includes(spelling)) ?? name;
  }
}

/** Runs the scene as its reader will, and adds the fingerprint of the results. */
export async function withFingerprint(args: Arguments, scene: Scene, source: Uint8Array): Promise<Scene> {
  const runChecked = async () => {
    const run = await withProgress((onProgress) => new SceneRunner(readCarried).run(scene, { onProgress }));
    for (const { file, message } of run.problems) throw new CommandError(`${file}: ${message}`);
    run.warnings.forEach(reportWarning);
    if (!args.has("fill") && run.trace.generated.length > 0) {
      reportWarning(`these have no value, and are generated as with --fill 0: ${listSome(run.trace.generated)}`);
    }
    const include = [...scene.until, ...expandRanges(args.all("keep"), run.model.nodes.length)];
    const fingerprint = fingerprintOf(run.trace, { include: include.map((name) => ownName(run, name)) });
    return { ...scene, fingerprint, selection: scene.selection && ownName(run, scene.selection) };
  };
  return blaming(args.operands[0] === "-" ? "<stdin>" : args.operands[0], runChecked, source);
}
