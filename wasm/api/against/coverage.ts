// Which layers a comparison against an engine has checked, and why it has not checked the others.

import type { ComparisonRow } from "../compare/types.js";
import { listOperators } from "../load.js";
import type { LayerInfo } from "../types.js";
import type { Exposure } from "./exposure.js";
import { outermostLayers } from "./steps.js";
import type { Subject } from "./subject.js";
import type { UncheckedLayer } from "./types.js";

export interface Coverage {
  /** Without those that agree but ran on another device. */
  rows: ComparisonRow[];
  unchecked: UncheckedLayer[];
  /** Whether work that was asked of the engine's device is among them. */
  isPartial: boolean;
}

export async function coverageOf(subject: Subject, exposure: Exposure, wanted: string | undefined): Promise<Coverage> {
  const { model } = subject.whole;
  const steps = new Map(subject.steps.map((step) => [step.name, step]));
  const nodes = new Map(model.nodes.map((node) => [node.name, node]));
  const costless = new Set((await listOperators()).flatMap(({ name, cost }) => (cost === "free" ? [name] : [])));
  const callsOf = (layer: LayerInfo) =>
    layer.nodes.flatMap((name) => nodes.get(name) ?? []).filter((one) => one.family);
  // In Relay text, the row of a tuple's field answers for the operator that made the tuple.
  const checked = new Set(exposure.rows.flatMap(({ name, op, covers }) => (op === "field" ? covers : [name])));
  // The rows of a function's results have the names of the layers inside it.
  const outermost = outermostLayers(model.layers);
  for (const name of [...checked]) checked.add(outermost.get(name) ?? name);
  const coverers = new Map(exposure.rows.flatMap(({ name, covers }) => covers.map((covered) => [covered, name])));

  function whyNoRow({ name, parent }: LayerInfo): string {
    if (exposure.refused.has(name)) return exposure.refused.get(name) as string;
    if (parent !== null) return `it lies inside ${parent}, of which only the results can be exposed`;
    const [reason] = steps.get(name)?.results.flatMap((result) => exposure.reasons.get(result.name) ?? []) ?? [];
    const later = coverers.has(name) ? ", but a later row answers for it" : "";
    return reason ?? `its result cannot be exposed as a tensor${later}`;
  }

  const unchecked: UncheckedLayer[] = [];
  const elsewhere = new Map<string, string>();
  let isPartial = exposure.refused.size > 0;
  for (const layer of model.layers) {
    const { name, op } = layer;
    const device = exposure.devices.get(name) ?? null;
    if (!checked.has(name)) {
      if (steps.has(name) || callsOf(layer).length > 0)
        unchecked.push({ name, op, reason: whyNoRow(layer), device: null });
    } else if (wanted !== undefined && device !== wanted && steps.has(name)) {
      const isFree = layer.nodes.length > 0 && callsOf(layer).every((call) => costless.has(call.op));
      const isSpared = steps.get(name)?.isConstant || (!device && isFree);
      const reason = device
        ? `it ran on ${device}, not on ${wanted}`
        : `the engine does not say that it ran on ${wanted}`;
      unchecked.push({ name, op, reason, device });
      elsewhere.set(name, reason);
      isPartial ||= !isSpared;
    }
  }
  const rows = exposure.rows.flatMap((row) => {
    const note = elsewhere.get(outermost.get(row.name) ?? row.name);
    if (note === undefined) return [row];
    return row.ok ? [] : [{ ...row, note: row.note ? `${row.note}; ${note}` : note }];
  });
  return { rows, unchecked, isPartial: isPartial || rows.length === 0 };
}
