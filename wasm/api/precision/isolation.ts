// Computes each unit in the target's precision from exact operands, as if it alone were converted.
//
// Units that are not neighbours cannot disturb each other once their operands are set. So the graph is coloured, and a
// few mixed models, one for each colour, do the work of one for each unit.

import type { Model } from "../model.js";
import type { Trace } from "../trace.js";
import type { Tensor } from "../types.js";
import { type Case, tryRun } from "./judge.js";
import type { Bounds } from "./measures.js";
import type { Mixer } from "./mixer.js";
import { using, type Work } from "./work.js";

/** A unit's result: its name in the float32 model, that of what its readers see, and that of its integers, if any. */
export interface Result {
  exact: string;
  rounded: string;
  quantized: string | undefined;
}

interface Member {
  unit: number;
  /** The tensor of the float32 model for each node of the mixed one that is set. */
  operands: [node: string, exact: string][];
  results: Result[];
}

/** What the mixer and onnxruntime's tools put between layers. */
const CONVERSIONS = new Set(["Cast", "QuantizeLinear", "DequantizeLinear", "Sum"]);

/** The forms that the tensors of a mixed model take on their way from one layer to the next. */
class Forms {
  readonly #sources = new Map<string, string>();
  readonly #results = new Map<string, string>();
  /** The tensors that the main graph computes. */
  readonly computed: Set<string>;

  constructor(mixed: Model, float: Model) {
    const layers = mixed.layers.filter(({ parent }) => parent === null);
    this.computed = new Set(layers.flatMap(({ outputs }) => outputs));
    const names = new Set(float.layers.map(({ name }) => name));
    const makers = new Map(float.layers.map(({ outputs, op }) => [outputs[0], op]));
    // From the last, since a layer without a name is known only by the tensor that its result ends up as.
    for (const { name, op, inputs, outputs } of layers.toReversed()) {
      const isOriginal = () => names.has(name) || this.of(outputs[0]).some((form) => makers.get(form) === op);
      if (!CONVERSIONS.has(op) || isOriginal()) continue;
      this.#sources.set(outputs[0], inputs[0]);
      this.#results.set(inputs[0], outputs[0]);
    }
  }

  /** From what its producer gives to what its readers see. */
  of(tensor: string): string[] {
    const forms = [tensor];
    for (let form = this.#sources.get(tensor); form !== undefined; form = this.#sources.get(form)) forms.unshift(form);
    for (let form = this.#results.get(tensor); form !== undefined; form = this.#results.get(form)) forms.push(form);
    return forms;
  }
}

/** Finds the Relay node behind a tensor, which several names may share. An input or a weight has none. */
export function nodeFinder(model: Model): (tensor: string) => string | undefined {
  const parameters = new Set(model.parameters.map(({ name }) => name));
  return (tensor) => {
    const layer = model.layerOf(tensor);
    const isComputed = layer?.result && !parameters.has(layer.result) && layer.op !== "Constant";
    return isComputed ? model.nodes[model.indexOf(tensor)].name : undefined;
  };
}

function colourUnits(float: Model, units: Mixer["units"]): number[][] {
  const nodeOf = nodeFinder(float);
  const colours: number[][] = [];
  const producers = new Map<string | undefined, number[]>();
  for (const [unit, { inputs, outputs }] of units.entries()) {
    const taken = new Set(inputs.flatMap((tensor) => producers.get(nodeOf(tensor)) ?? []));
    let colour = 0;
    while (taken.has(colour)) colour++;
    if (colour === colours.length) colours.push([]);
    colours[colour].push(unit);
    for (const node of outputs.map(nodeOf)) if (node) producers.set(node, [...(producers.get(node) ?? []), colour]);
  }
  return colours;
}

/** A converter may rename a tensor. Its name in the mixed model is then that under which a kept layer reads or gives it. */
function namesIn(mixed: Model, float: Model, side: "inputs" | "outputs", converted: ReadonlySet<string>) {
  const layers = new Map(mixed.layers.map((layer) => [layer.name, layer]));
  const names = new Map<string, string>();
  for (const layer of float.layers.filter(({ name, parent }) => parent === null && !converted.has(name))) {
    const same = layers.get(layer.name);
    if (same?.op !== layer.op || same[side].length !== layer[side].length) continue;
    for (const [index, tensor] of layer[side].entries()) names.set(tensor, same[side][index]);
  }
  return names;
}

function membersOf(float: Model, mixed: Model, units: Mixer["units"], colour: number[]): Member[] {
  const forms = new Forms(mixed, float);
  const nodeOf = nodeFinder(mixed);
  const converted = new Set(colour.flatMap((unit) => units[unit].layers));
  const [given, read] = [namesIn(mixed, float, "outputs", converted), namesIn(mixed, float, "inputs", converted)];
  const formsOf = (tensor: string, names: Map<string, string>) => {
    const name = forms.computed.has(tensor) ? tensor : names.get(tensor);
    return name !== undefined && forms.computed.has(name) ? forms.of(name) : [];
  };
  const isByte = (form: string) => /^u?int8$/.test(mixed.typeOf(form).dtype ?? "");
  return colour.map((unit) => ({
    unit,
    operands: units[unit].inputs.flatMap((exact): Member["operands"] => {
      const [first] = formsOf(exact, given);
      const node = forms.computed.has(first) && !isByte(first) ? nodeOf(first) : undefined;
      return node ? [[node, exact]] : [];
    }),
    results: units[unit].outputs.flatMap((exact) => {
      const all = formsOf(exact, read);
      const rounded = all.findLast((form) => !isByte(form));
      return rounded === undefined ? [] : [{ exact, rounded, quantized: all.find(isByte) }];
    }),
  }));
}

/** What the integers of a result can stand for, unless it is a float or has a scale for each channel. */
export function quantizedBounds(trace: Trace, { quantized }: Result, mixed: Model): Bounds | undefined {
  const found = quantized === undefined ? null : trace.quantization(quantized);
  if (quantized === undefined || found?.scale.data.length !== 1) return undefined;
  const [scale] = found.scale.data;
  const least = (mixed.typeOf(quantized).dtype === "int8" ? -128 : 0) - found.zeroPoint.data[0];
  // A whole step, since rounding the zero point moves the calibrated range by up to half of one.
  return { low: (least - 1) * scale, high: (least + 256) * scale, tiny: scale / 2 };
}

/** `rounded` is missing if the run was refused. */
export type Visit = (unit: number, results: Result[], rounded: Trace | undefined, mixed: Model) => Promise<void>;

export class Isolation {
  readonly #colours: { mixed: Model; members: Member[] }[] = [];

  constructor(float: Model, mixer: Mixer) {
    try {
      for (const colour of colourUnits(float, mixer.units)) {
        const converted = new Set(colour);
        const mixed = mixer.model(mixer.units.flatMap(({ layers }, unit) => (converted.has(unit) ? [] : layers)));
        const members: Member[] = [];
        this.#colours.push({ mixed, members });
        for (const member of membersOf(float, mixed, mixer.units, colour)) members.push(member);
      }
    } catch (error) {
      this.dispose();
      throw error;
    }
  }

  /** Visits the wanted units, each with a trace that holds its results. `exact` is the case's float32 run. */
  async visit(exact: Trace, one: Case, isWanted: (unit: number) => boolean, work: Work, visit: Visit) {
    for (const { mixed, members: all } of this.#colours) {
      const members = all.filter(({ unit, results }) => isWanted(unit) && results.length > 0);
      if (members.length === 0) continue;
      const results = members.flatMap((member) => member.results);
      const operands = new Map(members.flatMap((member) => member.operands));
      const set = Object.fromEntries([...operands].map(([node, name]): [string, Tensor] => [node, exact.get(name)]));
      const until = results.map(({ rounded }) => rounded);
      const keep = results.flatMap(({ quantized }) => quantized ?? []);
      const trace = await tryRun(mixed, one, { set, until, keep, signal: work.signal });
      const visitAll = async () => {
        for (const member of members) await visit(member.unit, member.results, trace, mixed);
      };
      await (trace ? using(trace, visitAll) : visitAll());
    }
  }

  dispose(): void {
    for (const { mixed } of this.#colours) mixed.dispose();
  }
}
