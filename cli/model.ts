// The arguments that say which model to run and on what, for every subcommand that runs one.
import {
  listExternalData,
  load,
  loadFile,
  type Model,
  RelayScopeError,
  readTensor,
  readTensors,
  type Tensor,
} from "relayscope";
import { type Arguments, CommandError, type Option } from "./command.js";
import { blaming } from "./diagnostics.js";
import { readBytes } from "./files.js";

export const modelOperand = { MODEL: "Relay text or an ONNX file; - is standard input" };

export const modelOptions = {
  params: { value: "FILE", repeats: true, help: "Bind a .params, .npz or .safetensors file by name" },
  input: { value: "NAME=FILE", repeats: true, help: "Give an input, usually from a .npy file" },
  fill: { value: "SEED", help: "Generate whatever has no value" },
  module: { value: "N", help: "Which module of a text that holds several, counted from 0" },
  until: { value: "NAME", repeats: true, help: "Run only what this node depends on" },
} satisfies Record<string, Option>;

export interface OpenModel {
  model: Model;
  inputs: Record<string, Tensor>;
  fill: number | undefined;
  /** Every file that was read. */
  paths: string[];
  /** Runs `body`, showing its errors at their line of the model. */
  located<Result>(body: () => Result | Promise<Result>): Promise<Result>;
}

export async function openModel(args: Arguments): Promise<OpenModel> {
  const [path] = args.operands;
  const [fill, module] = [args.wholeNumber("fill"), args.wholeNumber("module")];
  const given = args.all("input").map(splitInput);
  const bytes = await readBytes(path);
  const located: OpenModel["located"] = (body) => blaming(path === "-" ? "<stdin>" : path, body, bytes);
  const model = await located(async () => {
    // A pipe can be read only once, so the path is used only to find files beside it.
    const hasExternalData = path !== "-" && (await listExternalData(bytes)).length > 0;
    let bound = await (hasExternalData ? loadFile(path, { module }) : load(bytes, { module }));
    for (const file of args.all("params")) bound = await blaming(file, async () => bound.bind(await readRecord(file)));
    return bound;
  });
  const paths = [path, ...args.all("params"), ...given.map(({ file }) => file)];
  return { model, inputs: await readInputs(given, model), fill, paths, located };
}

interface GivenInput {
  name: string | undefined;
  file: string;
}

export function splitInput(argument: string): GivenInput {
  const equals = argument.indexOf("=");
  if (equals === 0 || equals === argument.length - 1)
    throw new CommandError(`--input takes NAME=FILE, not "${argument}"`);
  return { name: equals < 0 ? undefined : argument.slice(0, equals), file: argument.slice(equals + 1) };
}

async function readRecord(file: string, bytes?: Uint8Array): Promise<Record<string, Tensor>> {
  const record = await readTensors(bytes ?? (await readBytes(file)));
  if (Object.keys(record).length === 0) throw new RelayScopeError("file", "the file holds no tensors");
  return record;
}

async function readInputs(given: GivenInput[], model: Model): Promise<Record<string, Tensor>> {
  const inputs = new Map<string, Tensor>();
  for (const input of given) {
    for (const [name, tensor] of await blaming(input.file, () => readInput(input, model))) {
      if (inputs.has(name)) throw new CommandError(`the input ${name} is given twice`);
      inputs.set(name, tensor);
    }
  }
  return Object.fromEntries(inputs);
}

async function readInput({ name, file }: GivenInput, model: Model): Promise<[string, Tensor][]> {
  const bytes = await readBytes(file);
  if (isArrayFile(file, bytes)) return [[name ?? onlyInput(model, file), await readTensor(bytes)]];
  if (name === undefined) return Object.entries(await readRecord(file, bytes));
  return [[name, await pickTensor(file, bytes, name)]];
}

export function isArrayFile(file: string, bytes: Uint8Array): boolean {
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

/** "a, b, c and 4 more". */
export function listSome(names: readonly string[], most = 12): string {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

/** Turns %0..%2 into %0, %1 and %2, and drops repeats. */
export function expandRanges(names: string[], nodeCount: number): string[] {
  const expanded = names.flatMap((name) => {
    const range = /^%(\d+)\.\.%?(\d+)$/.exec(name);
    if (!range) return [name];
    const [first, length] = [Number(range[1]), Number(range[2]) - Number(range[1]) + 1];
    if (length < 1) throw new CommandError(`the range ${name} runs backwards`);
    if (!(length <= nodeCount))
      throw new CommandError(`the range ${name} is longer than the model's ${nodeCount} nodes`);
    return Array.from({ length }, (_, i) => `%${first + i}`);
  });
  return [...new Set(expanded)];
}
