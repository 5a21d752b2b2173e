// What the steps of `usedPart` share: the files' bytes, and the account of what they leave out.

import type { Entry } from "../../api/files/entries.js";
import type { SceneFile } from "../../api/scene.js";
import { bytesOf } from "../../api/sources.js";
import { writeTensors } from "../../api/tensor-files.js";
import type { SceneFileReader } from "../bound.js";
import { sha256Of } from "../bytes.js";

/** Both are clauses, for the sender only. */
export interface LeftOut {
  what: string;
  why: string;
}

export class Sifting {
  readonly leftOut: LeftOut[] = [];
  readonly warnings: string[] = [];
  readonly #places = new Map<string, string | undefined>();

  constructor(
    private readonly readFile: SceneFileReader,
    readonly largest: number,
  ) {}

  readonly open: SceneFileReader = async (file) => file.bytes ?? this.readFile(file);

  readonly read = async (file: SceneFile): Promise<Uint8Array> => bytesOf(await this.open(file), file.name);

  leave(what: string, why: string): void {
    this.leftOut.push({ what, why });
  }

  /** Notes which parameter took a tensor without a name, or `""` for none. One pair cannot serve files that disagree. */
  place(key: string, parameter: string | undefined): void {
    this.#places.set(key, this.#places.has(key) && this.#places.get(key) !== parameter ? undefined : parameter);
  }

  get places(): Record<string, string> {
    return Object.fromEntries([...this.#places].filter((pair): pair is [string, string] => pair[1] !== undefined));
  }
}

/** The whole file's bytes go, so that nothing carries them by mistake. */
export async function withPart(
  { bytes: _, ...file }: SceneFile,
  bytes: Uint8Array,
  name = file.name,
): Promise<SceneFile> {
  // A figure on plain http may not hash, and a link does not hold the hash of what it carries.
  const sha256 = globalThis.crypto?.subtle ? await sha256Of(bytes) : file.sha256;
  return { ...file, part: { ...file, name, url: undefined, size: bytes.length, sha256, bytes } };
}

/** In the file's own format if that can be written, and else in the one that has every dtype. */
export function withOnly(file: SceneFile, entries: Entry[]): Promise<SceneFile> {
  // Text has no type until it meets its parameter or node, and may not be readable at all.
  if (entries[0].json !== undefined) {
    const text = JSON.stringify(Object.fromEntries(entries.map(({ key, json }) => [key, json])));
    return withPart(file, new TextEncoder().encode(text));
  }
  const tensors = Object.fromEntries(entries.map(({ key, read }) => [key, read(undefined)]));
  const own = (["npz", "params", "safetensors"] as const).find((ending) => file.name.endsWith(`.${ending}`));
  const name = own ? file.name : `${file.name}.safetensors`;
  return withPart(file, writeTensors(tensors, own ?? "safetensors"), name);
}
