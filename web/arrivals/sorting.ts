// Sorts files by what they hold.
import { decodePage, type FileKind, type Scene, type SceneFile } from "relayscope";
import { decodeText } from "../../common/basics.js";
import { imageFormat } from "../../common/pictures/formats.js";
import { readPicture } from "../inputs/pictures.js";
import { type Arrival, baseName, folderOf, isImage, isInFolder, isRawName } from "../logic/files.js";
import type { Batch } from "./batch.js";

export type Sorted = Arrival & (FileKind | { kind: "tensors" | "image" } | { kind: "page"; scene: Scene });

const unusable = (arrival: Arrival, reason: string): Sorted => ({
  ...arrival,
  kind: "unknown",
  reason,
  isNamedAsModel: false,
});

/** What an operating system or git keeps in a folder. */
export const isLitter = ({ name }: Arrival): boolean => /\/(\.|__MACOSX\/|(Thumbs\.db|desktop\.ini)$)/.test(name);

async function sortImage(arrival: Arrival, format: string | undefined): Promise<Sorted> {
  // The dialog reads these two itself, and says where one is damaged.
  if (format === "PNG" || format === "JPEG") return { ...arrival, kind: "image" };
  return readPicture(arrival.contents).then(
    () => ({ ...arrival, kind: "image" }),
    ({ message }: Error) => unusable(arrival, `${message}; save it as PNG or JPEG`),
  );
}

async function sortOne(batch: Batch, arrival: Arrival): Promise<Sorted> {
  const { name, contents } = arrival;
  // A folder may have thousands of these, and their reader checks them.
  if (isInFolder(arrival) && /\.npy$/i.test(name)) return { ...arrival, kind: "tensors" };
  const head = new Uint8Array(await contents.slice(0, 16).arrayBuffer());
  const format = isRawName(name) ? undefined : imageFormat(head);
  if (format) return sortImage(arrival, format);
  if (/^<!doctype html>/i.test(decodeText(head))) {
    const scene = await decodePage(await contents.text()).catch((error: Error) => error);
    if (!(scene instanceof Error)) return { ...arrival, kind: "page", scene };
    if (/\.html?$/i.test(name)) return unusable(arrival, scene.message);
  }
  const kind = await batch.ask("identify", { name, contents });
  return kind.reason !== "" && isImage(arrival) && contents.size > 0
    ? sortImage(arrival, undefined)
    : { ...arrival, ...kind };
}

export async function sortByKind(batch: Batch, arrivals: Arrival[]): Promise<Sorted[]> {
  const sorted: Sorted[] = [];
  for (const arrival of arrivals) {
    batch.signal.throwIfAborted();
    sorted.push(await sortOne(batch, arrival).catch(({ message }: Error) => unusable(arrival, message)));
  }
  return sorted;
}

/** Beside a file that is called a model, a log or a README that quotes Relay is none. Nor is it in a folder. */
export function modelsAmong(sorted: Sorted[]): Sorted[] {
  const all = sorted.filter(({ kind }) => kind === "model" || kind === "page");
  const named = all.filter((one) => one.kind === "model" && one.isNamedAsModel);
  return named.length > 0 ? named : all.filter((one) => !(isInFolder(one) && /\.(log|md)$/i.test(one.name)));
}

/** Takes out the files that the scene's ONNX model keeps its tensors in, whatever they look like. */
export async function takeExternalData(batch: Batch, scene: Scene, sorted: Sorted[], modelPath = "") {
  const isWorthAsking = sorted.length > 0 && typeof scene.model !== "string";
  const locations = isWorthAsking ? await batch.ask("externalData", batch.about(scene)) : [];
  const folder = folderOf(modelPath);
  const rest = new Set(sorted);
  const external: SceneFile[] = [];
  for (const location of locations) {
    const found =
      sorted.find(({ name }) => name === folder + location) ??
      sorted.find(({ name }) => baseName(name) === baseName(location));
    if (!found) continue;
    rest.delete(found);
    external.push(await batch.cache(found, isInFolder(found) ? location : found.name));
  }
  return { external, rest: [...rest] };
}

/** Refuses all but the files of tensors, which it returns. */
export function onlyTensors(batch: Batch, sorted: Sorted[]): Sorted[] {
  for (const one of sorted) {
    if (one.kind === "unknown" || one.kind === "unsupported") batch.refuse(one, one.reason);
    else if (one.kind === "image") batch.refuse(one, "it is an image; drop it by itself to make it an input");
    else if (one.kind !== "tensors") batch.refuse(one, "it holds a model of its own; drop it by itself to open it");
  }
  return sorted.filter(({ kind }) => kind === "tensors");
}
