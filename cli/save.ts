// Saves tensors in the format that a file's name asks for.
import { type Model, type Tensor, type TypeInfo, writeTensor, writeTensors } from "relayscope";
import { ARRAYS, messageOf, sizeOf } from "../common/basics.js";
import { CommandError } from "./command.js";
import { blaming } from "./diagnostics.js";
import { endingOf } from "./endings.js";
import { plannedTensors, type Selection } from "./planned-tensors.js";
import { counted } from "./words.js";
import { Output } from "./writing.js";

const formats = ["npz", "npy", "params", "safetensors"] as const;

/** The core's `kArchiveBytes`. */
const mostBytes = 2 ** 31;

/** An extent that is not known counts as 0. */
function leastBytesOf({ dtype, shape }: TypeInfo): number {
  const extents = shape?.map((extent) => (typeof extent === "number" ? extent : 0)) ?? [0];
  return dtype ? sizeOf(extents) * ARRAYS[dtype].BYTES_PER_ELEMENT : 0;
}

export class TensorSaver {
  readonly output: Output;
  readonly #format: (typeof formats)[number];

  constructor(path: string) {
    const format = formats.find((name) => name === endingOf(path));
    if (!format)
      throw new CommandError(`cannot write ${path}: its name must end in .npz, .npy, .params or .safetensors`);
    this.#format = format;
    this.output = new Output(path, "a file of tensors");
  }

  /** Fails before a run whose tensors are already known not to fit. */
  checkPlanned(model: Model, inputs: Record<string, Tensor>, selection: Selection): void {
    this.output.check();
    const planned = plannedTensors(model, inputs, selection);
    this.#checkRoom(planned.map(([, type]) => type));
    if (planned.length === 0) return;
    // With no elements, they still meet the format's own limits on names, dtypes and headers.
    const hollow = planned.flatMap(([name, { dtype }]) =>
      dtype ? [[name, { dtype, shape: [0], data: new ARRAYS[dtype](0) }]] : [],
    );
    try {
      this.#bytesOf(Object.fromEntries(hollow));
    } catch (error) {
      throw new CommandError(`cannot write ${this.output.path}: ${messageOf(error)}`, "limit");
    }
  }

  #checkRoom(types: TypeInfo[]): void {
    if (this.#format === "npy" && types.length > 1) throw notOneTensor(types.length);
    const size = types.reduce((sum, type) => sum + leastBytesOf(type), 0);
    if (size < mostBytes) return;
    const amount = `the tensors take at least ${(size / 2 ** 30).toFixed(1)} GiB, and a file's limit is 2 GiB`;
    throw new CommandError(`cannot write ${this.output.path}: ${amount}; write fewer tensors`, "limit");
  }

  #bytesOf(tensors: Record<string, Tensor>): Uint8Array {
    const all = Object.values(tensors);
    if (this.#format !== "npy") return writeTensors(tensors, this.#format);
    if (all.length === 0) throw notOneTensor(0);
    return writeTensor(all[0]);
  }

  /** The file's bytes, and what to say once they are written. */
  async encode(record: Record<string, Tensor>): Promise<{ bytes: Uint8Array; report: string }> {
    // A model's parameters are copied each time that they are read.
    const tensors = { ...record };
    const all = Object.values(tensors);
    this.#checkRoom(all);
    const bytes = await blaming(this.output.path, () => this.#bytesOf(tensors));
    return { bytes, report: `Saved ${counted(all.length, "tensor")} to ${this.output.path}` };
  }

  /** Says what it saved. */
  async save(tensors: Record<string, Tensor>): Promise<string> {
    const { bytes, report } = await this.encode(tensors);
    await this.output.write(bytes);
    return report;
  }
}

const notOneTensor = (count: number) =>
  new CommandError(`a .npy file holds one tensor, not ${count}; choose one with --keep, or write .npz`);
