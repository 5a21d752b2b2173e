// Reading Blobs that may be too large for one ArrayBuffer.

import { messageOf, RelayScopeError } from "../errors.js";
import { RangedFile } from "./ranged.js";

/** Only workers have it. */
declare const FileReaderSync: (new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer }) | undefined;

/** The hashes of large files depend on it. */
const PIECE = 64 * 2 ** 20;

/** All but the last are 64 MiB long. It streams, because Node 20 cannot slice a Blob beyond 2 GiB. */
export async function* piecesOf(blob: Blob): AsyncGenerator<Uint8Array<ArrayBuffer>> {
  const reader = blob.stream().getReader();
  let chunk: Uint8Array = new Uint8Array();
  for (let start = 0; start < blob.size; start += PIECE) {
    const piece = new Uint8Array(Math.min(PIECE, blob.size - start));
    for (let filled = 0; filled < piece.length; ) {
      if (chunk.length === 0) {
        const next = await reader.read();
        if (next.done) throw new Error("it is shorter than it was");
        chunk = next.value;
      }
      const part = chunk.subarray(0, piece.length - filled);
      piece.set(part, filled);
      filled += part.length;
      chunk = chunk.subarray(part.length);
    }
    yield piece;
  }
}

/** Outside a worker nothing can wait for a Blob, so all of it is held. */
class CopiedBlob extends RangedFile {
  constructor(
    name: string,
    length: number,
    private readonly pieces: Uint8Array[],
  ) {
    super(name, length);
  }

  protected fill(offset: number, target: Uint8Array): void {
    for (let done = 0; done < target.length; ) {
      const start = (offset + done) % PIECE;
      const part = this.pieces[Math.floor((offset + done) / PIECE)].subarray(start, start + target.length - done);
      target.set(part, done);
      done += part.length;
    }
  }
}

class WorkerBlob extends RangedFile {
  constructor(
    name: string,
    private readonly blob: Blob,
    private readonly reader: { readAsArrayBuffer(blob: Blob): ArrayBuffer },
  ) {
    super(name, blob.size);
  }

  protected fill(offset: number, target: Uint8Array): void {
    for (let done = 0; done < target.length; done += PIECE) {
      const slice = this.blob.slice(offset + done, offset + Math.min(done + PIECE, target.length));
      target.set(this.#contentsOf(slice), done);
    }
  }

  /** A browser refuses to read a File that has changed on disk, in words that speak only of permissions. */
  #contentsOf(slice: Blob): Uint8Array {
    try {
      const bytes = new Uint8Array(this.reader.readAsArrayBuffer(slice));
      if (bytes.length !== slice.size) throw new RangeError("it is shorter than it was");
      return bytes;
    } catch (cause) {
      if (!(cause instanceof DOMException)) throw cause;
      throw new Error("it has been changed, moved or deleted since it was chosen", { cause });
    }
  }
}

export async function openBlob(blob: Blob): Promise<RangedFile> {
  const name = "name" in blob ? String(blob.name) : "the blob";
  if (typeof FileReaderSync !== "undefined") return new WorkerBlob(name, blob, new FileReaderSync());
  const pieces: Uint8Array[] = [];
  try {
    for await (const piece of piecesOf(blob)) pieces.push(piece);
  } catch (cause) {
    throw new RelayScopeError("file", `cannot read ${name}: ${messageOf(cause)}`, { cause });
  }
  return new CopiedBlob(name, blob.size, pieces);
}
