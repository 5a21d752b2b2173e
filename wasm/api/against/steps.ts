// A model as the layers whose results can be exposed or cut at, with what lies between them seen through.

import type { Model } from "../model.js";
import type { NodeInfo } from "../types.js";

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
  /** Its place in the model's order. */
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

  const steps: Step[] = [];
  const cuts = new Map<NodeInfo, StepResult>();
  for (const layer of model.layers) {
    if (layer.parent !== null || layer.nodes.length === 0) continue;
    const typed = layer.outputs.flatMap((name) => {
      const node = name === "" ? undefined : nodeOf(model, name);
      return node?.dtype && node.parent === null && node.layer === layer.name ? [{ name, node }] : [];
    });
    const own = [...typed, ...untyped.filter(({ node }) => node.layer === layer.name)];
    if (own.length === 0) continue;
    const isConstant = !own.some(({ node }) => graph.varying.has(node));
    const step: Step = { name: layer.name, index: steps.length, results: [], reads: [], between: [], isConstant };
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
    step.between = [...new Set(passed.flatMap(({ layer }) => (layer === null || layer === step.name ? [] : [layer])))];
  }
  return steps;
}

/** Some steps, in order, and which of their results are outputs. */
export interface Part {
  steps: Step[];
  outputs: StepResult[];
}

/** Its outputs are the model's own, and what it does not read itself. Any other would keep layers from being fused. */
export function partOf(steps: readonly Step[]): Part {
  const read = new Set(steps.flatMap(({ reads }) => reads));
  const ordered = steps.toSorted((a, b) => a.index - b.index);
  const isEnd = (result: StepResult) => result.isOutput || !read.has(result);
  const endsOf = ({ results }: Step) => {
    const used = results.filter(({ isLive }) => isLive);
    return (used.length > 0 ? used : results).filter(isEnd);
  };
  return { steps: ordered, outputs: ordered.flatMap(endsOf) };
}

/** Those of `steps` that the `ends` depend on within them, nearest first. */
export function ancestorsOf(ends: readonly Step[], steps: readonly Step[]): Step[] {
  const within = new Set(steps);
  const reached = new Set(ends);
  for (const { reads } of reached) for (const { step } of reads) if (within.has(step)) reached.add(step);
  return [...reached];
}
