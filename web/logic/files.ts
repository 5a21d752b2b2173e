// Files that a user drops, picks or names by URL: what their names suggest, and their text.
import { opensAsText, RAW, textOf } from "../../common/basics.js";

export { baseName, stemOf } from "../../common/basics.js";

export interface Arrival {
  /** With its path, if it came in a folder. */
  name: string;
  contents: Blob;
  url?: string;
}

/** Files of one tensor without a name, as a rule. */
const arrayExtension = /\.(npy|csv|tsv|txt|dat|json|bin|raw|pb)$/i;

/** For a file picker that asks for one tensor. */
export const tensorEndings = ".npy,.npz,.safetensors,.params,.csv,.tsv,.txt,.dat,.json,.bin,.raw,.pb";

export const isArrayName = (name: string): boolean => arrayExtension.test(name);

/** Only its ending tells raw data. */
export const isRawName = (name: string): boolean => RAW.test(name);

export const isImage = ({ name }: { name: string }): boolean =>
  /\.(a?png|p?jpe?g|jpe|jfif|gif|webp|bmp|avif|hei[cf]|tiff?|svg|ico|jxl)$/i.test(name);

export const isInFolder = ({ name }: Arrival): boolean => name.includes("/");

/** With its last slash. */
export const folderOf = (path: string): string => path.slice(0, path.lastIndexOf("/") + 1);

export const arrivalOf = (file: File): Arrival => ({ name: file.webkitRelativePath || file.name, contents: file });

/** Nothing, if it is not text. */
export async function readText({ contents }: Arrival): Promise<string | undefined> {
  const bytesOf = async (blob: Blob) => new Uint8Array(await blob.arrayBuffer());
  return opensAsText(await bytesOf(contents.slice(0, 256))) ? textOf(await bytesOf(contents)) : undefined;
}
