// Tells what a file is, from as little of it as will do.
import { type FileKind, identifyFile } from "relayscope";
import { LARGEST_WHOLE_FILE } from "../../common/basics.js";
import type { KindRequest } from "../arrivals/calls.js";
import { readBlob } from "./blobs.js";

const headSize = 2 ** 16;

export async function identify({ name, contents }: KindRequest): Promise<FileKind> {
  const head = await readBlob(contents.slice(0, headSize), name);
  const kind = await identifyFile(head, { name, size: contents.size });
  if (!kind && contents.size > LARGEST_WHOLE_FILE) {
    const reason =
      "a file of 2 GiB or more must be .safetensors or .params, or external data that comes with its model";
    return { kind: "unknown", reason, isNamedAsModel: false };
  }
  return kind ?? identifyFile(await readBlob(contents, name), { name });
}
