// Pairs ONNX's test data with a model, where the tensors' own names do not.

import { typeNamed } from "../binding/leftovers.js";
import type { Model } from "../model.js";
import type { Reference } from "./types.js";

/** A `rename` that gives `output_1.pb` to the second output, and likewise for the inputs if there is a file for each. */
export function renameByPlace(reference: Reference, model: Model): Record<string, string> {
  const places = Object.entries((reference.kind === "files" && reference.places) || {});
  if (places.length === 0) return {};
  // An input that has been bound has left the list, and the others have moved up.
  const hasAllInputs = places.filter(([, { among }]) => among === "inputs").length === model.inputs.length;
  const ports = { inputs: hasAllInputs ? model.inputs : [], outputs: model.outputs };
  const pairs = places.flatMap(([key, { among, index }]) => {
    const port = ports[among][index];
    return port && !typeNamed(model.owned, key) ? [[key, port.name]] : [];
  });
  return Object.fromEntries(pairs);
}
