// Holds the values of a scene to what `run` asks of them. The inspector itself runs with whatever it is given.

import { bindScene, type FileInputs, type Model, RelayScopeError, type Scene, type Tensor } from "relayscope";
import type { Arguments } from "./command.js";
import { isImage } from "./images/options.js";
import { mergeInputs, readGivenInputs, readInput } from "./inputs.js";
import { bindParams, checkLeftovers, readParams } from "./model.js";
import type { GivenInput } from "./named-files.js";
import { Renames } from "./renames.js";
import { readValuesFile, valuesFilesOf } from "./scene-files.js";
import { readCarried } from "./sharing.js";

export interface SceneValues extends Pick<Scene, "files" | "inputs" | "rename"> {
  /** They wait for the model's types. */
  images: GivenInput[];
  /** For when the scene has all its inputs: stops if a value would be generated in place of a misspelt tensor. */
  check(inputs: Record<string, Tensor>): Promise<void>;
}

/** A model that does not load may still be opened in the editor. */
function tryToLoad(scene: Scene): Promise<Model | undefined> {
  return bindScene(scene, readCarried).then(
    ({ model }) => model,
    (error) => (error instanceof RelayScopeError ? undefined : Promise.reject(error)),
  );
}

/** What `--params` and `--input` give. `scene` has only the model as yet, and without it nothing is checked. */
export async function readSceneValues(args: Arguments, scene?: Scene): Promise<SceneValues> {
  const renames = Renames.of(args);
  if (args.has("reference")) renames.shareWithComparison();
  const params = await readParams(args.all("params"));
  const files = await valuesFilesOf(params);
  const given = await readGivenInputs(args);
  const [images, others] = [true, false].map((wanted) => given.filter(({ bytes }) => isImage(bytes) === wanted));
  const loaded = scene && files.length + others.length > 0 ? await tryToLoad(scene) : undefined;
  const model = loaded && (await bindParams(loaded, params, args));

  const inputs = new Map<string, Tensor>();
  const contents: FileInputs[] = [];
  for (const input of others) {
    const read = model && (await readInput(input, model, args));
    if (read) contents.push(read);
    const [[key, tensor] = []] = Object.entries(read?.tensors ?? {});
    // The other tensors of a file are not the reader's to see.
    if (input.name !== undefined && tensor && !read?.isSingle) inputs.set(input.name, tensor);
    else {
      const parameter = read?.isSingle ? key : input.name;
      files.push({ ...(await readValuesFile(input.file, input.bytes)), parameter });
    }
  }
  const values = model && (await mergeInputs(contents, model, args));
  if (!model && files.length > 0 && !args.has("reference")) renames.markUsed(Object.keys(renames.rest));
  renames.checkAllUsed();
  const rename = renames.used;
  const named = [...inputs].map(([name, tensor]) => [Object.hasOwn(rename, name) ? rename[name] : name, tensor]);
  return {
    files,
    inputs: Object.fromEntries(named),
    rename,
    images,
    async check(all) {
      const later = Object.entries(all).filter(([name]) => !inputs.has(name));
      if (model) await checkLeftovers(model, { ...Object.fromEntries(later), ...values }, args);
      for (const made of [loaded, model]) made?.dispose();
    },
  };
}
