// A model's parameters and nodes, as the page lists them.
import {
  type BoundScene,
  type Model,
  type NodeInfo,
  type PortInfo,
  RelayScopeError,
  type Scene,
  type SceneRun,
  type Trace,
  type TypeInfo,
} from "relayscope";
import type { Item } from "../panels.js";
import { declarationLines, printedLines } from "./lines.js";
import { forShapesMet } from "./shapes.js";

/** What holds for every run of a model. */
interface Outline {
  parameters: PortInfo[];
  unbound: Set<string>;
  weightLike: Set<string>;
  nodes: readonly NodeInfo[];
  declared: Map<string, number>;
  listing: string | undefined;
}

const outlines = new WeakMap<Model, Outline>();

/** Layers whose operands after the first are learnt. */
const layer = /conv[123]d|dense|bias_add|_norm$|prelu|quantize$/;

function typeText({ dtype, shape, fields }: TypeInfo): string {
  if (fields) return `(${fields.map(typeText).join(", ")})`;
  if (!dtype || !shape) return "?";
  return shape.length === 0 ? dtype : `Tensor[(${shape.map((extent) => extent ?? "?").join(", ")}), ${dtype}]`;
}

function outlineOf({ model: source }: Scene, { model, bindings }: BoundScene): Outline {
  const known = new Map(bindings.map((binding) => [binding.parameter, binding]));
  const bound = Object.keys(model.params).map((name) => {
    const { dtype, shape } = known.get(name) ?? model.params[name];
    return { name, dtype, shape };
  });
  const text = typeof source === "string" ? source : model.toText({ types: false, metadata: false });
  const listing = typeof source === "string" ? undefined : text;
  const nodes = listing === undefined ? model.nodes : printedLines(model, listing);
  const { inputs } = model;
  return {
    parameters: [...inputs, ...bound],
    unbound: new Set(inputs.map(({ name }) => name)),
    weightLike: new Set(nodes.flatMap((node) => (layer.test(node.op) ? node.inputs.slice(1) : []))),
    nodes,
    declared: declarationLines(text, nodes[0]?.line ?? Infinity),
    listing,
  };
}

/** A parameter that a run to some node does not need may have no value. */
function hasValue(trace: Trace | undefined, name: string): boolean {
  try {
    return trace?.stats(name) !== undefined;
  } catch (error) {
    if (error instanceof RelayScopeError) return false;
    throw error;
  }
}

function parameterItems(outline: Outline, { bindings }: BoundScene, run: SceneRun | undefined): Item[] {
  const generated = new Set((run?.source ?? run)?.trace.generated);
  const companions = new Map(run?.companions.companions.map((companion) => [companion.name, companion]));
  const arrays = new Set(bindings.filter(({ isSingle }) => isSingle).map(({ parameter }) => parameter));
  const items = outline.parameters.map((port): Item => {
    const { name } = port;
    const isUnbound = outline.unbound.has(name);
    return {
      ...port,
      op: "parameter",
      role: (isUnbound || arrays.has(name)) && !outline.weightLike.has(name) ? "input" : "weight",
      type: typeText(port),
      aliases: [],
      inputs: [],
      attributes: {},
      parent: null,
      line: outline.declared.get(name) ?? outline.declared.get(`v${name}`) ?? null,
      generated: generated.has(name),
      ...(companions.has(name) && { companion: companions.get(name) }),
      readable: run !== undefined && (!isUnbound || generated.has(name) || hasValue(run.trace, name)),
    };
  });
  const place = ({ role, line }: Item) => (role === "input" ? 0 : 2 ** 32) + (line ?? 0);
  return items.sort((a, b) => place(a) - place(b));
}

const typesMet = forShapesMet(({ nodes }) =>
  nodes.map(({ type, dtype, shape, fields }) => ({ type, dtype, shape, ...(fields && { fields }) })),
);

function nodeItems({ edits }: Scene, { nodes }: Outline, run: SceneRun | undefined): Item[] {
  // A tensor that replaces another may have other extents than the inputs imply.
  const types = run && !edits.some(({ kind }) => kind === "replace") ? typesMet(run) : [];
  const readable = new Set(run?.trace.names);
  // An edited run repeats only part of the work, so the times are those of the whole one.
  const times = new Map((run?.original ?? run?.trace)?.timings.map(({ name, ms }) => [name, ms]));
  return nodes.map(({ index, ...node }) => ({
    ...node,
    ...types[index],
    role: "node",
    generated: false,
    readable: readable.has(node.name),
    milliseconds: times.get(node.name),
  }));
}

/** A later stage has fewer parameters, and each of its nodes stands at the line of the one whose value it has. */
function outlineOfStage(source: Outline, model: Model): Outline {
  const lines = new Map(source.nodes.map(({ name, line }) => [name, line]));
  const left = new Set([...model.inputs.map(({ name }) => name), ...Object.keys(model.params)]);
  const nodes = model.nodes.map((node) => {
    const sources = model.sourcesOf(node.name).sort((a, b) => Number(a.holdsValue) - Number(b.holdsValue));
    const last = sources.at(-1);
    return {
      ...node,
      sources: sources.map(({ name }) => name),
      line: (last?.holdsValue && lines.get(last.name)) || null,
    };
  });
  return { ...source, parameters: source.parameters.filter(({ name }) => left.has(name)), nodes };
}

function remembered(model: Model, make: () => Outline): Outline {
  const outline = outlines.get(model) ?? make();
  outlines.set(model, outline);
  return outline;
}

export function listItems(scene: Scene, bound: BoundScene, run: SceneRun | undefined) {
  const { model } = run?.source ?? bound;
  const written = remembered(model, () => outlineOf(scene, { ...bound, model }));
  const outline = run?.source ? remembered(run.model, () => outlineOfStage(written, run.model)) : written;
  return {
    items: [...parameterItems(outline, bound, run), ...nodeItems(scene, outline, run)],
    listing: outline.listing,
  };
}
