// A reproducer's files for another engine.

import { joinBytes } from "../bytes.js";
import type { Engine } from "../engine.js";
import type { NativeModel } from "../native.js";
import { filesOfModel, testFilesOfModel } from "../onnx/write.js";
import { Owned } from "../owned.js";
import { flatEntries } from "../values.js";
import type { Reproducer, ReproducerOptions } from "./types.js";

/** An engine would fold a model without inputs into a constant, and never run the kernel. */
function withAnInput(engine: Engine, model: NativeModel, operands: string[]): NativeModel {
  const freed = engine.take(model.inputs()).length === 0 ? operands.slice(0, 1) : [];
  return engine.take(engine.native.unbind(model, freed));
}

/** `cut` has the reproducer's weights bound. */
export function onnxFilesFor(
  engine: Engine,
  cut: NativeModel,
  { inputs, result }: Pick<Reproducer, "inputs" | "result">,
  { format, provider }: ReproducerOptions,
): Reproducer["files"] {
  const model = new Owned(engine, "model", withAnInput(engine, cut, Object.keys(inputs)));
  try {
    const unbound = Object.fromEntries(engine.take(model.handle.inputs()).map(({ name }) => [name, inputs[name]]));
    const expected = flatEntries("output", result).map(([, tensor]) => tensor);
    const files =
      format === "onnx-test"
        ? testFilesOfModel(model, unbound, { expected, provider })
        : filesOfModel(model, "model.onnx", { defaults: unbound, externalData: false });
    return Object.fromEntries(Object.entries(files).map(([name, pieces]) => [name, joinBytes([...pieces])]));
  } finally {
    model.dispose();
  }
}
