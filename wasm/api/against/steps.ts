// A model as the layers whose results can be exposed or cut at, with what lies between them seen through.

import type { Model } from "../model.js";
import type { LayerInfo, NodeInfo } from "../types.js";

/** A tensor that a layer of main gives. */
export interface StepResult {
  name: string;
  node: NodeInfo;
  step: Step;
  /** Whether an input can take its place. What follows from weights alone stays with its readers, as engines fold it. */
  isCut: boolean;
  /** Whether it is among the model's outputs. */
  isOutput: boolean;
  /** Whether the outputs depend on it. */
  isLive: boolean;
}

export interface Step {
  name: string;
  /** Its layer's place in the model's order. */
  index: number;
  results: StepResult[];
  /** The nearest results before it at which a model can be cut. */
  reads: StepResult[];
  /** The layers between those and itself, such as one that makes a sequence. */
  between: string[];
  isConstant: boolean;
}

/** Main's own nodes. One that holds a branch or a function also reads all that the nodes inside it read. */
class MainGraph {
  readonly operands = new Map<NodeInfo, Set<NodeInfo>>();
  /** The nodes that depend on an input. */
  readonly varying = new Set<NodeInfo>();
  readonly byName: Map<string, NodeInfo>;

  constructor(model: Model) {
    this.byName = new Map(model.nodes.map((node) => [node.name, node]));
    const inputs = new Set(model.inputs.map(({ name }) => name));
    const users = new Map<NodeInfo, NodeInfo[]>();
    for (const node of model.nodes) {
      if (node.parent !== null) continue;
      this.operands.set(node, new Set());
      users.set(node, []);
    }
    for (const node of model.nodes) {
      const holder = this.#holderOf(node);
      if (!holder) continue;
      if (inputs.size === 0 || node.inputs.some((name) => inputs.has(name))) this.varying.add(holder);
      for (const operand of node.inputs.map((name) => this.byName.get(name))) {
        if (operand?.parent !== null || operand === holder) continue;
        this.operands.get(holder)?.add(operand);
        users.get(operand)?.push(holder);
      }
    }
    for (const node of this.varying) for (const user of users.get(node) ?? []) this.varying.add(user);
  }

  /** Nothing for a node of a global function. */
  #holderOf(node: NodeInfo): NodeInfo | undefined {
    let holder: NodeInfo | undefined = node;
    while (holder && holder.parent !== null) holder = this.byName.get(holder.parent);
    return holder;
  }

  /** The nodes, and those that they depend on as far back as `passes` allows. */
  reach(nodes: Iterable<NodeInfo>, passes: (node: NodeInfo) => boolean): Set<NodeInfo> {
    const reached = new Set(nodes);
    for (const node of reached) {
      if (passes(node)) for (const operand of this.operands.get(node) ?? []) reached.add(operand);
    }
    return reached;
  }
}

/** Nothing for a parameter, or a tensor that the program does not compute. */
function nodeOf(model: Model, name: string): NodeInfo | undefined {
  try {
    return model.nodes[model.indexOf(name)];
  } catch (error) {
    if ((error as { code?: string }).code === "name") return undefined;
    throw error;
  }
}

/** By each layer's name, the layer of main that is it or holds it. A function's layers are among main's own nodes. */
export function outermostLayers(layers: readonly LayerInfo[]): Map<string | null, string> {
  const outermost = new Map<string | null, string>();
  for (const { name, parent } of layers)
    outermost.set(name, parent === null ? name : (outermost.get(parent) ?? parent));
  return outermost;
}

export function stepsOf(model: Model): Step[] {
  const graph = new MainGraph(model);
  const ports = model.outputs.flatMap(({ name }) => {
    const node = nodeOf(model, name);
    return node ? [{ name, node }] : [];
  });
  const roots = ports.map(({ node }) => node);
  const outputs = graph.reach(roots, ({ op }) => op === "tuple");
  const live = graph.reach(roots, () => true);
  // An output of unknown type, or a field of the tuple that an operator gives, has only the name of its port.
  const untyped = ports.filter(({ node }) => node.dtype === null && node.op !== "tuple");

  const outermost = outermostLayers(model.layers);
  const layerOf = (node: NodeInfo) => outermost.get(node.layer);

  const steps: Step[] = [];
  const cuts = new Map<NodeInfo, StepResult>();
  for (const [index, layer] of model.layers.entries()) {
    if (layer.parent !== null) continue;
    const typed = layer.outputs.flatMap((name) => {
      const node = name === "" ? undefined : nodeOf(model, name);
      return node?.dtype && node.parent === null && layerOf(node) === layer.name ? [{ name, node }] : [];
    });
    const own = [...typed, ...untyped.filter(({ node }) => layerOf(node) === layer.name)];
    if (own.length === 0) continue;
    const isConstant = !own.some(({ node }) => graph.varying.has(node));
    const step: Step = { name: layer.name, index, results: [], reads: [], between: [], isConstant };
    step.results = own.map(({ name, node }) => {
      const isCut = node.dtype !== null && graph.varying.has(node);
      return { name, node, step, isCut, isOutput: outputs.has(node), isLive: live.has(node) };
    });
    for (const result of step.results) if (result.isCut) cuts.set(result.node, result);
    steps.push(step);
  }
  for (const step of steps) {
    const isForeign = (node: NodeInfo) => cuts.has(node) && cuts.get(node)?.step !== step;
    const own = step.results.map(({ node }) => node);
    const reached = [...graph.reach(own, (node) => graph.varying.has(node) && !isForeign(node))];
    step.reads = reached.filter(isForeign).map((node) => cuts.get(node) as StepResult);
    const passed = reached.filter((node) => graph.varying.has(node) && !isForeign(node));
    step.between = [...new Set(passed.flatMap((node) => layerOf(node) ?? []))].filter((name) => name !== step.name);
  }
  return steps;
}

/**
 * The layers that only pass a step's result on, as an Identity does. They have no node and so no row, but a file holds
 * them, and a check may fail on one. Each is added to the `between` of the steps that read it.
 */
export function passingStepsOf(model: Model, steps: Step[]): Step[] {
  const cuts = new Map(steps.flatMap(({ results }) => results.flatMap((one) => (one.isCut ? [[one.node, one]] : []))));
  const outputs = new Set(model.outputs.map(({ name }) => name));
  const byTensor = new Map<string, Step>();
  const passedBy = (layer: LayerInfo) =>
    layer.inputs.flatMap((name) => byTensor.get(name) ?? []).flatMap(({ name, between }) => [name, ...between]);
  const { layers } = model;
  for (const [index, layer] of layers.entries()) {
    const [name] = layer.outputs;
    const source = layer.parent === null && name ? cuts.get(nodeOf(model, name) as NodeInfo) : undefined;
    if (!source || source.step.index >= index) continue;
    const between = passedBy(layer);
    const step: Step = { name: layer.name, index, results: [], reads: [source], between, isConstant: false };
    step.results.push({ name, node: source.node, step, isCut: false, isOutput: outputs.has(name), isLive: true });
    byTensor.set(name, step);
  }
  for (const step of steps) step.between.push(...passedBy(layers[step.index]));
  const passing = [...byTensor.values()];
  const ends = passing.filter(({ results }) => results[0].isOutput);
  const needed = new Set([...steps.filter(isLive), ...ends].flatMap(({ between }) => between));
  return passing.filter(({ name, results }) => results[0].isOutput || needed.has(name));
}

export const isLive = ({ results }: Step): boolean => results.some((result) => result.isLive);

/** Some steps, in order, and which of their results are outputs. */
export interface Part {
  steps: Step[];
  outputs: StepResult[];
}

/** Its outputs are the model's own, and what it does not read itself. Any other would keep layers from being fused. */
export function partOf(steps: readonly Step[]): Part {
  const read = new Set(steps.flatMap(({ reads }) => reads));
  const ordered = steps.toSorted((a, b) => a.index - b.index);
  const passed = new Set(steps.flatMap(({ between }) => between));
  const isRead = (result: StepResult) => (result.isCut ? read.has(result) : passed.has(result.step.name));
  const isEnd = (result: StepResult) => result.isOutput || !isRead(result);
  const endsOf = ({ results }: Step) => {
    const used = results.filter((result) => result.isLive);
    return (used.length > 0 ? used : results).filter(isEnd);
  };
  return { steps: ordered, outputs: ordered.flatMap(endsOf) };
}

/** How many steps a fusion may span and still lie whole in one stretch. */
const LONGEST_FUSION = 12;
const MOST_STRETCHES = 64;

/** Short parts that cover the steps, each overlapping the next by half. Little rounding builds up within one. */
export function stretchesOf(steps: readonly Step[]): Part[] {
  const short = Math.min(LONGEST_FUSION, Math.max(2, Math.ceil(steps.length / 4)));
  const stride = Math.max(short, Math.ceil(steps.length / MOST_STRETCHES));
  if (steps.length <= 2 * stride) return [];
  const length = Math.ceil(steps.length / stride) - 1;
  return Array.from({ length }, (_, index) => partOf(steps.slice(index * stride, (index + 2) * stride)));
}

/** Those of `steps` that the `ends` depend on within them, nearest first. */
export function ancestorsOf(ends: readonly Step[], steps: readonly Step[]): Step[] {
  const within = new Set(steps);
  const reached = new Set(ends);
  for (const { reads } of reached) for (const { step } of reads) if (within.has(step)) reached.add(step);
  return [...reached];
}
