// The ranges of a model's tensors over all the inputs, and the report's row for each layer.

import { RelayScopeError } from "../errors.js";
import type { Model } from "../model.js";
import { listSome } from "../words.js";
import type { Judge } from "./judge.js";
import { type Bounds, EMPTY_RANGE, joinRanges, type Range, rangeOf } from "./measures.js";
import type { Mixer } from "./mixer.js";
import { rankUnits, type Sensitivity } from "./sensitivity.js";
import type { LayerPrecision } from "./types.js";
import type { Work } from "./work.js";

/** It also makes sure that float32 gives something to compare with. */
export async function measureRanges(judge: Judge, tensors: readonly string[], bounds: Bounds, work: Work) {
  const ranges = new Map<string, Range>();
  const broken: string[] = [];
  let hasValues = false;
  await work.begin("calibrating", judge.samples.count);
  for (const index of judge.indices) {
    await judge.withTrace(index, work, (trace, { outputs }) => {
      hasValues ||= outputs.some(({ data }) => data.length > 0);
      for (const name of tensors.filter((tensor) => trace.has(tensor)))
        ranges.set(name, joinRanges(ranges.get(name) ?? EMPTY_RANGE, rangeOf(trace, name, bounds)));
      if (judge.outputNames.some((name) => trace.has(name) && trace.stats(name).nans > 0))
        broken.push(judge.nameOf(index));
    });
    await work.advance();
  }
  if (!hasValues)
    throw new RelayScopeError("evaluation", "the outputs are empty for every input, so there is nothing to compare");
  const finding = `the outputs have NaNs in float32 already, for ${listSome(broken, 3)}`;
  if (broken.length === judge.samples.count)
    throw new RelayScopeError("evaluation", `${finding}, so there is nothing to compare with; find their cause first`);
  if (broken.length > 0) judge.warnings.add(`${finding}; a NaN in the same place counts as no error`);
  return ranges;
}

export interface Findings {
  units: Mixer["units"];
  sensitivities: Sensitivity[];
  ranges: ReadonlyMap<string, Range>;
  isClassifier: boolean;
}

/** Above this, an effect is more than the usual noise of rounding. */
const LARGE_EFFECT = 0.05;
const SIMILAR_EFFECT = 0.5;

/**
 * Worst first. A tensor that does not survive rounding gives its producer and its readers effects of the same order, and the
 * producer is then put before them, since that is where the trouble starts.
 */
function orderUnits(units: Mixer["units"], sensitivities: Sensitivity[]): number[] {
  const ranked = sensitivities.map(({ effect, error }) => ({ effect, error: effect > LARGE_EFFECT ? 0 : error }));
  const ofReaders = new Map<string, number>();
  for (let unit = units.length - 1; unit >= 0; unit--) {
    const own = ranked[unit].effect;
    const theirs = units[unit].outputs.reduce((most, tensor) => Math.max(most, ofReaders.get(tensor) ?? 0), own);
    if (own > LARGE_EFFECT && own >= SIMILAR_EFFECT * theirs) ranked[unit].effect = theirs;
    for (const tensor of units[unit].inputs)
      ofReaders.set(tensor, Math.max(ofReaders.get(tensor) ?? 0, ranked[unit].effect));
  }
  return rankUnits(ranked);
}

/** Worst first. Then come the layers that give floats and are never converted, in the model's order. */
export function rowsOf(model: Model, { units, sensitivities, ranges, isClassifier }: Findings): LayerPrecision[] {
  const places = new Map(orderUnits(units, sensitivities).map((unit, place) => [unit, place]));
  const unitOf = new Map(units.flatMap(({ layers }, unit) => layers.map((name) => [name, unit] as const)));
  const rangeOfAll = (tensors: readonly string[]) =>
    tensors.map((tensor) => ranges.get(tensor) ?? EMPTY_RANGE).reduce(joinRanges, EMPTY_RANGE);
  const placeOf = ({ name }: LayerPrecision) => places.get(unitOf.get(name) ?? -1) ?? units.length;

  const rows = model.layers.flatMap(({ name, op, outputs, nodes, parent }, position): LayerPrecision[] => {
    const index = unitOf.get(name) ?? -1;
    const unit = units[index];
    const found = sensitivities[index]?.effectInputs > 0 ? sensitivities[index] : undefined;
    // In Relay text, a layer's tensors have other names once they are written.
    const isNamed = outputs.some((tensor) => ranges.has(tensor));
    const { min, max, smallest, ...counts } = rangeOfAll(isNamed || !unit ? outputs : unit.outputs);
    if (!unit && (counts.count === 0 || nodes.length === 0 || parent !== null)) return [];
    return [
      {
        name,
        op,
        position,
        unit: [...(unit?.layers ?? [])],
        min: min <= max ? min : null,
        max: min <= max ? max : null,
        smallest: Number.isFinite(smallest) ? smallest : null,
        ...counts,
        error: found?.error ?? null,
        effect: found?.effect ?? null,
        effectInputs: found?.effectInputs ?? 0,
        topChanges: found && isClassifier ? found.topChanges : null,
      },
    ];
  });
  return rows.sort((first, second) => placeOf(first) - placeOf(second));
}
