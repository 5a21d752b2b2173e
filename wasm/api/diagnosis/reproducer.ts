// A reproducer as files and as a scene.

import { checkChoice, checkInteger, checkNodeName, listOf } from "../checks.js";
import type { Engine } from "../engine.js";
import type { NativeModel, NativeRecord, NativeTrace } from "../native.js";
import { joined } from "../onnx/files.js";
import { filesOfModel, testFilesOfModel } from "../onnx/write.js";
import { Owned } from "../owned.js";
import type { Controls } from "../slices.js";
import { writeTensors } from "../tensor-files.js";
import type { NodeName, Tensor, Value } from "../types.js";
import { flatEntries } from "../values.js";
import { analyse, wantsNodes } from "./jobs.js";
import type { Reproducer, ReproducerOptions } from "./types.js";

export function cutReproducer(trace: Owned<NativeTrace>, node: NodeName, options: ReproducerOptions & Controls) {
  const format = options?.format ?? "relay";
  const begin = () => {
    const { engine, handle } = trace;
    const nodes =
      wantsNodes<ReproducerOptions>(options, "reproducer", ["from", "round", "format"]) || typeof node === "number";
    const asked =
      typeof checkNodeName(node) === "number" ? engine.take(handle.nameAt(node as number)) : (node as string);
    const from = listOf(options.from).map(checkNodeName);
    const round = options.round === undefined ? undefined : Math.min(checkInteger(options.round, 0, "round"), 2 ** 31);
    checkChoice(format, ["relay", "onnx", "onnx-test"], "format");
    return engine.native.cutReproducer(handle, asked, from, round, nodes, format !== "relay");
  };
  return analyse(trace.engine, options, begin, ({ text, values, model }): Reproducer => {
    const owned = model && new Owned(trace.engine, "model", withAnInput(trace.engine, model, values));
    try {
      return reproducerOf(
        trace.engine,
        text,
        values,
        owned && ((...cut) => onnxFiles(owned, format === "onnx-test", ...cut)),
      );
    } finally {
      owned?.dispose();
    }
  });
}

/** An engine would fold a model without inputs into a constant, and never run the kernel. It takes over `model`. */
function withAnInput(engine: Engine, model: NativeModel, values: NativeRecord): NativeModel {
  const operands = engine.take(values.keys()).slice(0, -1);
  if (operands.length === 0 || engine.take(model.inputs()).length > 0) return model;
  return engine.holding((hold) => engine.take(engine.native.unbind(hold(model), operands.slice(0, 1))));
}

type Files = Reproducer["files"];
type Cut = [inputs: Record<string, Tensor>, result: Value];

function onnxFiles(model: Owned<NativeModel>, asTest: boolean, ...[inputs, result]: Cut): Files {
  const unbound = Object.fromEntries(model.engine.take(model.handle.inputs()).map(({ name }) => [name, inputs[name]]));
  const expected = flatEntries("output", result).map(([, tensor]) => tensor);
  const files = asTest
    ? testFilesOfModel(model, unbound, { expected })
    : filesOfModel(model, "model.onnx", { defaults: unbound, externalData: false });
  return Object.fromEntries(Object.entries(files).map(([name, pieces]) => [name, joined([...pieces])]));
}

function reproducerOf(
  engine: Engine,
  text: string,
  values: NativeRecord,
  filesOf: ((...cut: Cut) => Files) | null,
): Reproducer {
  const entries = engine.holding((hold) =>
    engine.take(hold(values).keys()).map((key, index) => [key, engine.takeValue(values.valueAt(index))] as const),
  );
  const [name, result] = entries[entries.length - 1];
  const inputs = Object.fromEntries(entries.slice(0, -1)) as Record<string, Tensor>;
  let files = filesOf?.(inputs, result);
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
