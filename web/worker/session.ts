// Runs a model with the library, and holds its trace for the page to look into.
import {
  decodeHalf,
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
import { listedItems, nodeItems, parameterItems } from "./items.js";

const npyName = /^(.*)\.npy$/i;

export class Session implements Calls {
  private trace: Trace | undefined;
  /** The value last looked at, so that moving about in it does not copy it out again. */
  private recent: { name: string; value: Value } | undefined;

  async run({ source, tensorFiles, seed }: RunRequest): Promise<RunResult> {
    this.trace?.dispose();
    this.trace = this.recent = undefined;
    let model = await load(source);
    try {
      const ports = model.inputs;
      // Named tensors come first, so that an array can be known as the one input left.
      const inOrder = tensorFiles.toSorted((a, b) => Number(npyName.test(a.name)) - Number(npyName.test(b.name)));
      for (const file of inOrder) model = await bindFile(model, file);
      const start = performance.now();
      const trace = await model.run({}, { fill: seed });
      const milliseconds = performance.now() - start;
      this.trace = trace;
      const isText = typeof source === "string";
      const { items, listing } = isText ? { items: nodeItems(model), listing: null } : listedItems(model, source.name);
      const parameters = parameterItems(
        [...Object.keys(model.params), ...trace.generated],
        ports,
        isText ? source : "",
      );
      return {
        items: [...parameters, ...items],
        nodeCount: trace.executed.length,
        generated: trace.generated,
        warnings: [...new Set([...model.warnings, ...trace.warnings])],
        milliseconds,
        listing,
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

/** Gives a new model in place of the old. A .npy file is the input that it is named after, or the only one left. */
async function bindFile(model: Model, file: File): Promise<Model> {
  try {
    const { inputs } = model;
    const stem = npyName.exec(file.name)?.[1];
    const record =
      stem === undefined
        ? await readTensors(file)
        : { [inputs.length === 1 ? inputs[0].name : stem]: await readTensor(file) };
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
