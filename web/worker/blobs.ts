// Reads Blobs through the page, since WebKit does not let the worker of a page on disk read one.
import { RelayScopeError } from "relayscope";
import type { BlobContents, Reply } from "../protocol.js";

const mostReadWhole = 2 ** 30;

const waiting = new Map<number, (contents: BlobContents) => void>();
let nextId = 0;

/** The Blob travels as a handle and its bytes are handed over, so this copies no more than reading it here would. */
export async function readBlob(blob: Blob, name: string): Promise<Uint8Array> {
  const contents = await new Promise<BlobContents>((resolve) => {
    const read = nextId++;
    waiting.set(read, resolve);
    postMessage({ read, blob } satisfies Reply);
  });
  if ("failure" in contents) throw new RelayScopeError("file", `cannot read ${name}: ${contents.failure}`);
  return new Uint8Array(contents.bytes);
}

/** One of a scene's files. If they are large it stays a Blob, of which the library reads each weight as it needs it. */
export async function contentsOf(blob: Blob, name: string, files: Map<string, Blob>): Promise<Uint8Array | Blob> {
  const total = [...files.values()].reduce((sum, { size }) => sum + size, 0);
  return total > mostReadWhole ? new File([blob], name) : readBlob(blob, name);
}

export function receiveBlob(contents: BlobContents): void {
  waiting.get(contents.read)?.(contents);
  waiting.delete(contents.read);
}
