// Fingerprints: a few numbers a node, by which a run on another machine can be told to be the same or not.

import { checkInteger, checkOptions, describe, listOf, refuse } from "../api/checks.js";
import { elementsOf } from "../api/dtypes.js";
import { RelayScopeError } from "../api/errors.js";
import type { Fingerprint, NodeFingerprint } from "../api/scene.js";
import type { Trace } from "../api/trace.js";
import type { DType, Tensor } from "../api/types.js";

export interface FingerprintOptions {
  /** Nodes to have in any case, such as those of `until`. The last node always is. */
  include?: readonly string[];
  /** How many others at most, evenly spread; by default 40. */
  most?: number;
}

export type Measure = Exclude<keyof NodeFingerprint, "name">;

export interface FingerprintDifference {
  name: string;
  /** Nothing if this run has no value for the node. */
  measure?: Measure;
  expected?: number;
  actual?: number;
  /** All of the above, in words. */
  message: string;
}

export interface FingerprintCheck {
  /** Whether there was something to compare, and all of it agreed. */
  reproduced: boolean;
  /** How many nodes were compared, how many of them agreed, and how many the fingerprint's run had. */
  checked: number;
  agreed: number;
  total: number;
  first: FingerprintDifference | null;
}

const MEASURES: Record<Measure, string> = {
  nans: "count of NaNs",
  infs: "count of infinities",
  min: "minimum",
  max: "maximum",
  mean: "mean",
  std: "standard deviation",
  projection: "sum weighted by position",
};

/** Fused multiply-adds and the order of sums differ between builds. These are shares of a node's magnitude. */
const ROUNDING = 2e-4;
const COARSE_ROUNDING: Partial<Record<DType, number>> = { float16: 4e-3, bfloat16: 3e-2 };
/** What is left where large terms cancel: a share of the largest magnitude so far, or of 1 if that is less. */
const RESIDUE = 5e-7;

function rounded(value: number): number {
  return Number.isFinite(value) ? Number(value.toPrecision(6)) + 0 : Number.NaN;
}

/** From -1 to 1. Links depend on these very numbers. */
function weightAt(position: number): number {
  const mixed = Math.imul(position + 1, 0x9e3779b1);
  return Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) / 2 ** 31;
}

/** The other measures are blind to order, and so to a transposition or to another class's winning. */
function projectionOf(tensors: Tensor[]): number {
  let [sum, position] = [0, 0];
  for (const tensor of tensors) {
    const data = elementsOf(tensor);
    for (let i = 0; i < data.length; i++, position++) {
      const value = Number(data[i]);
      if (Number.isFinite(value)) sum += weightAt(position) * value;
    }
  }
  return sum / Math.sqrt(Math.max(position, 1));
}

/** Nothing if the run has no value by that name, or if it is a function or a reference. */
function measureNode(trace: Trace, name: string): { node: NodeFingerprint; tensors: Tensor[] } | undefined {
  try {
    const { min, max, mean, std, nans, infs } = trace.stats(name);
    const tensors = Object.values(trace.toRecord(name));
    const measures = { min: rounded(min), max: rounded(max), mean: rounded(mean), std: rounded(std) };
    return { node: { name, ...measures, projection: rounded(projectionOf(tensors)), nans, infs }, tensors };
  } catch (error) {
    if (error instanceof RelayScopeError && ["name", "missing-value", "argument"].includes(error.code))
      return undefined;
    throw error;
  }
}

export function fingerprintOf(trace: Trace, options: FingerprintOptions = {}): Fingerprint {
  checkOptions(options, ["include", "most"], "fingerprintOf");
  // A program that only hands back an input has no nodes, but has a result.
  const names = trace.names.length > 0 ? trace.names : ["output"];
  const count = Math.min(checkInteger(options.most ?? 40, 1, "most"), names.length);
  const spread = Array.from({ length: count }, (_, i) => names[Math.ceil(((i + 1) * names.length) / count) - 1]);
  const chosen = new Set([...spread, ...listOf(options.include)]);
  const ordered = new Set([...names.filter((name) => chosen.has(name)), ...(count < names.length ? chosen : [])]);
  const nodes = [...ordered].flatMap((name) => measureNode(trace, name)?.node ?? []);
  return { total: Math.max(names.length, nodes.length), nodes };
}

function magnitudeOf({ min, max }: NodeFingerprint): number {
  return Math.max(Math.abs(min), Math.abs(max)) || 0;
}

/** Judged from this run's own values, so that a link cannot widen it. */
function allowance(measure: Measure, node: NodeFingerprint, tensors: Tensor[], residue: number): number {
  if (measure === "nans" || measure === "infs") return 0;
  const isExtreme = measure === "min" || measure === "max";
  const share = tensors.reduce((most, { dtype }) => Math.max(most, COARSE_ROUNDING[dtype] ?? 0), ROUNDING);
  const rounding = share * (isExtreme ? magnitudeOf(node) : Math.hypot(node.mean, node.std) || 0) + residue;
  if (tensors.length !== 1 || !/^u?int8$/.test(tensors[0].dtype)) return rounding;
  // A quantised value on the edge between two steps can fall either way, but few values are on an edge.
  const size = tensors[0].data.length;
  return rounding + (isExtreme ? 1 : (measure === "projection" ? 0.2 : 0.02) + 1 / Math.sqrt(size || 1));
}

function describeDifference(name: string, measure: Measure, expected: number, actual: number): string {
  const gap = Math.abs(actual - expected);
  const amount = Number.isFinite(gap) ? `, a difference of ${Number(gap.toPrecision(3))}` : "";
  return `the ${MEASURES[measure]} of ${name} is ${actual} here and was ${expected}${amount}`;
}

/** Compares a run with the fingerprint of another, allowing for rounding between machines and builds. */
export function checkFingerprint(trace: Trace, fingerprint: Fingerprint): FingerprintCheck {
  if (!Array.isArray(fingerprint?.nodes)) refuse(`checkFingerprint needs a fingerprint, not ${describe(fingerprint)}`);
  const { nodes, total } = fingerprint;
  let largest = 0;
  const differences = nodes.flatMap((recorded): FingerprintDifference[] => {
    const { name } = recorded;
    const found = measureNode(trace, name);
    if (!found) return [{ name, message: `${name} has no value here` }];
    largest = Math.max(largest, magnitudeOf(found.node));
    const differs = (measure: Measure) => {
      const allowed = allowance(measure, found.node, found.tensors, RESIDUE * Math.min(largest, 1));
      const [expected, actual] = [recorded[measure], found.node[measure]];
      return !(Object.is(expected, actual) || Math.abs(actual - expected) <= allowed);
    };
    const measure = (Object.keys(MEASURES) as Measure[]).find(differs);
    if (!measure) return [];
    const [expected, actual] = [recorded[measure], found.node[measure]];
    return [{ name, measure, expected, actual, message: describeDifference(name, measure, expected, actual) }];
  });
  const [checked, agreed] = [nodes.length, nodes.length - differences.length];
  return { reproduced: checked > 0 && agreed === checked, checked, agreed, total, first: differences[0] ?? null };
}
