// Runs a model on another engine, and judges what comes back.

import { joinBytes } from "../bytes.js";
import { describe, refuse } from "../checks.js";
import { compare } from "../compare/compare.js";
import type { CompareOptions, Comparison } from "../compare/types.js";
import { messageOf, RelayScopeError } from "../errors.js";
import type { Model } from "../model.js";
import { onnxFilesOf } from "../onnx/write.js";
import { checkSignal } from "../slices.js";
import type { Tensor } from "../types.js";
import type { Specimen } from "./subject.js";
import type { EngineJob, EngineResult, OtherEngine } from "./types.js";

export type Judging = Pick<CompareOptions, "rtol" | "atol" | "steps" | "isolate" | "signal">;

/** What the engine gave, by the names of the model's outputs. */
export interface Answer {
  tensors: Record<string, Tensor>;
  devices: EngineResult["devices"];
  job: EngineJob;
}

/** The engine refused the file, crashed or hung. */
export interface Refusal {
  error: unknown;
}

export function checkEngine(engine: OtherEngine, call: string): void {
  if (typeof engine?.run !== "function" || typeof engine.name !== "string")
    refuse(`${call} takes an engine with a name and a run function, but is given ${describe(engine)}`);
  if (engine.format !== "onnx") refuse(`an engine's format must be "onnx", but is ${describe(engine.format)}`);
}

function filesForEngine(model: Model): Pick<EngineJob, "model" | "externalData"> {
  const files = Object.entries(onnxFilesOf(model, "model.onnx")).map(([name, pieces]) => {
    const all = [...pieces];
    return [name, all.length === 1 ? all[0] : joinBytes(all)];
  });
  const { "model.onnx": main, ...externalData } = Object.fromEntries(files);
  return { model: main, externalData };
}

export async function ask(
  engine: OtherEngine,
  { model, inputs }: Pick<Specimen, "model" | "inputs">,
  signal: AbortSignal | undefined,
): Promise<Answer | Refusal> {
  checkSignal("check", signal);
  // An engine may write to its inputs, or hand their buffers to a worker.
  const job = { ...filesForEngine(model), inputs: structuredClone(inputs), signal };
  let result: EngineResult;
  try {
    result = await engine.run(job);
  } catch (error) {
    checkSignal("check", signal);
    return { error };
  }
  checkSignal("check", signal);
  const ports = model.outputs;
  if (!Array.isArray(result?.outputs) || result.outputs.length !== ports.length)
    refuse(`${engine.name} must give { outputs }, with an item for each of the file's ${ports.length} outputs`);
  const entries = result.outputs.flatMap((tensor, index) => (tensor ? [[ports[index].name, tensor]] : []));
  return { tensors: Object.fromEntries(entries), devices: result.devices, job };
}

/** Whether it says that a part cannot be cut out, written or compared, as one that gives only a Dropout's mask cannot. */
export const isUnfitPart = (error: unknown): error is RelayScopeError =>
  error instanceof RelayScopeError && ["argument", "name", "type", "operator"].includes(error.code);

export const isRefusal = (answer: Answer | Refusal): answer is Refusal => "error" in answer;

export const firstLineOf = ({ error }: Refusal): string => messageOf(error).trim().split("\n")[0];

/** Runs the model as it is, so that the engine may optimise it. */
export async function tryUntouched(
  engine: OtherEngine,
  specimen: Specimen,
  judging: Judging,
): Promise<(Comparison & Pick<Answer, "tensors">) | Refusal> {
  const answer = await ask(engine, specimen, judging.signal);
  if (isRefusal(answer)) return answer;
  return { ...(await compare(specimen.trace, answer.tensors, judging)), tensors: answer.tensors };
}
