// The analyses that go through a run again: NaNs, health and profile.

import { describe, refuse } from "../checks.js";
import type { NativeTrace } from "../native.js";
import type { Owned } from "../owned.js";
import type { Controls } from "../slices.js";
import { analyse, wantsNodes } from "./jobs.js";
import type { Subject, UnwordedElement, UnwordedReport } from "./native.js";
import type * as api from "./types.js";
import {
  describeDead,
  describeElement,
  describeOverflow,
  describeSaturation,
  describeSwallowing,
  summarise,
} from "./wording.js";

function worded<T extends { subject: Subject }>(entry: T, describeEntry: (entry: T) => string) {
  const { subject, ...fields } = entry;
  const { name, layer, op } = subject;
  return { name: name as string, ...(layer !== null && { layer, op }), ...fields, message: describeEntry(entry) };
}

export function firstNonFinite(trace: Owned<NativeTrace>, options: api.DiagnosisOptions & Controls) {
  const begin = () => trace.engine.native.firstNonFinite(trace.handle, wantsNodes(options, "firstNonFinite"));
  return analyse(trace.engine, options, begin, (name) => name);
}

function explanationOf({ element, origins, swallowed, ...outcome }: UnwordedReport): api.NonFiniteExplanation {
  const word = (entry: UnwordedElement) => worded(entry, describeElement);
  const explanation = {
    ...word(element),
    origins: origins.map(word),
    swallowed: swallowed && worded(swallowed, describeSwallowing),
    ...outcome,
  };
  return { ...explanation, summary: summarise(explanation) };
}

export function explainNonFinite(trace: Owned<NativeTrace>, options: api.DiagnosisOptions & Controls) {
  const begin = () => trace.engine.native.explainNonFinite(trace.handle, wantsNodes(options, "explainNonFinite"));
  return analyse(trace.engine, options, begin, (report) => report && explanationOf(report));
}

export function healthOf(trace: Owned<NativeTrace>, options: api.HealthOptions & Controls) {
  const begin = () => {
    const nodes = wantsNodes<api.HealthOptions>(options, "health", ["saturation"]);
    const { saturation = 0.01 } = options;
    if (!(typeof saturation === "number" && saturation >= 0 && saturation <= 1))
      refuse(`saturation must be a share from 0 to 1, but is ${describe(saturation)}`);
    return trace.engine.native.healthOf(trace.handle, saturation, nodes);
  };
  return analyse(
    trace.engine,
    options,
    begin,
    ({ dead, saturated, float16 }): api.Health => ({
      dead: dead.map((entry) => worded(entry, describeDead)),
      saturated: saturated.map((entry) => worded(entry, describeSaturation)),
      float16: float16.map((entry) => worded(entry, describeOverflow)),
    }),
  );
}

function withTotal(nodes: api.NodeProfile[]): api.Profile {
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

export function profileOf(trace: Owned<NativeTrace>, options: api.DiagnosisOptions & Controls) {
  const begin = () => trace.engine.native.profileOf(trace.handle, wantsNodes(options, "profile"));
  return analyse(trace.engine, options, begin, withTotal);
}
