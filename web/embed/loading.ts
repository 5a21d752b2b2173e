// Fetches a figure's model and files, and makes the parts of a scene from them.
import type { Scene, SceneFile, SceneReference } from "relayscope";
import { isDrawable } from "../inputs/digit-board.js";
import { digitTensor, sampleDigits } from "../logic/digits.js";
import type { Engine } from "../logic/engine.js";
import type { FileCache } from "../logic/file-cache.js";
import { readText } from "../logic/files.js";
import { imageTensors, isImageInput } from "./images.js";
import { isArrayUrl, tensorsOf } from "./inputs.js";

let unhashed = 0;

/** The author's own URLs need no agreement from the reader. */
async function download(cache: FileCache, written: string) {
  if (!URL.canParse(written, document.baseURI)) throw new Error(`${written} is not a URL.`);
  const url = new URL(written, document.baseURI);
  const lastPart = url.pathname.split("/").findLast(Boolean) ?? url.host;
  const name = lastPart.replace(/(%[0-9a-f]{2})+/gi, (run) => new URLSearchParams(`_=${run}`).get("_") ?? run);
  return { name, url: url.href, contents: await cache.download(url.href, { agreed: true }) };
}

async function keep(
  cache: FileCache,
  { name, url, contents }: Awaited<ReturnType<typeof download>>,
): Promise<SceneFile> {
  if (isSecureContext) return { ...(await cache.add(name, contents)), url };
  // A page on plain http may not hash, and to run it is enough that files can be told apart.
  const sha256 = String(unhashed++).padStart(64, "0");
  cache.restore(new Map([[sha256, contents]]));
  return { name, size: contents.size, sha256, url, convert: true };
}

export async function fetchModel(cache: FileCache, url: string): Promise<Scene["model"]> {
  const arrival = await download(cache, url);
  return (await readText(arrival)) ?? keep(cache, arrival);
}

export async function fetchFile(cache: FileCache, url: string): Promise<SceneFile> {
  return keep(cache, await download(cache, url));
}

/** Files of tensors, a dump's files, or a second model with its weights. */
export async function fetchReference(
  cache: FileCache,
  engine: Engine,
  urls: string[],
): Promise<SceneReference | undefined> {
  if (urls.length === 0) return undefined;
  const arrivals = await Promise.all(urls.map((url) => download(cache, url)));
  const kinds = await Promise.all(arrivals.map(({ name, contents }) => engine.call("identify", { name, contents })));
  const [second, third] = arrivals.filter((_, index) => kinds[index].kind === "model");
  if (third) throw new Error(`The reference may be one model, not both ${second.name} and ${third.name}.`);
  const files = await Promise.all(arrivals.filter((one) => one !== second).map((one) => keep(cache, one)));
  return { model: second && ((await readText(second)) ?? (await keep(cache, second))), files, rename: {} };
}

/** Gives the pad to the first input that a digit fits, and draws one there unless it has a value. */
export async function withDigit(scene: Scene, cache: FileCache, engine: Engine): Promise<Scene> {
  const items = await engine.call("list", cache.about(scene));
  const input = items.find((item) => item.role === "input" && isDrawable(item));
  if (!input?.shape && items.length > 0) throw new Error('The view "digit" needs an input of 28 × 28 float32s.');
  if (!input?.shape) return scene;
  const shape = input.shape.map((extent) => (typeof extent === "number" ? extent : 1));
  const hasArray = scene.files.some(({ name, parameter }) => (parameter ?? name.replace(/\.npy$/i, "")) === input.name);
  const drawn = hasArray ? {} : { [input.name]: digitTensor(sampleDigits[3], shape) };
  return { ...scene, inputs: { ...drawn, ...scene.inputs }, view: { ...scene.view, "inputs.pad": input.name } };
}

/** The scene with these inputs too. */
export async function withInputs(
  scene: Scene,
  given: Record<string, unknown>,
  cache: FileCache,
  engine: Engine,
): Promise<Scene> {
  const entries = Object.entries(given);
  const images = entries.filter(([, value]) => isImageInput(value));
  const numbers = entries.filter(([, value]) => !isArrayUrl(value) && !isImageInput(value));
  const fetchArray = async ([parameter, url]: [string, unknown]) => ({
    ...(await fetchFile(cache, url as string)),
    parameter,
  });
  const arrays = await Promise.all(entries.filter(([, value]) => isArrayUrl(value)).map(fetchArray));
  // Only the model can tell an input's dtype.
  const items = numbers.length + images.length > 0 ? await engine.call("list", cache.about(scene)) : [];
  const prepared = await imageTensors(images, items, (url) => download(cache, url));
  const kept = Object.entries(scene.inputs).filter(([name]) => !arrays.some(({ parameter }) => parameter === name));
  return {
    ...scene,
    files: [...scene.files, ...arrays],
    inputs: { ...Object.fromEntries(kept), ...tensorsOf(numbers, items), ...prepared },
  };
}
