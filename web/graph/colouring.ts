// What the colours of the nodes mean, in each mode.
import { type Colour, cssColour, INFINITY_COLOUR, inkOn, NAN_COLOUR, sequential } from "../logic/colours.js";
import type { Item } from "../panels.js";
import type { ItemsByName } from "./labels.js";
import { type Graph, isGroup, type Part } from "./parts.js";

export const MODES = {
  operator: "Operator",
  range: "Range",
  sparsity: "Sparsity",
  time: "Time",
  nan: "NaN",
  change: "Change",
  error: "Error",
} as const;
export type Mode = keyof typeof MODES;

export function modeOf(setting: unknown): Mode {
  return typeof setting === "string" && Object.hasOwn(MODES, setting) ? (setting as Mode) : "operator";
}

export interface Paint {
  fill: string;
  ink?: string;
  /** The value behind the colour, so that colour is never the only way to tell. */
  text?: string;
}

export interface Legend {
  title: string;
  ramp?: { low: string; high: string; colours: string[] };
  swatches: { fill: string; label: string }[];
}

export interface Colouring {
  paintOf(part: Part): Paint | undefined;
  legend: Legend;
}

const KINDS: { label: string; fill: string; families: Item["family"][] }[] = [
  { label: "product", fill: "var(--graph-product)", families: ["convolution", "product", "recurrence"] },
  { label: "activation", fill: "var(--graph-activation)", families: ["activation", "softmax"] },
  { label: "pool, norm", fill: "var(--graph-reduction)", families: ["pooling", "normalization", "reduction"] },
];

const LARGEST_LAYER = 16;

function byOperator(items: ItemsByName): Colouring {
  const itemOf = ({ name }: Part) => items.get(name ?? "");
  // A fused function, or a small scope with no other in it, takes the colour of its main operator.
  const operatorsOf = (part: Part) => {
    const isOneLayer = part.kind === "scope" && part.children.length <= LARGEST_LAYER && !part.children.some(isGroup);
    return isOneLayer || itemOf(part)?.op === "call" ? part.children : [part];
  };
  return {
    paintOf: (part) =>
      KINDS.find(({ families }) => operatorsOf(part).some((one) => families.includes(itemOf(one)?.family ?? null))),
    legend: { title: "", swatches: KINDS },
  };
}

type Measure = (item: Item) => number | undefined;

/** Each part's measure. A group's is that of everything in it, combined. */
function measureParts({ parts }: Graph, items: ItemsByName, measure: Measure, combine = Math.max): Map<Part, number> {
  const values = new Map<Part, number>();
  const add = (part: Part | undefined, value: number | undefined) => {
    if (!part || value === undefined || Number.isNaN(value)) return;
    const known = values.get(part);
    values.set(part, known === undefined ? value : combine(known, value));
  };
  for (const part of parts.toReversed()) {
    const item = part.name === undefined ? undefined : items.get(part.name);
    add(part, item && measure(item));
    if (part.parent?.parent) add(part.parent, values.get(part));
  }
  return values;
}

const paint = (colour: Colour, text: string): Paint => ({
  fill: cssColour(colour),
  ink: cssColour(inkOn(colour)),
  text,
});

function figure(value: number): string {
  if (value === Infinity) return "∞";
  return value === 0 || (value >= 1e-3 && value < 1e5) ? String(Number(value.toPrecision(3))) : value.toExponential(1);
}

const RAMP_STEPS = 32;

/** On a logarithmic scale between the least and greatest positive values, unless the ends are given. */
function ramp(title: string, values: Map<Part, number>, format = figure, ends?: [number, number]): Colouring {
  const positive = [...values.values()].filter((value) => value > 0 && value < Infinity);
  const [low, high] = ends ?? [
    positive.reduce((a, b) => Math.min(a, b), positive[0] ?? 0),
    positive.reduce((a, b) => Math.max(a, b), 0),
  ];
  const scale = ends ? (value: number) => value : Math.log;
  const fraction = (value: number) =>
    value < low || value === 0 ? 0 : value >= high ? 1 : (scale(value) - scale(low)) / (scale(high) - scale(low));
  const colours = Array.from({ length: 9 }, (_, i) => cssColour(sequential(i / 8)));
  return {
    paintOf(part) {
      const value = values.get(part);
      if (value === undefined) return undefined;
      return paint(sequential(Math.round(fraction(value) * RAMP_STEPS) / RAMP_STEPS), format(value));
    },
    legend:
      values.size > 0
        ? { title, ramp: { low: format(low), high: format(high), colours }, swatches: [] }
        : { title: `${title}: none`, swatches: [] },
  };
}

function byFaults(graph: Graph, items: ItemsByName): Colouring {
  const nans = measureParts(graph, items, (item) => item.stats?.nans);
  const infinities = measureParts(graph, items, (item) => item.stats?.infs);
  const swatches = [
    { label: "NaN", fill: cssColour(NAN_COLOUR) },
    { label: "infinity", fill: cssColour(INFINITY_COLOUR) },
  ];
  return {
    paintOf(part) {
      if (nans.get(part)) return paint(NAN_COLOUR, `${nans.get(part)} NaN`);
      return infinities.get(part) ? paint(INFINITY_COLOUR, `${infinities.get(part)} ∞`) : undefined;
    },
    legend: { title: "Holds", swatches },
  };
}

function elementCount({ shape, fields }: Pick<Item, "shape" | "fields">): number {
  if (fields) return fields.reduce((sum, field) => sum + elementCount(field), 0);
  return shape?.reduce((count: number, extent) => count * (typeof extent === "number" ? extent : NaN), 1) ?? NaN;
}

const magnitude: Measure = ({ stats }) => stats && Math.max(Math.abs(stats.min), Math.abs(stats.max));
const sparsity: Measure = (item) => item.stats && item.stats.zeros / elementCount(item);
const change: Measure = (item) => (Number.isNaN(item.change) ? Infinity : item.change || undefined);

export function colourBy(mode: Mode, graph: Graph, items: ItemsByName): Colouring {
  switch (mode) {
    case "operator":
      return byOperator(items);
    case "nan":
      return byFaults(graph, items);
    case "range":
      return ramp("Largest magnitude", measureParts(graph, items, magnitude));
    case "change":
      return ramp("Change from edits", measureParts(graph, items, change));
    case "error":
      return ramp(
        "Error from the reference",
        measureParts(graph, items, ({ error }) => error),
      );
    case "sparsity":
      return ramp("Zeros", measureParts(graph, items, sparsity), (value) => `${figure(100 * value)}%`, [0, 1]);
    case "time": {
      const times = measureParts(
        graph,
        items,
        (item) => item.milliseconds,
        (a, b) => a + b,
      );
      return ramp("Time", times, (value) => `${figure(value)} ms`);
    }
  }
}
