// Getting the bytes of whatever a user names as a file.

import { describe, refuse } from "./checks.js";
import { messageOf, RelayScopeError } from "./errors.js";
import { openBlob } from "./files/blobs.js";
import { asUtf8 } from "./files/decode.js";
import type { NativeFile } from "./files/ranged.js";
import type { BinarySource } from "./types.js";

interface Disk {
  read(url: URL): Promise<Uint8Array>;
  open(url: URL): Promise<NativeFile>;
}

let disk: Disk | undefined;

/** Node's fetch does not take `file:` URLs, so its entry point supplies the means. */
export function setDisk(means: Disk): void {
  disk = means;
}

const kindOf = (source: unknown) => Object.prototype.toString.call(source).slice("[object ".length, -1);

const isFileUrl = (source: unknown) => source instanceof URL && source.protocol === "file:";

export function isBinarySource(source: unknown): source is BinarySource {
  const kind = kindOf(source);
  return (
    ArrayBuffer.isView(source) || ["ArrayBuffer", "SharedArrayBuffer", "Blob", "File", "Response", "URL"].includes(kind)
  );
}

async function download(source: Blob | Response | URL): Promise<Uint8Array> {
  if (disk && isFileUrl(source)) return disk.read(source as URL);
  const name =
    source instanceof URL ? source.href : source instanceof Response ? source.url || "the response" : "the blob";
  try {
    const body = source instanceof URL ? await fetch(source) : source;
    if (body instanceof Response && !body.ok)
      throw new Error(`the server answered ${body.status} ${body.statusText}`.trim());
    return new Uint8Array(await body.arrayBuffer());
  } catch (cause) {
    throw new RelayScopeError("file", `cannot read ${name}: ${messageOf(cause)}`, { cause });
  }
}

export async function bytesOf(source: unknown, what: string): Promise<Uint8Array> {
  if (!isBinarySource(source)) {
    const advice =
      typeof source === "string" ? "; a string is never a path here: use loadFile, or give a URL or the bytes" : "";
    refuse(`${what} must be bytes, a Blob, a Response or a URL, but is ${describe(source)}${advice}`);
  }
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  return "byteLength" in source ? new Uint8Array(source) : download(source);
}

/** As `bytesOf`, but a file on disk or a Blob may be of any size, and must be released. */
export async function openSource(source: unknown, what: string): Promise<NativeFile> {
  if (disk && isFileUrl(source)) return disk.open(source as URL);
  return ["Blob", "File"].includes(kindOf(source)) ? openBlob(source as Blob) : bytesOf(source, what);
}

/** Of a URL or a File. Other sources have none. */
export function nameOfSource(source: BinarySource): string {
  return source instanceof URL ? source.pathname : "name" in source ? String(source.name) : "";
}

const PATHS = [
  /^(?![#%@])[^\n=;{}]{1,1000}\.[a-z][\w-]{0,11}$/i, // With an extension.
  /^(?:[.~]{0,2}\/|[a-z]:\\|https?:\/\/)[^\n*=;{}]+$/i, // From a root.
  /^[\w.-]+(?:[/\\][\w.-]*)+$/, // Through folders.
];

export async function bytesOfModel(source: unknown): Promise<Uint8Array> {
  if (typeof source !== "string") return asUtf8(await bytesOf(source, "the model, if it is not Relay text,"));
  if (source.length < 2000 && PATHS.some((path) => path.test(source.trim())) && !source.includes("(%")) {
    refuse(
      `${describe(source)} looks like a path, but load takes a string as Relay text; use loadFile in Node, or give a URL object`,
    );
  }
  return new TextEncoder().encode(source);
}
