// Decides what the files that a user drops, picks or names by URL are for, and puts them in the scene.
import type { Scene, SceneFile } from "relayscope";
import { beginsAsOnnxTensor, endsAsNumbers } from "../../common/tensor-or-model.js";
import type { Store } from "./store.js";

export interface Arrival {
  name: string;
  contents: Blob;
  url?: string;
}

/** The last three are what exporters call ONNX's external data. */
const tensorExtension = /\.(params|npz|npy|safetensors|bin|data|onnx_data)$/i;
/** Files of one tensor without a name, as a rule. */
const arrayExtension = /\.(npy|csv|tsv|txt|dat|json|bin|raw|pb)$/i;
const modelExtension = /\.(onnx|relay|txt|log)$/i;

/** For a file picker that asks for one tensor. */
export const tensorEndings = ".npy,.npz,.safetensors,.params,.csv,.tsv,.txt,.dat,.json,.bin,.raw,.pb";

export const isArrayName = (name: string): boolean => arrayExtension.test(name);

export const isImage = ({ name }: { name: string }): boolean => /\.(png|jpe?g|gif|webp|bmp|avif)$/i.test(name);

export const isModelFile = ({ name }: Arrival): boolean => modelExtension.test(name);

export const arrivalOf = (file: File): Arrival => ({ name: file.webkitRelativePath || file.name, contents: file });

/** Line breaks become the editor's, whose lines must agree with the text's. */
export async function readText({ name, contents }: Arrival): Promise<string | undefined> {
  if (/\.onnx$/i.test(name)) return undefined;
  const bytes = new Uint8Array(await contents.arrayBuffer());
  const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    return text.includes("\0") ? undefined : text.replace(/\r\n?/g, "\n");
  } catch {
    return undefined; // Not text: the library says what it is.
  }
}

/** Models and tensors share some endings. */
async function holdsTensors(arrival: Arrival): Promise<boolean> {
  const { name, contents } = arrival;
  if (/\.pb$/i.test(name)) return beginsAsOnnxTensor(new Uint8Array(await contents.slice(0, 32).arrayBuffer()));
  if (!/\.txt$/i.test(name)) return tensorExtension.test(name) || isArrayName(name);
  return endsAsNumbers((await readText(arrival)) ?? "");
}

/** Beside a model, a file of no known kind is taken for its data. */
async function findModel(arrivals: Arrival[]): Promise<Arrival | undefined> {
  const areTensors = await Promise.all(arrivals.map(holdsTensors));
  const others = arrivals.filter((_, index) => !areTensors[index]);
  const named = others.filter(isModelFile);
  if (named.length > 1)
    throw new Error(`Open one model at a time, not ${named.map(({ name }) => name).join(" and ")}.`);
  return named[0] ?? others[0];
}

function withFiles(scene: Scene, added: SceneFile[]): SceneFile[] {
  return [...scene.files.filter((old) => !added.some(({ name }) => name === old.name)), ...added];
}

async function cacheIn(store: Store, { name, contents, url }: Arrival): Promise<SceneFile> {
  return { ...(await store.addFile(name, contents)), ...(url && { url }) };
}

/** Gives the scene those that it is waiting for. The result is the others. */
export async function supplyMissing(store: Store, arrivals: Arrival[]): Promise<Arrival[]> {
  const cache = (arrival: Arrival) => cacheIn(store, arrival);
  const missing = store.missingFiles.value;
  const all = missing.length > 0 ? await Promise.all(arrivals.map(cache)) : [];
  const awaited = missing.flatMap((file) => {
    const i = all.findIndex(({ sha256, name }) => sha256 === file.sha256 || (store.shared.value && name === file.name));
    return i < 0 ? [] : [{ file, arrival: arrivals[i] }];
  });
  for (const { file, arrival } of awaited) await store.provideFile(file, arrival.contents);
  return arrivals.filter((arrival) => !awaited.some((one) => one.arrival === arrival));
}

export async function openFiles(store: Store, arrivals: Arrival[]): Promise<void> {
  const cache = (arrival: Arrival) => cacheIn(store, arrival);
  const rest = await supplyMissing(store, arrivals);
  if (rest.length === 0) return;
  const model = await findModel(rest);
  const files = await Promise.all(rest.filter((arrival) => arrival !== model).map(cache));
  if (!model) return addTensorFiles(store, files);
  store.replaceModel((await readText(model)) ?? (await cache(model)), files);
}

/** An array that is named after an input, or can only be for it, takes the place of what was drawn or typed. */
function addTensorFiles(store: Store, files: SceneFile[]): void {
  const scene = store.scene.value;
  const isOnlyInput = Object.keys(scene.inputs).length === 1 && !store.runs.items.value.some((item) => item.generated);
  const isParameter = (stem: string) => store.runs.items.value.some((item) => item.name === stem);
  const isFor = (input: string, name: string) => {
    const stem = name.replace(arrayExtension, "");
    // Weights are called .bin too.
    return stem === input || (isOnlyInput && !isParameter(stem) && !/\.bin$/i.test(name));
  };
  const isReplaced = (input: string) => files.some(({ name }) => isArrayName(name) && isFor(input, name));
  const kept = Object.entries(scene.inputs).filter(([input]) => !isReplaced(input));
  store.change({ files: withFiles(scene, files), inputs: Object.fromEntries(kept) });
}

/** The user typed these, which is agreement enough. */
export async function openUrls(store: Store, urls: string[]): Promise<void> {
  const fetchOne = async (url: string) => {
    const contents = await store.files.download(url, { agreed: true });
    return {
      name:
        url
          .replace(/[?#].*/, "")
          .split("/")
          .findLast(Boolean) ?? url,
      contents,
      url,
    };
  };
  await openFiles(store, await Promise.all(urls.map(fetchOne)));
}
