// Tells tensors from models, which share the endings .pb and .txt, where the runtime is not at hand.
import { isPrinted } from "./basics.js";

/** A tensor's extents are followed by its element type. A model has a string in that place. */
export const beginsAsOnnxTensor = (bytes: Uint8Array): boolean =>
  /^((\cH[\x80-\xff]*[^\x80-\xff])*|\n[\cA-\cH][\s\S]{1,8})\cP/.test(String.fromCharCode(...bytes.subarray(0, 32)));

/** Relay text does not end in a line of mere numbers, and is not a printed tensor. */
export function endsAsNumbers(text: string): boolean {
  if (isPrinted(text)) return true;
  const lines = text.split("\n").filter((line) => /^\s*[^#\s]/.test(line));
  return /^(nan|inf|[-+\d\s.,;e[\]"])+$/i.test(lines.at(-1) ?? "") && !lines.some((line) => /%\w|def @/.test(line));
}
