// The arguments that say which model to load, for every subcommand that takes one.
import {
  init,
  listExternalData,
  load,
  loadFile,
  type Model,
  RelayScopeError,
  readTensors,
  type Tensor,
} from "relayscope";
import type { Arguments } from "./arguments.js";
import { CommandError, type Option } from "./command.js";
import { blaming, reportWarning } from "./diagnostics.js";
import { nameOf, readBytes } from "./files.js";

export const modelOperand = { MODEL: "Relay text or an ONNX file; - is standard input" };

export const sourceOptions = {
  params: { value: "FILE", repeats: true, help: "Bind a .params, .npz or .safetensors file by name" },
  module: { value: "N", help: "Which module of a text that holds several, counted from 0" },
} satisfies Record<string, Option>;

export const modelOptions = {
  ...sourceOptions,
  shape: { value: "NAME=SIZES", repeats: true, help: "Pin open dimensions: input=1,3,224,224, or ONNX's batch=1" },
} satisfies Record<string, Option>;

export interface OpenModel {
  model: Model;
  /** Every file that was read. */
  paths: string[];
  /** Runs `body`, showing its errors at their line of the model. */
  located<Result>(body: () => Result | Promise<Result>): Promise<Result>;
}

interface Loading {
  params: string[];
  module?: number;
  shapes?: Record<string, number | number[]>;
  /** The model's, if they have been read. */
  bytes?: Uint8Array;
}

/** One number is a named dimension's size; a shape of one axis is written "5," or "[5]". */
function shapesOf(args: Arguments): Loading["shapes"] {
  const entries = args.pairs("shape", "NAME=1,3,224,224 or NAME=1").map(([name, text]) => {
    const sizes = text.split(/[\s,x×()[\]]+/).filter(Boolean);
    if (!sizes.every((size) => /^\d+$/.test(size)))
      throw new CommandError(`--shape takes whole numbers, not "${text}"`);
    return [name, /^\d+$/.test(text) ? Number(text) : sizes.map(Number)];
  });
  return Object.fromEntries(entries);
}

export function openModel(args: Arguments): Promise<OpenModel> {
  const [params, module, shapes] = [args.all("params"), args.wholeNumber("module"), shapesOf(args)];
  return openPath(args.operands[0], { params, module, shapes });
}

export async function openPath(path: string, { params, bytes: given, ...options }: Loading): Promise<OpenModel> {
  const [bytes] = await Promise.all([given ?? readBytes(path), init()]);
  const located: OpenModel["located"] = (body) => blaming(nameOf(path), body, bytes);
  const model = await located(async () => {
    // A pipe can be read only once, so the path is used only to find files beside it.
    const hasExternalData = path !== "-" && (await listExternalData(bytes)).length > 0;
    let bound = await (hasExternalData ? loadFile(path, options) : load(bytes, options));
    for (const file of params) bound = await blaming(nameOf(file), async () => bound.bind(await readRecord(file)));
    return bound;
  });
  model.warnings.forEach(reportWarning);
  return { model, paths: [path, ...params], located };
}

export async function readRecord(file: string, bytes?: Uint8Array): Promise<Record<string, Tensor>> {
  const record = await readTensors(bytes ?? (await readBytes(file)));
  if (Object.keys(record).length === 0) throw new RelayScopeError("file", "the file holds no tensors");
  return record;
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
