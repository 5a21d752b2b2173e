// Tells what a file is, from as little of it as will do.
import { type FileKind, identifyFile, init } from "relayscope";
import type { KindRequest } from "../arrivals/calls.js";
import { readBlob } from "./blobs.js";

const headSize = 2 ** 16;

export async function identify({ name, contents, wasmUrl }: KindRequest): Promise<FileKind> {
  await init({ wasmUrl });
  const head = await readBlob(contents.slice(0, headSize), name);
  const kind = await identifyFile(head, { name, size: contents.size });
  return kind ?? identifyFile(await readBlob(contents, name), { name });
}
