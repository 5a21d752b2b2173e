// Links: a scene in a URL's fragment, as `#scene=VERSION.LENGTH.DATAz`. None of this starts the runtime.

import { checkInteger, checkOptions, checkString, describe, isRecord, refuse } from "../api/checks.js";
import { messageOf, RelayScopeError } from "../api/errors.js";
import type { Scene } from "../api/scene.js";
import { deflate, fromBase64, inflate, sha256Of, toBase64 } from "./bytes.js";
import { mapFiles } from "./listing.js";
import { packScene } from "./pack.js";
import { unpackScene } from "./unpack.js";
import { migrateScene, SCENE_VERSION, versionOf } from "./versions.js";

export { migrateScene, SCENE_VERSION };

const MEBIBYTE = 2 ** 20;
const DEFAULT_LIMIT = 32 * MEBIBYTE;

export interface DecodeLinkOptions {
  /** The most bytes that the scene may take when it is not compressed; by default 32 MiB. */
  limit?: number;
}

export interface EncodeLinkOptions extends DecodeLinkOptions {
  /** The address of a copy of the inspector. Without it, the link is only a fragment. */
  base?: string | URL;
}

function unreadable(reason: string, cause?: unknown): RelayScopeError {
  return new RelayScopeError("link", reason, { cause });
}

function describeLimit(limit: number): string {
  return limit % MEBIBYTE === 0 ? `${limit / MEBIBYTE} MiB` : `${limit} bytes`;
}

function addressOf(base: string | URL): string {
  const url = URL.canParse(String(base)) ? new URL(base) : undefined;
  if (!url || !/^(https?|file):$/.test(url.protocol)) {
    refuse(`the base of a link must be an http:, https: or file: URL, but is ${describe(String(base))}`);
  }
  url.hash = "";
  return url.href;
}

function packChecked(scene: Scene, limit: number): [version: number, packed: Uint8Array] {
  if (!isRecord(scene)) refuse(`encodeLink takes a scene, but is given ${describe(scene)}`);
  try {
    const packed = packScene(scene);
    if (packed.length > limit) {
      throw new RelayScopeError("limit", `the scene takes ${packed.length} bytes, and ${describeLimit(limit)} fit`);
    }
    // A link that would not open is refused now, while its maker can still mend it.
    return [versionOf(unpackScene(packed)), packed];
  } catch (error) {
    throw error instanceof TypeError ? refuse(`the scene is ill-formed: ${error.message}`) : error;
  }
}

/** Files that have their `bytes` are carried along; `withSmallFiles` chooses them. */
export async function encodeLink(
  scene: Pick<Scene, "model"> & Partial<Scene>,
  options: EncodeLinkOptions = {},
): Promise<string> {
  checkOptions(options, ["base", "limit"], "encodeLink");
  const address = options.base === undefined ? "" : addressOf(options.base);
  const limit = checkInteger(options.limit ?? DEFAULT_LIMIT, 1, "limit");
  const [version, packed] = packChecked(scene as Scene, limit);
  const data = toBase64(await deflate(packed));
  // Chat programs take a last "-" or "_" for punctuation, so a letter follows.
  return `${address}#scene=${version}.${data.length}.${data}z`;
}

function decodePercents(text: string): string {
  return text.replace(/(%[0-9a-f]{2}){1,96}/gi, (run) => {
    const bytes = Uint8Array.from(run.slice(1).split("%"), (digits) => Number.parseInt(digits, 16));
    return new TextDecoder().decode(bytes);
  });
}

/** Undoes redirectors, which may be nested, and what wrapping, quoting and Markdown put into a URL. */
function tidy(text: string): string {
  let decoded = text;
  for (let round = 0; round < 3 && decoded.includes("%"); round++) decoded = decodePercents(decoded);
  return decoded.replace(/[\s>\\\u00ad\u200b-\u200f\u2060]+/g, "");
}

interface Found {
  version: string | undefined;
  length: number;
  data: string;
}

/** Each place where a link begins. Markdown has two, of which the one that is shown may be shortened. */
function findLinks(text: string): Found[] {
  const [, ...rests] = tidy(text).split("#scene=", 9);
  return rests.map((rest) => {
    const [head, version, length] = /^(?:(\d{1,9})(?:\.(?:(\d{1,12})\.)?)?)?/.exec(rest) as RegExpExecArray;
    const data = length === undefined ? "" : rest.slice(head.length, head.length + Number(length));
    const end = data.search(/[^\w-]/);
    return { version, length: Number(length), data: end < 0 ? data : data.slice(0, end) };
  });
}

/** Whether the text has a link in it, whole or not. */
export function isLink(text: string | URL): boolean {
  return findLinks(String(text)).length > 0;
}

function wholeLink(text: string): Found {
  const [link] = findLinks(text).sort((a, b) => b.data.length - a.data.length);
  if (!link) throw unreadable('this is not a link to a run, or it is cut short: it has no "#scene="');
  if (Number(link.version) > SCENE_VERSION) {
    throw unreadable(
      `the link was made by a newer Relayscope: it is of version ${link.version}, and this release reads up to version ${SCENE_VERSION}`,
    );
  }
  if (link.version !== undefined && Number(link.version) < 1) throw unreadable("the link is damaged: its version is 0");
  if (link.data.length === link.length) return link;
  const extent = link.length ? `only ${link.data.length} of its ${link.length} characters of data are` : "no data is";
  throw unreadable(`the link is cut short or damaged: ${extent} here`);
}

async function unpackHashed(packed: Uint8Array): Promise<Scene> {
  return mapFiles(unpackScene(packed), async (file) =>
    file.bytes ? { ...file, sha256: await sha256Of(file.bytes) } : file,
  );
}

/** Takes a link from any copy of the inspector, or text with one in it. Nothing is fetched. */
export async function decodeLink(link: string | URL, options: DecodeLinkOptions = {}): Promise<Scene> {
  checkOptions(options, ["limit"], "decodeLink");
  const limit = checkInteger(options.limit ?? DEFAULT_LIMIT, 1, "limit");
  const { version, data } = wholeLink(link instanceof URL ? link.href : checkString(link, "the link"));
  let packed: Uint8Array | undefined;
  try {
    packed = await inflate(fromBase64(data), limit);
  } catch (cause) {
    throw unreadable("the link is damaged or cut short: its data does not match its checksum", cause);
  }
  if (!packed) throw new RelayScopeError("limit", `the link expands to more than ${describeLimit(limit)}`);
  const scene = await unpackHashed(packed).catch((error) => {
    throw error?.code === "argument" ? unreadable(`the link is damaged: ${messageOf(error)}`, error) : error;
  });
  return migrateScene(scene, Number(version));
}
