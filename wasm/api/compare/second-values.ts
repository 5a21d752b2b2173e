// Brings a value of one model's run into the dtype, layout and quantisation in which a second model takes it.

import { convertEntries } from "../binding/converting.js";
import { fittedShape, fittedType, shapeText } from "../binding/fitting.js";
import { fitsType, isFloat } from "../dtypes.js";
import { RelayScopeError } from "../errors.js";
import { addEntries } from "../inputs.js";
import type { Model } from "../model.js";
import { runAtOnce } from "../run.js";
import type { Trace } from "../trace.js";
import type { DType, PortInfo, Tensor } from "../types.js";
import { quantized, transposed, zerosOf } from "./rearranging.js";

/** A value of the first model's run, and the second model's input that is to have it. */
export interface Handover {
  name: string;
  tensor: Tensor;
  port: PortInfo;
  isData: boolean;
}

/** `changes` are words such as "transposed". Without a tensor, `problem` says why there is none. */
export type Handed = { tensor: Tensor; changes: string[] } | { problem: string };

const typeText = ({ dtype, shape }: Pick<PortInfo, "dtype" | "shape">) => `${dtype} ${shapeText(shape ?? [])}`;
const fits = (shape: number[], port: PortInfo) => !port.shape || fittedShape(shape, port.shape) !== undefined;
const along = (shape: number[], order: number[]) => order.map((axis) => shape[axis]);

/** The orders of axes that move the channels last and first, where that makes the shape fit. */
function channelOrders(shape: number[], port: PortInfo): number[][] {
  const axes = [...shape.keys()];
  if (shape.length < 3) return [];
  const last = [0, ...axes.slice(2), 1];
  const first = [0, shape.length - 1, ...axes.slice(1, -1)];
  return (shape.length === 3 ? [last] : [last, first]).filter((order) => fits(along(shape, order), port));
}

/** Whether an input of another name could be meant for the value. Only data is looked for in another form. */
export function mayTake({ tensor, port, isData }: Handover): boolean {
  if (!isData) return fittedType(tensor, port)?.shape.length === tensor.shape.length;
  const isQuantized = (dtype: DType | null) => dtype !== null && /^u?int(8|16)$/.test(dtype);
  const dtypes = [tensor.dtype, port.dtype ?? tensor.dtype];
  const isOfOneKind = isFloat(dtypes[0]) === isFloat(dtypes[1]) || dtypes.some(isQuantized);
  return isOfOneKind && (fits(tensor.shape, port) || channelOrders(tensor.shape, port).length > 0);
}

/** The shape that the second model will be given, as far as that can be told before its layouts are known. */
function likelyShape({ tensor: { shape }, port }: Handover): number[] {
  const [order] = channelOrders(shape, port);
  const declared = port.shape ?? shape;
  const fitted = fittedShape(shape, declared) ?? (order && fittedShape(along(shape, order), declared));
  return fitted ?? declared.map((extent) => (typeof extent === "number" ? extent : 1));
}

/** The nodes nearest to those inputs that state a scale, and the inputs themselves. */
function nearestQuantizers(second: Model, names: string[]): string[] {
  const { engine } = second.owned;
  const operators = engine.take(engine.native.listOperators());
  const stating = new Set(operators.filter(({ roles }) => roles.includes("zero-point")).map(({ name }) => name));
  const reached = new Set(names);
  const found = [...names];
  for (const { name, op, inputs, dtype, parent } of second.nodes) {
    if (parent !== null || !inputs.some((input) => reached.has(input))) continue;
    // A call of a fused function may hold the operator that does.
    if (stating.has(op) || op === "call") found.push(name);
    else if (dtype && !isFloat(dtype)) reached.add(name);
  }
  return found;
}

/** Layouts and scales are facts of a run, so the second model's first layers are run on zeros. */
function probe(second: Model, handovers: Handover[], settled: Record<string, Tensor>): Trace | undefined {
  const zeros = handovers.map((one) => [one.port.name, zerosOf(one.port.dtype ?? one.tensor.dtype, likelyShape(one))]);
  const names = handovers.map(({ port }) => port.name);
  const integers = handovers.filter(({ port }) => port.dtype && !isFloat(port.dtype)).map(({ port }) => port.name);
  const until = [...new Set([...names, ...nearestQuantizers(second, integers)])];
  try {
    const inputs = { ...settled, ...Object.fromEntries(zeros) };
    return runAtOnce(second.owned, second.remarks, () => second.nodes, inputs, { until, fill: 0, allowUnused: true });
  } catch (error) {
    // What stops this run is reported by the real one.
    if (error instanceof RelayScopeError && error.code !== "memory") return undefined;
    throw error;
  }
}

/** By the layouts that both models name or else, for data, by the only order that fits. */
function orderFor({ name, tensor: { shape }, port, isData }: Handover, trace: Trace, probed: Trace | undefined) {
  const ours = trace.layout(name)?.layout ?? "";
  const order = [...(probed?.layout(port.name)?.layout ?? "")].map((letter) => ours.indexOf(letter));
  if (order.length === shape.length && !order.includes(-1) && fits(along(shape, order), port)) return order;
  const orders = isData ? channelOrders(shape, port) : [];
  return orders.length === 1 ? orders[0] : undefined;
}

function converted(second: Model, tensor: Tensor, port: PortInfo): Tensor {
  const { engine } = second.owned;
  return engine.holding((hold) => {
    const record = addEntries(engine, hold(new engine.native.Record()), [[port.name, tensor]], () => undefined);
    convertEntries(engine, record, [port]);
    return engine.takeValue(record.valueAt(0)) as Tensor;
  });
}

function handOne(handover: Handover, trace: Trace, second: Model, probed: Trace | undefined): Handed {
  const { name, port } = handover;
  const misfit = { problem: `it is ${typeText(port)}, and not ${typeText(handover.tensor)}` };
  const changes: string[] = [];
  let { tensor } = handover;
  const dtype = port.dtype ?? tensor.dtype;
  const theirs = dtype === tensor.dtype || isFloat(dtype) ? null : probed?.quantization(port.name);
  if ((theirs || isFloat(dtype)) && !isFloat(tensor.dtype) && trace.quantization(name)) {
    tensor = trace.dequantize(name);
    if (!theirs) changes.push("dequantised");
  }
  if (!fits(tensor.shape, port)) {
    const order = orderFor(handover, trace, probed);
    if (!order) return misfit;
    tensor = transposed(tensor, order);
    changes.push("transposed");
  }
  if (theirs && isFloat(tensor.dtype)) {
    tensor = quantized(
      { ...tensor, shape: fittedShape(tensor.shape, port.shape ?? tensor.shape) ?? [] },
      theirs,
      dtype,
    );
    changes.push(`quantised to ${dtype}`);
  }
  if (!fittedType(tensor, port)) return misfit;
  if (tensor.dtype !== dtype) changes.push(`converted to ${dtype}`);
  try {
    return { tensor: fitsType(tensor, port) ? tensor : converted(second, tensor, port), changes };
  } catch (error) {
    if (error instanceof RelayScopeError && error.code !== "memory") return { problem: error.reason };
    throw error;
  }
}

/** For each, in order, the tensor that the second model takes. */
export function handOver(handovers: Handover[], trace: Trace, second: Model): Handed[] {
  const needsFacts = ({ tensor, port }: Handover) =>
    !fits(tensor.shape, port) || (port.dtype !== null && port.dtype !== tensor.dtype && !isFloat(port.dtype));
  const plain = handovers.map((one) => (needsFacts(one) ? undefined : handOne(one, trace, second, undefined)));
  const rest = handovers.filter((_, index) => !plain[index]);
  // A scale may itself be one of the inputs.
  const settled = plain.flatMap((handed, index) =>
    handed && "tensor" in handed ? [[handovers[index].port.name, handed.tensor]] : [],
  );
  const probed = rest.length > 0 ? probe(second, rest, Object.fromEntries(settled)) : undefined;
  try {
    return handovers.map((one, index) => plain[index] ?? handOne(one, trace, second, probed));
  } finally {
    probed?.dispose();
  }
}
