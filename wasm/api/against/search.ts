// Drives the search on real parts of a model: cuts each out, runs it, and asks a check.

import { checkSignal } from "../slices.js";
import { shrink } from "./shrink.js";
import type { Part } from "./steps.js";
import { disposeOf, type Specimen, type Subject } from "./subject.js";
import { isUnfitPart } from "./trial.js";

export interface Searching {
  fails(specimen: Specimen, part: Part): Promise<boolean>;
  maxChecks: number;
  onChecked(checks: number, best: Part): void;
}

export interface Found {
  best: Part;
  checks: number;
  isFinished: boolean;
}

/** False too where the model cannot be cut, as at a write to a reference. */
export async function checkPart(subject: Subject, part: Part, fails: Searching["fails"]): Promise<boolean> {
  const specimen = await subject.cut(part).catch((error) => (isUnfitPart(error) ? null : Promise.reject(error)));
  return specimen ? fails(specimen, part).finally(() => disposeOf(specimen)) : false;
}

/** `start` is known to fail. */
export async function search(subject: Subject, start: Part, searching: Searching): Promise<Found> {
  const found = { best: start, checks: 0, isFinished: true };
  await shrink(start, async (part) => {
    checkSignal("check", subject.signal);
    found.isFinished &&= found.checks < searching.maxChecks;
    if (!found.isFinished) return false;
    const fails = await checkPart(subject, part, searching.fails);
    if (fails) found.best = part;
    searching.onChecked(++found.checks, found.best);
    return fails;
  });
  return found;
}
