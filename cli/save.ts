// Saves tensors in the format that a file's name asks for.
import { extname } from "node:path";
import { type Tensor, writeTensor, writeTensors } from "relayscope";
import { CommandError } from "./command.js";
import { checkWritable, writeWhole } from "./files.js";
import { counted } from "./words.js";

const formats = ["npz", "npy", "params", "safetensors"] as const;

/** Checks all that it can now, and gives the function that saves and says what it saved. */
export function prepareToSave(path: string, inputs: string[]): (tensors: Record<string, Tensor>) => string {
  const format = formats.find((name) => `.${name}` === extname(path).toLowerCase());
  if (!format) throw new CommandError(`cannot write ${path}: its name must end in .npz, .npy, .params or .safetensors`);
  checkWritable(path, inputs);
  return (tensors) => {
    const all = Object.values(tensors);
    if (format === "npy" && all.length !== 1) {
      throw new CommandError(`a .npy file holds one tensor, not ${all.length}; choose one with --keep, or write .npz`);
    }
    writeWhole(path, format === "npy" ? writeTensor(all[0]) : writeTensors(tensors, format));
    return `Saved ${counted(all.length, "tensor")} to ${path}`;
  };
}
