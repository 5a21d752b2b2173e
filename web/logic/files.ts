// Files that a user drops, picks or names by URL: what their names suggest, and their text.

export interface Arrival {
  /** With its path, if it came in a folder. */
  name: string;
  contents: Blob;
  url?: string;
}

/** Files of one tensor without a name, as a rule. */
const arrayExtension = /\.(npy|csv|tsv|txt|dat|json|bin|raw|pb)$/i;
const modelExtension = /\.(onnx|relay|txt|log)$/i;

/** For a file picker that asks for one tensor. */
export const tensorEndings = ".npy,.npz,.safetensors,.params,.csv,.tsv,.txt,.dat,.json,.bin,.raw,.pb";

export const isArrayName = (name: string): boolean => arrayExtension.test(name);

/** Only its ending tells raw data. */
export const isRawName = (name: string): boolean => /\.(bin|raw)$/i.test(name);

export const isImage = ({ name }: { name: string }): boolean =>
  /\.(a?png|p?jpe?g|jpe|jfif|gif|webp|bmp|avif|hei[cf]|tiff?|svg|ico|jxl)$/i.test(name);

export const isModelFile = ({ name }: Arrival): boolean => modelExtension.test(name);

export const isInFolder = ({ name }: Arrival): boolean => name.includes("/");

export const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

/** With its last slash. */
export const folderOf = (path: string): string => path.slice(0, path.lastIndexOf("/") + 1);

export const stemOf = (path: string): string => path.replace(/\.\w+$/, "");

export const arrivalOf = (file: File): Arrival => ({ name: file.webkitRelativePath || file.name, contents: file });

/** Nothing, if the bytes are not text. Line breaks become the editor's, whose lines must agree with the text's. */
export function textOf(bytes: Uint8Array): string | undefined {
  const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    // A small ONNX model, which begins with a backspace, can be valid UTF-8.
    return text.includes("\0") || text.startsWith("\b") ? undefined : text.replace(/\r\n?/g, "\n");
  } catch {
    return undefined;
  }
}

export async function readText({ name, contents }: Arrival): Promise<string | undefined> {
  return /\.onnx$/i.test(name) ? undefined : textOf(new Uint8Array(await contents.arrayBuffer()));
}
