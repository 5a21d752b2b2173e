// Drives the search on real parts of a model: cuts each out, runs it, and asks a check.

import { RelayScopeError } from "../errors.js";
import { shrink } from "./shrink.js";
import type { Part } from "./steps.js";
import { disposeOf, type Specimen, type Subject } from "./subject.js";
import { stopIfCancelled } from "./trial.js";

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

/** `start` is known to fail. */
export async function search(subject: Subject, start: Part, searching: Searching): Promise<Found> {
  const found = { best: start, checks: 0, isFinished: true };
  await shrink(start, async (part) => {
    stopIfCancelled(subject.signal);
    found.isFinished &&= found.checks < searching.maxChecks;
    const specimen = found.isFinished ? await tryToCut(subject, part) : undefined;
    if (!specimen) return false;
    try {
      const fails = await searching.fails(specimen, part);
      if (fails) found.best = part;
      searching.onChecked(++found.checks, found.best);
      return fails;
    } finally {
      disposeOf(specimen);
    }
  });
  return found;
}

/** Nothing where a model cannot be cut, as at a write to a reference. */
async function tryToCut(subject: Subject, part: Part): Promise<Specimen | undefined> {
  try {
    return await subject.cut(part);
  } catch (error) {
    if (error instanceof RelayScopeError && ["argument", "name", "type"].includes(error.code)) return undefined;
    throw error;
  }
}
