// The analyses that go through a run again: NaNs, health and profile.

import { checkOptions, describe, refuse } from "../checks.js";
import type { NativeTrace } from "../native.js";
import type { Owned } from "../owned.js";
import type { Unworded } from "./native.js";
import type * as api from "./types.js";
import { describeDead, describeFinding, describeOverflow, describeSaturation, summarise } from "./wording.js";

function worded<T>(entry: T, describeEntry: (entry: T) => string): T & { message: string } {
  return { ...entry, message: describeEntry(entry) };
}

export function explainNonFinite({ engine, handle }: Owned<NativeTrace>): api.NonFiniteExplanation | null {
  const report = engine.take(engine.native.explainNonFinite(handle));
  if (!report) return null;
  const { finding, reachesOutput, harmless } = report;
  const word = (entry: Unworded<api.NonFiniteFinding>) => worded(entry, describeFinding);
  const isMask = harmless.some(({ name, purpose }) => name === finding.name && purpose === "mask");
  const isMeant = finding.op === null || (isMask && finding.value < 0);
  const benign = !reachesOutput && !Number.isNaN(finding.value) && isMeant;
  const explanation = { ...word(finding), reachesOutput, origins: report.origins.map(word), harmless, benign };
  return { ...explanation, summary: summarise(explanation) };
}

export function healthOf({ engine, handle }: Owned<NativeTrace>, options: api.HealthOptions): api.Health {
  checkOptions(options, ["saturation"], "health");
  const { saturation = 0.01 } = options;
  if (!(typeof saturation === "number" && saturation >= 0 && saturation <= 1))
    refuse(`saturation must be a share from 0 to 1, but is ${describe(saturation)}`);
  const { dead, saturated, float16 } = engine.take(engine.native.healthOf(handle, saturation));
  return {
    dead: dead.map((entry) => worded(entry, describeDead)),
    saturated: saturated.map((entry) => worded(entry, describeSaturation)),
    float16: float16.map((entry) => worded(entry, describeOverflow)),
  };
}

export function profileOf({ engine, handle }: Owned<NativeTrace>): api.Profile {
  const nodes = engine.take(engine.native.profileOf(handle));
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
