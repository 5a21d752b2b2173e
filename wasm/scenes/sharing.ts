// What a link and an exported page carry, and what their maker should be told. The page and the command agree by this.

import { RelayScopeError } from "../api/errors.js";
import type { Scene, SceneFile } from "../api/scene.js";
import { bytesOf } from "../api/sources.js";
import type { SceneFileReader } from "./bound.js";
import { LARGEST_SMALL_FILE, PAGE_LIMIT } from "./limits.js";
import { decodeLink, encodeLink } from "./link.js";
import { filesOf, mapFiles } from "./listing.js";

const MOST_CARRIED = 256 * 1024;
/** With the rest, in base 64, this is about what a browser takes. */
const LARGEST_REFERENCE = 480 * 1024;

const CHAT_LENGTH = 2000;
/** Firefox's. Chromium takes twice as much. */
const BROWSER_LENGTH = 2 ** 20;

const PAGE_SLOT = '<script type="text/plain" id="relayscope-scene">';

/** WebKit parses an element in time that grows with the square of its length, so a long scene takes several. */
const ELEMENT_LENGTH = 4 * 2 ** 20;
const NEXT_ELEMENT = '</script><script type="text/plain">';

/** Whether the address means something else, or nothing, on another machine or network. */
export function isLocalAddress(address: string | URL): boolean {
  const { protocol, hostname } = new URL(address);
  const isPrivate = /^(0|10|127|169\.254|172\.(1[6-9]|2\d|3[01])|192\.168)(\.\d+)+$|^\[(::1?\]|f[cde]\w\w:)/;
  const isLocalName = /^[^.:]*\.?$|\.(localhost|local|internal)\.?$/;
  return protocol === "file:" || isPrivate.test(hostname) || isLocalName.test(hostname);
}

/** What goes where a file is carried. */
const carriedOf = (file: SceneFile) => file.part ?? file;

/** The scene with `bytes` for just the files that `isCarried` picks. A file's `part` takes its place if it has one. */
export async function withCarriedFiles(
  scene: Scene,
  readFile: SceneFileReader,
  isCarried: (file: SceneFile) => boolean,
): Promise<Scene> {
  let { module } = scene;
  const carrying = await mapFiles(scene, async (file) => {
    const { bytes, part, ...named } = file;
    if (!isCarried(part ?? file)) return named;
    // The part of a text is its chosen module alone.
    if (part && file === scene.model) module = undefined;
    return part ?? { ...named, bytes: bytes ?? (await bytesOf(await readFile(file), file.name)) };
  });
  return module === scene.module ? carrying : { ...carrying, module };
}

/**
 * For a link: small files that have no URL are carried along, and the rest go by URL or name, with their hash. A
 * reference is of use only as a whole, so all its files are carried or none.
 */
export function withSmallFiles(scene: Scene, readFile: SceneFileReader): Promise<Scene> {
  const local = (files: SceneFile[]) => files.map(carriedOf).filter(({ url }) => url === undefined);
  const theirs = local(scene.reference ? filesOf(scene.reference) : []);
  const carried = new Set(theirs.reduce((sum, { size }) => sum + size, 0) <= LARGEST_REFERENCE ? theirs : []);
  let room = MOST_CARRIED;
  for (const file of local(filesOf({ ...scene, reference: undefined }))) {
    if (file.size > Math.min(room, LARGEST_SMALL_FILE)) continue;
    room -= file.size;
    carried.add(file);
  }
  return withCarriedFiles(scene, readFile, (file) => carried.has(file));
}

/** One thing in a link or a page. */
export interface SharedItem {
  name: string;
  /** In bytes, before compression. */
  size: number;
  way: "carried" | "url" | "name";
  url?: string;
}

function itemOfFile(file: SceneFile, isPage: boolean): SharedItem {
  const { name, size, url, bytes } = isPage ? carriedOf(file) : file;
  return { name, size, url, way: isPage || bytes ? "carried" : url === undefined ? "name" : "url" };
}

/** The data that `encodeLink` or `encodePage` would write of this scene: texts, files, typed inputs and replaced tensors. */
export function listContents(scene: Scene, form: "link" | "page"): SharedItem[] {
  const carried = (name: string, size: number): SharedItem => ({ name, size, way: "carried" });
  const side = ({ model, files }: Partial<Scene>, whose: string) => [
    ...(typeof model === "string" ? [carried(`${whose || "the "}Relay text`, new Blob([model]).size)] : []),
    ...filesOf({ model, files: files ?? [] }).map((file) => {
      const item = itemOfFile(file, form === "page");
      return { ...item, name: whose + item.name };
    }),
  ];
  const replacements = scene.edits.flatMap((edit) => (edit.kind === "replace" ? edit : []));
  return [
    ...side(scene, ""),
    ...Object.entries(scene.inputs).map(([name, { data }]) => carried(`the values of ${name}`, data.byteLength)),
    ...replacements.map(({ node, tensor }) => carried(`the replacement of ${node}`, tensor.data.byteLength)),
    ...side(scene.reference ?? {}, "the reference's "),
  ];
}

/** The names of the files that a scene's reader must already have. */
export function filesByName(scene: Scene): string[] {
  return filesOf(scene).flatMap(({ name, bytes, url }) => (bytes || url ? [] : name));
}

/** Why a link may not reach its reader. An exported page has none of these troubles. */
export function linkWarnings(link: string): string[] {
  const warnings: string[] = [];
  const [address] = link.split("#", 1);
  const length = `the link has ${link.length.toLocaleString("en")} characters`;
  if (link.length > BROWSER_LENGTH) warnings.push(`${length}, which is too long for some browsers to open`);
  else if (link.length > CHAT_LENGTH) warnings.push(`${length}, too long for chat programs that cut at about 2,000`);
  if (address && isLocalAddress(address)) {
    warnings.push("the link is to a local address, so others can open it only in their own copy of the inspector");
  }
  return warnings;
}

function splitPage(html: string): [before: string, data: string, after: string] {
  // The last, since the page's own script holds these words too.
  const slot = html.lastIndexOf(PAGE_SLOT);
  if (slot < 0) throw new RelayScopeError("file", "this is not a page that Relayscope exported, or it is cut short");
  const start = slot + PAGE_SLOT.length;
  let end = html.indexOf("<", start);
  while (end >= 0 && html.startsWith(NEXT_ELEMENT, end)) end = html.indexOf("<", end + NEXT_ELEMENT.length);
  if (end < 0) end = html.length;
  return [html.slice(0, start), html.slice(start, end).replaceAll(NEXT_ELEMENT, ""), html.slice(end)];
}

/** Refuses a scene whose files and inputs are too large for `encodePage`, without reading them. */
export function checkPageSize(scene: Scene): void {
  const inputs = Object.values(scene.inputs ?? {}).map(({ data }) => data.byteLength);
  const size = [...filesOf(scene).map((file) => carriedOf(file).size), ...inputs].reduce(
    (sum, bytes) => sum + bytes,
    0,
  );
  if (size > PAGE_LIMIT) throw new RelayScopeError("limit", `the files take ${size} bytes, and a page holds 300 MiB`);
}

/**
 * One HTML file with the scene and all its files. `template` is the inspector's `standalone.html`, or a page exported
 * earlier. The scene goes in as a link's fragment, whose alphabet cannot end an element or begin one.
 */
export async function encodePage(template: string, scene: Scene, readFile: SceneFileReader): Promise<string> {
  const [before, , after] = splitPage(template);
  checkPageSize(scene);
  const whole = await withCarriedFiles(scene, readFile, () => true);
  const data = await encodeLink(whole, { limit: PAGE_LIMIT });
  const pieces = Array.from({ length: Math.ceil(data.length / ELEMENT_LENGTH) }, (_, i) =>
    data.slice(i * ELEMENT_LENGTH, (i + 1) * ELEMENT_LENGTH),
  );
  return before + pieces.join(NEXT_ELEMENT) + after;
}

/** The scene in an exported page. None of the page's code is run. */
export async function decodePage(html: string): Promise<Scene> {
  return decodeLink(splitPage(html)[1], { limit: PAGE_LIMIT });
}
