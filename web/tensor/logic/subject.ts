// Which tensor the settings pick out of a reading: the field, the step, and its stored, real or earlier values.
import type { Tensor } from "relayscope";
import { clamp } from "./axes.js";
import { difference, fieldsOf } from "./numbers.js";
import { realValues } from "./quantisation.js";
import type { Reading } from "./reading.js";

export type Version = "stored" | "real" | "original" | "difference";

export interface Subject {
  /** What the run holds, and what is drawn. */
  stored: Tensor;
  shown: Tensor;
  version: Version;
  versions: Version[];
  /** For a tuple, the path of each tensor in it. */
  paths: string[];
  field: number;
  step: number;
  steps: number;
  /** Whether it is what the node last computed, so that the run can tell what made each element. */
  hasTerms: boolean;
}

/** Nothing if the value holds no tensor. */
export function subjectOf(reading: Reading, fieldText: string, stepText: string, show: string): Subject | undefined {
  const { history = [], quantisation } = reading;
  const steps = Math.max(history.length, 1);
  const step = stepText === "" ? steps - 1 : clamp(Number(stepText), steps);
  const isLatest = step === steps - 1;
  const value = (steps > 1 ? history[step] : reading.value) ?? [];
  const fields = fieldsOf(value);
  const field = clamp(Number(fieldText), fields.length);
  const stored = fields[field]?.tensor;
  if (!stored) return undefined;
  // What is known beside the history is of the last step only.
  const original = isLatest ? fieldsOf(reading.original ?? [])[field]?.tensor : undefined;
  const makers: Record<Version, (() => Tensor) | undefined | false> = {
    stored: () => stored,
    real: isLatest && quantisation && (() => realValues(stored, quantisation)),
    original: original && (() => original),
    difference: original && String(original.shape) === String(stored.shape) && (() => difference(stored, original)),
  };
  const versions = (Object.keys(makers) as Version[]).filter((name) => makers[name]);
  const version = versions.find((name) => name === show) ?? "stored";
  const shown = (makers[version] as () => Tensor)();
  const hasTerms = isLatest && field === 0 && (version === "stored" || version === "real");
  const paths = Array.isArray(value) ? fields.map(({ path }) => path) : [];
  return { stored, shown, version, versions, paths, field, step, steps, hasTerms };
}
