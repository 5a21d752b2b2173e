// The arguments that give a model its values.

import { readdirSync } from "node:fs";
import { basename, extname, join } from "node:path";
import { type FileInputs, type Model, readInputs, type Tensor } from "relayscope";
import { findSpelling, parameterNames, placeOfTestFile } from "../common/basics.js";
import { type Arguments, CommandError, type Option } from "./command.js";
import { blaming, reportWarning } from "./diagnostics.js";
import { isFolder, nameOf, readBytes } from "./files.js";
import { imageOptions, isImage } from "./images/options.js";
import { type GivenInput, splitNamedFile } from "./named-files.js";
import { Renames } from "./renames.js";
import { listSome } from "./words.js";

export const inputOptions = {
  input: {
    value: "NAME=FILE",
    repeats: true,
    help: "Give an input, from .npy, .npz, .csv, .json, .bin, .pb or an image",
  },
  ...imageOptions,
  fill: { value: "SEED", help: "Generate whatever has no value" },
} satisfies Record<string, Option>;

/** A folder of ONNX's test data stands for its inputs. */
function filesAt(path: string): string[] {
  const inputs = isFolder(path) ? readdirSync(path).filter((name) => placeOfTestFile(name)?.among === "inputs") : [];
  return inputs.length > 0 ? inputs.map((name) => join(path, name)) : [path];
}

/** The files of `--input`. */
export async function readGivenInputs(args: Arguments): Promise<GivenInput[]> {
  const given: GivenInput[] = [];
  for (const argument of args.all("input")) {
    const { name, file } = splitNamedFile(argument, "input");
    if (name !== undefined && given.some((earlier) => earlier.name === name)) throw givenTwice(name);
    for (const path of name === undefined ? filesAt(file) : [file])
      given.push({ name, file: path, bytes: await readBytes(path) });
  }
  const idle = !given.some(({ bytes }) => isImage(bytes)) && args.anyOf(imageOptions);
  if (idle) throw new CommandError(`--${idle} is for an image, and no --input is one`);
  return given;
}

const givenTwice = (name: string) => new CommandError(`the input ${name} is given twice`);

export async function readInput(input: GivenInput, model: Model, args: Arguments): Promise<FileInputs> {
  const { name, file, bytes } = input;
  const renames = Renames.of(args);
  const choose = () => chooseInput(model, file);
  const read = await blaming(nameOf(file), async () => {
    if (isImage(bytes)) {
      const { imageInput } = await import("./images/input.js");
      const [key, tensor] = await imageInput({ ...input, name: name ?? choose() }, model, args);
      return { tensors: { [key]: tensor }, rename: {}, isSingle: true, warnings: [] };
    }
    const found = await readInputs(model, bytes, {
      name: file,
      parameter: name,
      rename: renames.forValuesOf(model),
      choose,
    });
    // Each file must match something by itself, and a fault in its values is then its own.
    model.match(found.tensors, { rename: found.rename, allowUnused: true });
    return found;
  });
  renames.markUsed(Object.keys(read.rename));
  for (const warning of read.warnings) reportWarning(`${nameOf(file)}: ${warning}`);
  return read;
}

/** Under their parameters' names. Those that match none keep their keys, for the run to check. */
export async function mergeInputs(files: FileInputs[], model: Model, args: Arguments): Promise<Record<string, Tensor>> {
  const given = new Map<string, Tensor>();
  for (const [key, tensor] of files.flatMap(({ tensors }) => Object.entries(tensors))) {
    if (given.has(key)) throw givenTwice(key);
    given.set(key, tensor);
  }
  const tensors = Object.fromEntries(given);
  const rename: Record<string, string> = Object.fromEntries(files.flatMap((file) => Object.entries(file.rename)));
  const names = parameterNames(model);
  const own = new Set(names);
  if (Object.keys(rename).length === 0 && [...given.keys()].every((key) => own.has(key))) return tensors;

  const matches = model.match(tensors, { rename, allowUnused: true });
  const until = Object.values(matches).filter((name) => name !== null);
  if (until.length > 0) {
    // A pass may make a constant of the parameter that a misspelt key was for, so the model as written checks them.
    const trace = await model.run(tensors, { rename, until, keep: [], allowUnused: args.has("allow-unused") });
    trace.warnings.forEach(reportWarning);
    trace.dispose();
  }
  const isLeftOver = (key: string) => !Object.hasOwn(rename, key) && findSpelling(key, names) === undefined;
  const kept = [...given].filter(([key]) => matches[key] !== null || isLeftOver(key));
  return Object.fromEntries(kept.map(([key, tensor]) => [matches[key] ?? key, tensor]));
}

export async function tensorsOf(given: GivenInput[], model: Model, args: Arguments): Promise<Record<string, Tensor>> {
  const files: FileInputs[] = [];
  for (const input of given) files.push(await readInput(input, model, args));
  return mergeInputs(files, model, args);
}

/** The only input, the one that the file is named after, or that at the place which ONNX's input_1.pb tells. */
function chooseInput(model: Model, file: string): string {
  const names = model.inputs.map((input) => input.name);
  const place = placeOfTestFile(file);
  const stem = basename(file, extname(file));
  const placed = place?.among === "inputs" ? names[place.index] : undefined;
  const chosen = names.length === 1 ? names[0] : (placed ?? findSpelling(stem, parameterNames(model)));
  if (chosen !== undefined) return chosen;
  throw new CommandError(
    `write --input NAME=${file} to say which it is; without a value are: ${listSome(names) || "none"}`,
  );
}
