// The formats that a file's name can promise, so that no file is written in one and named for another.
import { CommandError } from "./command.js";

const endings = {
  "Relay text": ["relay", "rly"],
  JavaScript: ["js", "mjs", "cjs", "jsx", "ts", "mts", "tsx"],
  Python: ["py"],
  HTML: ["html", "htm"],
  "plain text": ["txt", "log"],
  "a file of tensors": ["npz", "npy", "params", "safetensors", "bin", "raw"],
  ONNX: ["onnx"],
  "one of ONNX's other formats": ["ort", "onnxtxt", "onnxtext", "onnx_data"],
  "a protocol buffer": ["pb", "pbtxt", "prototxt", "textproto"],
  "another framework's model": "tflite h5 hdf5 keras pt pth pt2 ckpt pkl gguf mlmodel mlpackage mlir".split(" "),
  JSON: ["json", "jsonl", "ipynb"],
  YAML: ["yaml", "yml"],
  XML: ["xml"],
  "a table": ["csv", "tsv", "xlsx", "mat", "parquet"],
  "a picture or document": "png jpg jpeg gif webp bmp tif tiff svg dot pdf".split(" "),
  "an archive": "zip tar gz tgz bz2 xz zst 7z".split(" "),
  "C or C++": ["c", "cc", "cpp", "h"],
  "compiled code": ["wasm", "so", "dll", "dylib"],
} satisfies Record<string, string[]>;

export type Contents = keyof typeof endings | "a link" | "a folder" | "external data";

const texts: Contents[] = ["Relay text", "JavaScript", "Python", "HTML", "a link"];

export const endingOf = (path: string): string => /\.(\w+)$/.exec(path)?.[1].toLowerCase() ?? "";

/** Nothing for an ending that is not known, which promises nothing. */
export function contentsNamedBy(path: string): Contents | undefined {
  return Object.entries(endings).find(([, known]) => known.includes(endingOf(path)))?.[0] as Contents | undefined;
}

export function checkEnding(path: string, contents: Contents): void {
  const named = contentsNamedBy(path);
  if (named === undefined || named === contents || (named === "plain text" && texts.includes(contents))) return;
  const usual = (endings as Partial<Record<Contents, string[]>>)[contents]?.[0];
  const advice = usual ? `end it in .${usual}` : "give it another name";

  throw new CommandError(`cannot write ${path}: its name says ${named}, and it would be ${contents}; ${advice}`);
}
