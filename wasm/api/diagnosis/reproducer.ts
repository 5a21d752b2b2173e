// A reproducer as files and as a scene.

import { checkChoice, checkInteger, checkNodeName, listOf } from "../checks.js";
import type { Engine } from "../engine.js";
import type { NativeRecord, NativeTrace } from "../native.js";
import type { Owned } from "../owned.js";
import type { Controls } from "../slices.js";
import { writeTensors } from "../tensor-files.js";
import type { NodeName, Tensor } from "../types.js";
import { flatEntries } from "../values.js";
import { analyse, wantsNodes } from "./jobs.js";
import { onnxFilesFor } from "./onnx-reproducer.js";
import type { Reproducer, ReproducerOptions } from "./types.js";

export function cutReproducer(trace: Owned<NativeTrace>, node: NodeName, options: ReproducerOptions & Controls) {
  const { engine } = trace;
  const format = options?.format ?? "relay";
  const begin = () => {
    const { handle } = trace;
    const nodes =
      wantsNodes<ReproducerOptions>(options, "reproducer", ["from", "round", "format", "provider"]) ||
      typeof node === "number";
    const asked =
      typeof checkNodeName(node) === "number" ? engine.take(handle.nameAt(node as number)) : (node as string);
    const from = listOf(options.from).map(checkNodeName);
    const round = options.round === undefined ? undefined : Math.min(checkInteger(options.round, 0, "round"), 2 ** 31);
    checkChoice(format, ["relay", "onnx", "onnx-test"], "format");
    return engine.native.cutReproducer(handle, asked, from, round, nodes, format !== "relay");
  };
  return analyse(engine, options, begin, ({ text, values, model }) =>
    engine.holding((hold) => {
      const cut = model && hold(model);
      const reproducer = reproducerOf(engine, text, values);
      if (!cut) return reproducer;
      const { name, inputs, result, scene } = reproducer;
      return {
        name,
        text,
        inputs,
        result,
        files: onnxFilesFor(engine, cut, reproducer, options),
        scene,
      };
    }),
  );
}

function reproducerOf(engine: Engine, text: string, values: NativeRecord): Reproducer {
  const entries = engine.holding((hold) =>
    engine.take(hold(values).keys()).map((key, index) => [key, engine.takeValue(values.valueAt(index))] as const),
  );
  const [name, result] = entries[entries.length - 1];
  const inputs = Object.fromEntries(entries.slice(0, -1)) as Record<string, Tensor>;
  let files: Reproducer["files"] | undefined;
  return {
    name,
    text,
    inputs,
    result,
    // Written when first read, since a link needs none of them.
    get files() {
      files ??= {
        "model.relay": new TextEncoder().encode(text),
        ...(entries.length > 1 && { "inputs.npz": writeTensors(inputs, "npz") }),
        "expected.npz": writeTensors(Object.fromEntries(flatEntries("output", result)), "npz"),
      };
      return files;
    },
    scene: { model: text, files: [], rename: {}, inputs, seed: 0, until: [], edits: [], view: {} },
  };
}
