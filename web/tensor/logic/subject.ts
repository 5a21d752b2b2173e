// Which tensor the settings pick out of a reading: the field, the step, and its stored, real or earlier values.
import type { Described } from "../../panels.js";
import { clamp } from "./axes.js";
import { fieldsOf } from "./numbers.js";
import type { Reading } from "./reading.js";

export type Version = "stored" | "real" | "original" | "difference";

export interface Subject {
  /** What the run holds, and what is drawn. */
  stored: Described;
  shown: Described;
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
  const { history = [] } = reading;
  const steps = Math.max(history.length, 1);
  const step = stepText === "" ? steps - 1 : clamp(Number(stepText), steps);
  const isLatest = step === steps - 1;
  const value = (steps > 1 ? history[step] : reading.value) ?? [];
  const fields = fieldsOf<Described>(value);
  const field = clamp(Number(fieldText), fields.length);
  const stored = fields[field]?.tensor;
  if (!stored) return undefined;
  // What is known beside the history is of the last step only.
  const beside = (other: Reading["value"] = []) =>
    isLatest ? fieldsOf<Described>(other).find(({ path }) => path === fields[field].path)?.tensor : undefined;
  const tensors: Record<Version, Described | undefined> = {
    stored,
    real: beside(reading.real),
    original: beside(reading.original),
    difference: beside(reading.difference),
  };
  const versions = (Object.keys(tensors) as Version[]).filter((name) => tensors[name]);
  const version = versions.find((name) => name === show) ?? "stored";
  const shown = tensors[version] ?? stored;
  const hasTerms = isLatest && field === 0 && (version === "stored" || version === "real");
  const paths = Array.isArray(value) ? fields.map(({ path }) => path) : [];
  return { stored, shown, version, versions, paths, field, step, steps, hasTerms };
}
