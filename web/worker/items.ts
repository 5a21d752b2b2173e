// A model's parameters and nodes, as the page lists them.
import type { BoundScene, Model, NodeInfo, OperandRole, ParameterInfo, Scene, SceneRun, TypeInfo } from "relayscope";
import type { Item } from "../panels.js";
import { forShapesMet } from "./shapes.js";

/** What holds for every run of a model. */
interface Outline {
  parameters: ParameterInfo[];
  weightLike: Set<string>;
  nodes: readonly NodeInfo[];
  listing: string | undefined;
  /** The operator of each layer of a model's file. */
  layerOps: Map<string | null, string>;
}

const outlines = new WeakMap<Model, Outline>();

const LEARNT: readonly OperandRole[] = [
  "weight",
  "bias",
  "gain",
  "slope",
  "mean",
  "variance",
  "scale",
  "zero-point",
  "result-scale",
  "result-zero-point",
];

export function learntInputs({ family, attributes, inputs, inputRoles }: NodeInfo): string[] {
  // Only a dense layer has units. The second factor of any other product is as likely to be data.
  if (family === "product" && !("units" in attributes)) return [];
  return inputs.filter((_, i) => LEARNT.includes(inputRoles[i]));
}

function typeText({ dtype, shape, fields }: TypeInfo): string {
  if (fields) return `(${fields.map(typeText).join(", ")})`;
  if (!dtype || !shape) return "?";
  return shape.length === 0 ? dtype : `Tensor[(${shape.map((extent) => extent ?? "?").join(", ")}), ${dtype}]`;
}

function outlineOf({ model: source }: Scene, model: Model): Outline {
  const listing = typeof source === "string" ? undefined : model.toListing();
  const atLines = <T extends NodeInfo | ParameterInfo>(all: readonly T[]) =>
    all.map((one) => (listing ? { ...one, line: listing.lines.get(one.name) ?? null } : one));
  return {
    parameters: atLines(model.parameters).sort((a, b) => Number(a.bound) - Number(b.bound)),
    weightLike: new Set(model.nodes.flatMap(learntInputs)),
    nodes: atLines(model.nodes),
    listing: listing?.text,
    layerOps: new Map(listing && model.layers.map(({ name, op }) => [name, op])),
  };
}

function parameterItems(outline: Outline, { bindings }: BoundScene, run: SceneRun | undefined): Item[] {
  const generated = new Set((run?.source ?? run)?.trace.generated);
  const companions = new Map(run?.companions.companions.map((companion) => [companion.name, companion]));
  const arrays = new Set(bindings.filter(({ isSingle }) => isSingle).map(({ parameter }) => parameter));
  const items = outline.parameters.map(({ bound, ...port }): Item => {
    const { name } = port;
    return {
      ...port,
      op: "parameter",
      role: (!bound || arrays.has(name)) && !outline.weightLike.has(name) ? "input" : "weight",
      type: typeText(port),
      aliases: [],
      label: name,
      layer: null,
      family: null,
      inputs: [],
      inputRoles: [],
      attributes: {},
      parent: null,
      generated: generated.has(name),
      ...(companions.has(name) && { companion: companions.get(name) }),
      readable: run !== undefined && (bound || generated.has(name) || run.trace.has(name)),
    };
  });
  const place = ({ role, line }: Item) => (role === "input" ? 0 : 2 ** 32) + (line ?? 0);
  return items.sort((a, b) => place(a) - place(b));
}

const typesMet = forShapesMet(({ nodes }) =>
  nodes.map(({ type, dtype, shape, fields }) => ({ type, dtype, shape, ...(fields && { fields }) })),
);

function nodeItems({ edits }: Scene, { nodes, layerOps }: Outline, run: SceneRun | undefined): Item[] {
  // A tensor that replaces another may have other extents than the inputs imply.
  const types = run && !edits.some(({ kind }) => kind === "replace") ? typesMet(run) : [];
  const readable = new Set(run?.trace.names);
  // An edited run repeats only part of the work, so the times are those of the whole one.
  const times = new Map((run?.original ?? run?.trace)?.timings.map(({ name, ms }) => [name, ms]));
  return nodes.map(({ index, ...node }) => ({
    ...node,
    ...types[index],
    ...(layerOps.has(node.layer) && { layerOp: layerOps.get(node.layer) }),
    role: "node",
    generated: false,
    readable: readable.has(node.name),
    milliseconds: times.get(node.name),
  }));
}

/** A later stage has fewer parameters, and each of its nodes stands at the line of the one whose value it has. */
function outlineOfStage(source: Outline, model: Model): Outline {
  const lines = new Map(source.nodes.map(({ name, line }) => [name, line]));
  const left = new Set(model.parameters.map(({ name }) => name));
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
  const written = remembered(model, () => outlineOf(scene, model));
  const outline = run?.source ? remembered(run.model, () => outlineOfStage(written, run.model)) : written;
  return {
    items: [...parameterItems(outline, bound, run), ...nodeItems(scene, outline, run)],
    listing: outline.listing,
  };
}
