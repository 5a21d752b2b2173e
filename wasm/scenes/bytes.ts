// Compressing, hashing and spelling out bytes, with what Node and browsers have in common.

import { joinBytes } from "../api/bytes.js";
import { RelayScopeError } from "../api/errors.js";
import { piecesOf } from "../api/files/blobs.js";
import { bytesOf } from "../api/sources.js";
import { LARGEST_WHOLE_FILE } from "./limits.js";

/** Input is fed in pieces, since a stream expands each piece whole before it can be stopped. */
const PIECE = 3 << 12;

/** Gives nothing if the result would be longer than `limit`. */
async function transform(bytes: Uint8Array, through: GenericTransformStream, limit: number) {
  const writer = through.writable.getWriter();
  const feed = async () => {
    for (let start = 0; start < bytes.length; start += PIECE) await writer.write(bytes.slice(start, start + PIECE));
    await writer.close();
  };
  // Whatever goes wrong is reported to the reader too.
  feed().catch(() => {});
  const reader = through.readable.getReader();
  const parts: Uint8Array[] = [];
  let length = 0;
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    parts.push(next.value);
    length += next.value.length;
    if (length <= limit) continue;
    await reader.cancel();
    return undefined;
  }
  return joinBytes(parts);
}

/** As a zlib stream, which ends in a checksum. */
export async function deflate(bytes: Uint8Array): Promise<Uint8Array> {
  return (await transform(bytes, new CompressionStream("deflate"), Number.POSITIVE_INFINITY)) as Uint8Array;
}

export function inflate(bytes: Uint8Array, limit: number): Promise<Uint8Array | undefined> {
  return transform(bytes, new DecompressionStream("deflate"), limit);
}

/** In the alphabet for URLs, without padding. */
export function toBase64(bytes: Uint8Array): string {
  const pieces: string[] = [];
  for (let start = 0; start < bytes.length; start += PIECE) {
    const piece = btoa(Reflect.apply(String.fromCharCode, undefined, bytes.subarray(start, start + PIECE)));
    pieces.push(piece.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", ""));
  }
  return pieces.join("");
}

export function fromBase64(text: string): Uint8Array {
  const bytes = new Uint8Array(Math.floor((text.length * 3) / 4));
  let filled = 0;
  for (let start = 0; start < text.length; start += PIECE) {
    const piece = text.slice(start, start + PIECE);
    const decoded = atob(piece.replaceAll("-", "+").replaceAll("_", "/"));
    for (let i = 0; i < decoded.length; i++) bytes[filled++] = decoded.charCodeAt(i);
  }
  return bytes;
}

const digestOf = async (bytes: Uint8Array) =>
  new Uint8Array(await crypto.subtle.digest("SHA-256", bytes as Uint8Array<ArrayBuffer>));

/** The platform hashes only whole buffers, so a file that no buffer holds is known by the hashes of its pieces. */
async function digestOfFile(contents: Uint8Array | Blob): Promise<Uint8Array> {
  const size = "size" in contents ? contents.size : contents.length;
  if (size <= LARGEST_WHOLE_FILE) return digestOf(await bytesOf(contents, "the file"));
  const digests: Uint8Array[] = [];
  const blob = "size" in contents ? contents : new Blob([contents as Uint8Array<ArrayBuffer>]);
  for await (const piece of piecesOf(blob)) digests.push(await digestOf(piece));
  return digestOf(joinBytes(digests));
}

/** In hexadecimal, as a scene's files have it. */
export async function sha256Of(contents: Uint8Array | Blob): Promise<string> {
  if (!globalThis.crypto?.subtle) {
    throw new RelayScopeError("engine", "files can be checked only on a page at an https:, local or file: address");
  }
  return Array.from(await digestOfFile(contents), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
