// Where an engine ran each of our layers.

import { load } from "../load.js";
import type { Model } from "../model.js";
import type { Step } from "./steps.js";
import type { Answer } from "./trial.js";

/** The nodes that compute each output from the other outputs and the inputs, but for those that an engine folds. */
function nodesBehindOutputs(file: Model): string[][] {
  const outputs = file.outputs.map(({ name }) => name);
  const makers = new Map(file.layers.flatMap((layer) => layer.outputs.map((name) => [name, layer] as const)));
  const varying = new Set(file.inputs.map(({ name }) => name));
  for (const { inputs, outputs: results } of file.layers) {
    if (inputs.some((name) => varying.has(name))) for (const name of results) varying.add(name);
  }
  const isOutput = new Set(outputs);
  return outputs.map((output) => {
    const tensors = new Set([output]);
    for (const name of tensors) {
      for (const input of makers.get(name)?.inputs ?? []) if (!isOutput.has(input)) tensors.add(input);
    }
    return [...tensors].flatMap((name) => (varying.has(name) && makers.get(name)?.name) || []);
  });
}

/** For layers that were written as other nodes, as Relay's are. A layer ran on `wanted` if all its nodes did. */
async function translatedDevices(model: Model, { job }: Answer, devices: Map<string, string>, wanted: string) {
  const file = await load(job.model, { externalData: job.externalData });
  try {
    const ports = model.outputs;
    const placed = nodesBehindOutputs(file).flatMap((nodes, index) => {
      const used = nodes.map((node) => devices.get(node));
      const device = used.find((one) => one && one !== wanted) ?? (used.includes(undefined) ? undefined : used.at(0));
      const layer = model.layerOf(ports[index].name);
      return layer && device ? [[layer.name, device] as const] : [];
    });
    return new Map(placed);
  } finally {
    file.dispose();
  }
}

/** By layer, for those of which the engine tells. `model` is the one that it ran, with `steps` exposed. */
export async function devicesOf(model: Model, steps: Step[], answer: Answer, wanted: string) {
  const { devices = {} } = answer;
  // An engine folds constants before it places anything.
  if (typeof devices === "string")
    return new Map(steps.flatMap((step) => (step.isConstant ? [] : [[step.name, devices]])));
  const told = new Map(Object.entries(devices));
  const ours = new Set(model.layers.map(({ name }) => name));
  if ([...told.keys()].every((name) => ours.has(name))) return told;
  return new Map([...told, ...(await translatedDevices(model, answer, told, wanted))]);
}
