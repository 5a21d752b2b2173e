// What a link and an exported page carry, and what their maker should be told. The page and the command agree by this.

import { RelayScopeError } from "../errors.js";
import type { SceneFileReader } from "./files.js";
import { decodeLink, encodeLink } from "./link.js";
import { filesOf, mapFiles } from "./listing.js";
import type { Scene, SceneFile } from "./scene.js";

const LARGEST_SMALL_FILE = 64 * 1024;
const MOST_CARRIED = 256 * 1024;
/** With the rest, in base 64, this is about what a browser takes. */
const LARGEST_REFERENCE = 480 * 1024;

const CHAT_LENGTH = 2000;
/** Firefox's. Chromium takes twice as much. */
const BROWSER_LENGTH = 2 ** 20;

/** In base 64, this still fits in one string of every engine. */
const PAGE_LIMIT = 300 * 2 ** 20;
const PAGE_SLOT = '<script type="text/plain" id="relayscope-scene">';

/** Whether the address means something else, or nothing, on another machine or network. */
export function isLocalAddress(address: string | URL): boolean {
  const { protocol, hostname } = new URL(address);
  const isPrivate = /^(0|10|127|169\.254|172\.(1[6-9]|2\d|3[01])|192\.168)(\.\d+)+$|^\[(::1?\]|f[cde]\w\w:)/;
  const isLocalName = /^[^.:]*\.?$|\.(localhost|local|internal)\.?$/;
  return protocol === "file:" || isPrivate.test(hostname) || isLocalName.test(hostname);
}

/**
 * For a link: small files that have no URL are carried along, and the rest go by URL or name, with their hash. A
 * reference is of use only as a whole, so all its files are carried or none.
 */
export async function withSmallFiles({ reference, ...run }: Scene, readFile: SceneFileReader): Promise<Scene> {
  const pack = async (file: SceneFile, fits: boolean) => {
    const { bytes, ...named } = file;
    return fits && file.url === undefined ? { ...named, bytes: bytes ?? (await readFile(file)) } : named;
  };
  let room = MOST_CARRIED;
  const scene = await mapFiles(run, (file) => {
    const fits = file.url === undefined && file.size <= Math.min(room, LARGEST_SMALL_FILE);
    if (fits) room -= file.size;
    return pack(file, fits);
  });
  if (!reference) return scene;
  const size = filesOf(reference).reduce((sum, file) => sum + (file.url === undefined ? file.size : 0), 0);
  return { ...scene, reference: await mapFiles(reference, (file) => pack(file, size <= LARGEST_REFERENCE)) };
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
  const [start, end] = [slot + PAGE_SLOT.length, html.indexOf("<", slot + 1)];
  if (slot < 0) throw new RelayScopeError("file", "this is not a page that Relayscope exported, or it is cut short");
  return [html.slice(0, start), html.slice(start, end < 0 ? undefined : end), end < 0 ? "" : html.slice(end)];
}

/** Refuses a scene whose files and inputs are too large for `encodePage`, without reading them. */
export function checkPageSize(scene: Scene): void {
  const inputs = Object.values(scene.inputs ?? {}).map(({ data }) => data.byteLength);
  const size = [...filesOf(scene).map((file) => file.size), ...inputs].reduce((sum, bytes) => sum + bytes, 0);
  if (size > PAGE_LIMIT) throw new RelayScopeError("limit", `the files take ${size} bytes, and a page holds 300 MiB`);
}

/**
 * One HTML file with the scene and all its files. `template` is the inspector's `standalone.html`, or a page exported
 * earlier. The scene goes in as a link's fragment, whose alphabet cannot end an element or begin one.
 */
export async function encodePage(template: string, scene: Scene, readFile: SceneFileReader): Promise<string> {
  const [before, , after] = splitPage(template);
  checkPageSize(scene);
  const whole = await mapFiles(scene, async (file) => ({ ...file, bytes: file.bytes ?? (await readFile(file)) }));
  return before + (await encodeLink(whole, { limit: PAGE_LIMIT })) + after;
}

/** The scene in an exported page. None of the page's code is run. */
export async function decodePage(html: string): Promise<Scene> {
  return decodeLink(splitPage(html)[1], { limit: PAGE_LIMIT });
}
