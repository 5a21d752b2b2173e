// Runs a model with the library, and holds its trace for the page to look into.
import {
  decodeHalf,
  listExternalData,
  load,
  type Model,
  RelayScopeError,
  readTensor,
  readTensors,
  type Tensor,
  type Trace,
  type Value,
} from "relayscope";
import { clampOrigin, windowRows } from "../logic/window.js";
import type { Calls, RunRequest, RunResult, TensorView, ViewRequest } from "../protocol.js";
import { nodeItems, parameterItems, printedItems } from "./items.js";

const npyName = /^(.*)\.npy$/i;

export class Session implements Calls {
  private trace: Trace | undefined;
  /** The value last looked at, so that moving about in it does not copy it out again. */
  private recent: { name: string; value: Value } | undefined;

  async run({ source, tensorFiles, seed }: RunRequest): Promise<RunResult> {
    this.trace?.dispose();
    this.trace = this.recent = undefined;
    const externalData = await findExternalData(source, tensorFiles);
    const toBind = tensorFiles.filter((file) => !Object.values(externalData).includes(file));
    let model = await load(source, { externalData });
    try {
      const ports = model.inputs;
      // Named tensors come first, so that an array can be known as the one input left.
      const inOrder = toBind.toSorted((a, b) => Number(npyName.test(a.name)) - Number(npyName.test(b.name)));
      for (const file of inOrder) model = await bindFile(model, file);
      const start = performance.now();
      const trace = await model.run({}, { fill: seed });
      const milliseconds = performance.now() - start;
      this.trace = trace;
      const isText = typeof source === "string";
      const text = isText ? source : model.toText({ types: false, metadata: false });
      const items = isText ? nodeItems(model) : printedItems(model, text);
      const parameters = parameterItems([...Object.keys(model.params), ...trace.generated], ports, text);
      return {
        items: [...parameters, ...items],
        nodeCount: trace.executed.length,
        generated: trace.generated,
        warnings: [...new Set([...model.warnings, ...trace.warnings])],
        milliseconds,
        listing: isText ? null : text,
      };
    } finally {
      model.dispose();
    }
  }

  async view(request: ViewRequest): Promise<TensorView> {
    const { name } = request;
    if (!this.trace) throw new Error("Run the program again to see its tensors.");
    if (this.recent?.name !== name) this.recent = { name, value: this.trace.get<Value>(name) };
    const { value } = this.recent;
    const tensors = flatten(value, "");
    if (tensors.length === 0) throw new Error(`${name} holds no tensors.`);
    const field = Math.min(request.field, tensors.length - 1);
    const [path, tensor] = tensors[field];
    const origin = clampOrigin(request.origin, tensor.shape);
    return {
      name,
      field,
      origin,
      fields: Array.isArray(value) ? tensors.map(([suffix]) => suffix) : [],
      dtype: tensor.dtype,
      shape: tensor.shape,
      statistics: this.trace.stats(name + path),
      rows: windowRows(tensor.shape, origin, (start, end) => elementsOf(tensor, start, end)),
    };
  }
}

/** The files that an ONNX model asks for. A page is not told which folder a file came from. */
async function findExternalData(source: string | File, files: File[]): Promise<Record<string, File>> {
  const locations = typeof source === "string" || files.length === 0 ? [] : await listExternalData(source);
  const pairs = locations.flatMap((location) =>
    files.filter((file) => file.name === location.split("/").at(-1)).map((file) => [location, file]),
  );
  return Object.fromEntries(pairs);
}

/** A .npy file is the parameter that it is named after, or else the only one without a value. */
function nameForArray({ inputs, params }: Model, stem: string): string {
  return inputs.length === 1 && !Object.hasOwn(params, stem) ? inputs[0].name : stem;
}

/** Gives a new model in place of the old. */
async function bindFile(model: Model, file: File): Promise<Model> {
  try {
    const stem = npyName.exec(file.name)?.[1];
    const record =
      stem === undefined ? await readTensors(file) : { [nameForArray(model, stem)]: await readTensor(file) };
    if (Object.keys(record).length === 0) throw new RelayScopeError("file", "the file holds no tensors");
    const bound = model.bind(record);
    model.dispose();
    return bound;
  } catch (error) {
    if (!(error instanceof RelayScopeError)) throw error;
    throw new RelayScopeError(error.code, `${file.name}: ${error.reason}`, error);
  }
}

/** Each tensor with its path, such as ".1.0". */
function flatten(value: Value, path: string): [string, Tensor][] {
  return Array.isArray(value) ? value.flatMap((field, i) => flatten(field, `${path}.${i}`)) : [[path, value]];
}

function elementsOf(tensor: Tensor, start: number, end: number) {
  if (tensor.dtype !== "float16" && tensor.dtype !== "bfloat16") return [...tensor.data.subarray(start, end)];
  return [...decodeHalf({ ...tensor, shape: [end - start], data: tensor.data.subarray(start, end) })];
}
