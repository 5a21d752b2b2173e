// Decides what the files that a user drops are for.

/** The last two are what exporters call ONNX's external data. */
const tensorExtension = /\.(params|npz|npy|safetensors|bin|data|onnx_data)$/i;

export interface SortedFiles {
  /** Text to edit, or a binary file for the library to read or explain. The last, if there are several. */
  model: string | File | undefined;
  tensorFiles: File[];
}

export async function sortFiles(files: File[]): Promise<SortedFiles> {
  const modelFile = files.findLast((file) => !tensorExtension.test(file.name));
  const text = modelFile && !/\.onnx$/i.test(modelFile.name) ? await readText(modelFile) : undefined;
  return { model: text ?? modelFile, tensorFiles: files.filter((file) => tensorExtension.test(file.name)) };
}

/** Line breaks become those of a text area, whose offsets must agree with the text's. */
async function readText(file: File): Promise<string | undefined> {
  try {
    const bytes = new Uint8Array(await file.arrayBuffer());
    const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    return text.includes("\0") ? undefined : text.replace(/\r\n?/g, "\n");
  } catch {
    return undefined; // Not text, or not readable: the library says which.
  }
}
