// The analyses that go through a run again: NaNs, health and profile.

import { checkFlag, checkOptions, describe, refuse } from "../checks.js";
import type { NativeTrace } from "../native.js";
import type { Owned } from "../owned.js";
import type { Subject, UnwordedElement } from "./native.js";
import type * as api from "./types.js";
import {
  describeDead,
  describeElement,
  describeOverflow,
  describeSaturation,
  describeSwallowing,
  summarise,
} from "./wording.js";

/** Checks the options of `call`, which takes `others` beside `nodes`. */
export function wantsNodes<T extends api.DiagnosisOptions>(
  options: T,
  call: string,
  others: (keyof T & string)[] = [],
): boolean {
  checkOptions(options, [...others, "nodes"], call);
  return checkFlag(options.nodes ?? false, "nodes");
}

function worded<T extends { subject: Subject }>(entry: T, describeEntry: (entry: T) => string) {
  const { subject, ...fields } = entry;
  const { name, layer, op } = subject;
  return { name: name as string, ...(layer !== null && { layer, op }), ...fields, message: describeEntry(entry) };
}

export function firstNonFinite({ engine, handle }: Owned<NativeTrace>, options: api.DiagnosisOptions): string | null {
  return engine.take(engine.native.firstNonFinite(handle, wantsNodes(options, "firstNonFinite")));
}

export function explainNonFinite(
  { engine, handle }: Owned<NativeTrace>,
  options: api.DiagnosisOptions,
): api.NonFiniteExplanation | null {
  const report = engine.take(engine.native.explainNonFinite(handle, wantsNodes(options, "explainNonFinite")));
  if (!report) return null;
  const { element, origins, swallowed, ...outcome } = report;
  const word = (entry: UnwordedElement) => worded(entry, describeElement);
  const explanation = {
    ...word(element),
    origins: origins.map(word),
    swallowed: swallowed && worded(swallowed, describeSwallowing),
    ...outcome,
  };
  return { ...explanation, summary: summarise(explanation) };
}

export function healthOf({ engine, handle }: Owned<NativeTrace>, options: api.HealthOptions): api.Health {
  const nodes = wantsNodes(options, "health", ["saturation"]);
  const { saturation = 0.01 } = options;
  if (!(typeof saturation === "number" && saturation >= 0 && saturation <= 1))
    refuse(`saturation must be a share from 0 to 1, but is ${describe(saturation)}`);
  const { dead, saturated, float16 } = engine.take(engine.native.healthOf(handle, saturation, nodes));
  return {
    dead: dead.map((entry) => worded(entry, describeDead)),
    saturated: saturated.map((entry) => worded(entry, describeSaturation)),
    float16: float16.map((entry) => worded(entry, describeOverflow)),
  };
}

export function profileOf({ engine, handle }: Owned<NativeTrace>, options: api.DiagnosisOptions): api.Profile {
  const nodes = engine.take(engine.native.profileOf(handle, wantsNodes(options, "profile")));
  const own = nodes.filter((node) => node.within === null);
  const sum = (key: Exclude<keyof api.Cost, "counted">) => own.reduce((total, node) => total + node[key], 0);
  const total = {
    ms: sum("ms"),
    multiplyAdds: sum("multiplyAdds"),
    operations: sum("operations"),
    counted: own.every((node) => node.counted),
    bytesRead: sum("bytesRead"),
    bytesWritten: sum("bytesWritten"),
  };
  return { nodes, total };
}
