// Reads Blobs through the page, since WebKit does not let the worker of a page on disk read one.
import { RelayScopeError } from "relayscope";
import type { BlobContents, Reply } from "../protocol.js";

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

export function receiveBlob(contents: BlobContents): void {
  waiting.get(contents.read)?.(contents);
  waiting.delete(contents.read);
}
