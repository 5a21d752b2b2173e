// The arguments that give a model its values.
import { type Model, readTensor, type Tensor } from "relayscope";
import type { Arguments } from "./arguments.js";
import { CommandError, type Option } from "./command.js";
import { blaming } from "./diagnostics.js";
import { nameOf, readBytes } from "./files.js";
import { imageOptions, isImage } from "./images/options.js";
import { readRecord } from "./model.js";
import { listSome } from "./words.js";

export const inputOptions = {
  input: { value: "NAME=FILE", repeats: true, help: "Give an input, from a .npy file or a PNG or JPEG image" },
  ...imageOptions,
  fill: { value: "SEED", help: "Generate whatever has no value" },
} satisfies Record<string, Option>;

export interface GivenInput {
  name: string | undefined;
  file: string;
  bytes: Uint8Array;
}

/** The files of `--input`. */
export async function readGivenInputs(args: Arguments): Promise<GivenInput[]> {
  const given: GivenInput[] = [];
  for (const argument of args.all("input")) {
    const equals = argument.indexOf("=");
    if (equals === 0 || equals === argument.length - 1)
      throw new CommandError(`--input takes NAME=FILE, not "${argument}"`);
    const [name, file] = [equals < 0 ? undefined : argument.slice(0, equals), argument.slice(equals + 1)];
    if (name !== undefined && given.some((earlier) => earlier.name === name)) throw givenTwice(name);
    given.push({ name, file, bytes: await readBytes(file) });
  }
  const idle = !given.some(({ bytes }) => isImage(bytes)) && args.anyOf(imageOptions);
  if (idle) throw new CommandError(`--${idle} is for an image, and no --input is one`);
  return given;
}

const givenTwice = (name: string) => new CommandError(`the input ${name} is given twice`);

export async function tensorsOf(given: GivenInput[], model: Model, args: Arguments): Promise<Record<string, Tensor>> {
  const inputs = new Map<string, Tensor>();
  for (const input of given) {
    for (const [name, tensor] of await blaming(nameOf(input.file), () => entriesOf(input, model, args))) {
      if (inputs.has(name)) throw givenTwice(name);
      inputs.set(name, tensor);
    }
  }
  return Object.fromEntries(inputs);
}

async function entriesOf(input: GivenInput, model: Model, args: Arguments): Promise<[string, Tensor][]> {
  const { name, file, bytes } = input;
  if (isImage(bytes)) {
    const { imageInput } = await import("./images/input.js");
    return [await imageInput({ ...input, name: name ?? onlyInput(model, file) }, model, args)];
  }
  if (isArrayFile(input)) return [[name ?? onlyInput(model, file), await readTensor(bytes)]];
  if (name === undefined) return Object.entries(await readRecord(file, bytes));
  return [[name, await pickTensor(file, bytes, name)]];
}

export function isArrayFile({ file, bytes }: GivenInput): boolean {
  return file.endsWith(".npy") || new TextDecoder().decode(bytes.subarray(1, 6)) === "NUMPY";
}

/** A named file's only tensor, or the one of that name. */
export async function pickTensor(file: string, bytes: Uint8Array, name: string): Promise<Tensor> {
  const entries = Object.entries(await readRecord(file, bytes));
  const chosen = entries.length === 1 ? entries[0] : entries.find(([key]) => key === name);
  if (chosen) return chosen[1];
  throw new CommandError(`${file} has no tensor named ${name}; it has ${listSome(entries.map(([key]) => key))}`);
}

function onlyInput(model: Model, file: string): string {
  const names = model.inputs.map((input) => input.name);
  if (names.length === 1) return names[0];
  throw new CommandError(
    `write --input NAME=${file} to say which it is; without a value are: ${listSome(names) || "none"}`,
  );
}
